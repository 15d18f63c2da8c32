"""Built-in embeddings of causal modules."""
