"""How long work reports on itself."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Progress:
    """Shows nothing but what must be said. The CLI's subclass draws a bar."""

    def start(self, task: str, total: int | None = None) -> None:
        """A new task of `total` steps begins."""

    def advance(self, steps: int = 1) -> None:
        """Some steps of the current task are done."""

    def say(self, message: str) -> None:
        """Something that the user should hear before the run ends."""
        logging.getLogger("driftgraph").warning(message)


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
