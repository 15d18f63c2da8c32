"""What makes rows over time depend on each other."""
