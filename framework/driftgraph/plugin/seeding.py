"""Repeatable runs of libraries that draw from the global generators of numpy and of Python."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed them for the block, and leave them afterwards as they were."""
    state, python_state = np.random.get_state(), random.getstate()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        np.random.set_state(state)
        random.setstate(python_state)
