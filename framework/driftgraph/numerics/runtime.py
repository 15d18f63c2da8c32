"""Control of what the interpreter and its libraries do in the background."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Most matrices here are too small to share out, and one thread gives the same digits on any number of cores."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


@contextmanager
def patient_garbage_collector() -> Iterator[None]:
    """A search makes many small records and few cycles, so collecting after every 700 objects would be waste."""
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and max(thresholds[0], 100_000), *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def return_free_memory() -> None:
    """glibc keeps what each thread has freed for that thread alone, which after a long search is hundreds of MiB."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (it brings a second copy of BLAS, which must be loaded to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
