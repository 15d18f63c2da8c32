"""Built-in orientation strategies."""
