"""VCSGS: its steps, the Markov check and Edge Estimation."""
