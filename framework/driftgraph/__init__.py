"""Causal discovery that makes use of distribution shift."""
