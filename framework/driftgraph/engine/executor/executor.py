"""Spreads work over local processes or a Dask cluster. Where it runs never changes a result."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from driftgraph.errors import DriftgraphError

if TYPE_CHECKING:
    from driftgraph.engine.executor.worker import Failure, SharedWork, Task

Item = TypeVar("Item")
Value = TypeVar("Value")

SECONDS_TO_START = 4.0  # starting processes pays once it would have shared out this much work
SECONDS_TO_SEND = 0.05  # and using those already started, for this much
SECONDS_PER_CHUNK = 0.1


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool(Protocol):
    size: int

    def attempt(self, tasks: Sequence[Task], shared_work: SharedWork) -> Generator[tuple[int, Any]]:
        """Each task's index with its value or Failure, as they finish."""

    def close(self) -> None:
        """Stop all work at once."""


class Executor:
    """A context manager. Work is `function(shared, item)`, and `shared` goes to each worker once.

    Consecutive calls with the same `shared` object reuse the workers' copies, so only its caches may change meanwhile.
    """

    def __init__(self, workers: int | None = None, cluster: str | None = None) -> None:
        self._workers, self._cluster = workers, cluster
        self._pool: Pool | None = None
        self._threads: ThreadPoolExecutor | None = None
        self._sent: tuple[Any, SharedWork] | None = None
        self._seconds_alone = 0.0

    def __enter__(self) -> Self:
        if self._cluster:  # a wrong address should show before any work
            self._started()
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        self._pool = self._threads = self._sent = None

    def map(self, function: Callable[[Any, Item], Value], items: Iterable[Item], shared: Any = None) -> Iterator[Value]:
        """The values in order, or the first error. Work starts in this process, and moves out once that pays."""
        pending, seconds = list(items), 0.0
        for done, item in enumerate(pending):
            if done and self._pays(len(pending) - done, seconds / done):
                yield from self._spread(function, pending[done:], shared, seconds / done)
                return
            began = perf_counter()
            value = function(shared, item)
            took = perf_counter() - began
            seconds += took
            self._seconds_alone += took if done else 0
            yield value

    def map_in_threads(
        self, function: Callable[[Any, Item], Value], items: Sequence[Item], shared: Any = None
    ) -> Iterable[Value]:
        """`map`, for work that is mostly outside the interpreter. Threads cost nothing to start, and share caches."""
        if self._cluster or self._workers == 1 or len(items) < 2:
            return self.map(function, items, shared)
        self._threads = self._threads or ThreadPoolExecutor(self._workers or _cores())
        return self._threads.map(partial(function, shared), items)

    def attempt(
        self,
        function: Callable[[Any, Item], Value],
        items: Iterable[Item],
        shared: Any = None,
        time_limit: float | None = None,
    ) -> Generator[tuple[int, Value | Failure]]:
        """Each item's index and value, as they finish. Always in other processes, so a crash costs one item only."""
        from driftgraph.engine.executor.worker import SharedWork, Task

        if tasks := [Task(function, item, time_limit) for item in items]:
            if self._sent is None or self._sent[0] is not shared:
                self._sent = (shared, SharedWork.of(shared))
            yield from self._started().attempt(tasks, self._sent[1])

    def _pays(self, items: int, seconds_each: float) -> bool:
        if items < 2 or (self._workers == 1 and not self._cluster):
            return False
        if self._pool:
            return bool(self._cluster or self._pool.size > 1) and items * seconds_each > SECONDS_TO_SEND
        worth_it = items * seconds_each > max(SECONDS_TO_START - self._seconds_alone, SECONDS_TO_SEND)
        return worth_it and self._started().size > 1

    def _spread(self, function: Callable[..., Value], items: list[Any], shared: Any, each: float) -> Iterator[Value]:
        from driftgraph.engine.executor.worker import Failure, on_each

        size = max(1, min(int(SECONDS_PER_CHUNK / each), len(items) // (2 * self._started().size)))
        chunks = [(function, items[start : start + size]) for start in range(0, len(items), size)]
        waiting: dict[int, Any] = {}
        with closing(self.attempt(on_each, chunks, shared)) as finished:
            for index in range(len(chunks)):
                while index not in waiting:
                    waiting.update([next(finished)])
                if isinstance(values := waiting.pop(index), Failure):
                    raise values.error or DriftgraphError(f"A worker stopped: {values.message}")
                yield from values

    def _started(self) -> Pool:
        if self._pool is None:
            from driftgraph.engine.executor.pools import ClusterPool, LocalPool

            self._pool = ClusterPool(self._cluster) if self._cluster else LocalPool(self._workers)
        return self._pool
