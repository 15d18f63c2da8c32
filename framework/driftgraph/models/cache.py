"""What has been computed from one table, within a budget of memory."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial, wraps
from threading import Lock
from typing import Any, TypeVar, cast

from driftgraph.numerics.runtime import return_free_memory

Value = TypeVar("Value")
Function = TypeVar("Function", bound=Callable[..., Any])


class Cache:
    """Past its budget it forgets the arrays that were used longest ago, and first those that are cheap to compute."""

    def __init__(self, budget_bytes: int) -> None:
        self._unsized = {cheap: dict[Hashable, Any]() for cheap in (False, True)}
        self._has_overflowed = False
        self._entries = {cheap: OrderedDict[Hashable, tuple[Any, int]]() for cheap in (False, True)}
        self._budget_bytes = self._free_bytes = budget_bytes
        self._lock = Lock()

    def get_or_compute(self, key: Hashable, compute: Callable[[], Value], cheap: bool = False) -> Value:
        unsized, entries = self._unsized[cheap], self._entries[cheap]
        if key in unsized:
            return unsized[key]
        with self._lock:
            if key in entries:
                entries.move_to_end(key)
                return entries[key][0]
        value = compute()
        size = sum(getattr(part, "nbytes", 0) for part in (value if isinstance(value, tuple) else (value,)))
        if not size:
            return unsized.setdefault(key, value)
        with self._lock:
            self._free_bytes -= size * (key not in entries)
            entries[key] = value, size
            while self._free_bytes < 0:
                _, (_, freed) = (self._entries[True] or self._entries[False]).popitem(last=False)
                self._free_bytes += freed
                self._has_overflowed = True
        return value

    def make_room(self) -> None:
        """Between stages: if the budget has been too small, forget all that is cheap."""
        if self._has_overflowed:
            with self._lock:
                self._free_bytes += sum(size for _, size in self._entries[True].values())
                self._entries[True].clear()
                self._unsized[True].clear()
            return_free_memory()

    def clear(self) -> None:
        with self._lock:
            for entries in (*self._unsized.values(), *self._entries.values()):
                entries.clear()
            self._free_bytes = self._budget_bytes


def memoized(function: Function, cheap: bool = False) -> Function:
    """Keeps the results of a function or method in the cache that is its first argument.

    The key is the function itself with its other arguments, so nobody else's entry can stand in for it.
    """

    @wraps(function)
    def cached(cache: Cache, *arguments: Hashable) -> Any:
        return cache.get_or_compute((function, *arguments), partial(function, cache, *arguments), cheap)

    return cast(Function, cached)


def briefly_memoized(function: Function) -> Function:
    """For large results that are quick to compute again."""
    return memoized(function, cheap=True)
