"""What a job keeps on disk."""

from driftgraph.engine.store.store import Store, key_of, method_of

__all__ = ["Store", "key_of", "method_of"]
