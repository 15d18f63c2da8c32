"""Other libraries as driftgraph algorithms. Each is imported only when it runs."""
