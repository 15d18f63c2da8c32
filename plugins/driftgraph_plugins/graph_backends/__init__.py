"""Built-in graph backends."""
