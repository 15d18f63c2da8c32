"""Built-in conditional independence tests."""
