"""How long work reports on itself."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 10
SAMPLED_SECONDS = 0.5  # of a task, before an estimate: its first steps may be unlike the rest


class Progress:
    """Shows nothing but what must be said. The CLI's subclass draws a bar."""

    def start(self, task: str, total: int | None = None) -> None:
        """A new task of `total` steps begins."""

    def expect(self, steps: int) -> None:
        """The current task has so many more steps than were known."""

    def advance(self, steps: int = 1) -> None:
        """Some steps of the current task are done."""

    def over(self, task: str, items: Collection[Item]) -> Iterator[Item]:
        """The items, as the steps of a new task."""
        self.start(task, len(items))
        for item in items:
            yield item
            self.advance()

    def say(self, message: str) -> None:
        """Something that the user should hear before the run ends."""
        logging.getLogger("driftgraph").warning(message)


class LoggedProgress(Progress):
    """Silent in a short run. In a long one it logs the task, its steps and an estimate, at growing intervals."""

    def __init__(self, clock: Callable[[], float] = perf_counter) -> None:
        self._clock, self._began = clock, clock()
        self._next_report = self._began + QUIET_SECONDS
        self.start("Reading the table")

    def start(self, task: str, total: int | None = None) -> None:
        self._task, self._total, self._done, self._task_began = task, total or 0, 0, self._clock()

    def expect(self, steps: int) -> None:
        self._total += steps

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        now = self._clock()
        if now >= max(self._next_report, self._task_began + SAMPLED_SECONDS) and 0 < self._done < self._total:
            self._next_report = now + max(QUIET_SECONDS, (now - self._began) / 2)
            left = (now - self._task_began) * (self._total / self._done - 1)
            self.say(f"{self._task}: {self._done:,} of {self._total:,} done, about {left:,.0f} s left.")


_current: ContextVar[Progress] = ContextVar("progress")


def current_progress() -> Progress:
    """That of the run whose table is being prepared. Once there is a study, it has its own."""
    return _current.get(Progress())


@contextmanager
def reporting_to(progress: Progress | None) -> Iterator[None]:
    token = _current.set(progress or Progress())
    try:
        yield
    finally:
        _current.reset(token)
