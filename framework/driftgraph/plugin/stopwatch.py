"""How long each stage of a run takes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class Stopwatch:
    """A stage that runs inside another is taken off that one's time, so the seconds add up to the whole."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._running: list[str] = []

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.seconds.setdefault(name, 0.0)
        self._running.append(name)
        began = perf_counter()
        try:
            yield
        finally:
            taken = perf_counter() - began
            self.seconds[self._running.pop()] += taken
            if self._running:
                self.seconds[self._running[-1]] -= taken
