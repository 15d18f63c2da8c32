"""Progress on a terminal, and in lines of a log elsewhere."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from driftgraph.plugin.progress import LoggedProgress, Progress

if TYPE_CHECKING:
    import rich.progress


class Bar(Progress):
    def __init__(self, display: rich.progress.Progress) -> None:
        self._display = display
        self._total = 0
        self._task = display.add_task("Reading the table", total=None)

    def start(self, task: str, total: int | None = None) -> None:
        self._display.remove_task(self._task)
        self._task = self._display.add_task(task, total=total)
        self._total = total or 0

    def expect(self, steps: int) -> None:
        self._total += steps
        self._display.update(self._task, total=self._total)

    def advance(self, steps: int = 1) -> None:
        self._display.advance(self._task, steps)

    def say(self, message: str) -> None:
        self._display.console.print(message, markup=False, highlight=False)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield LoggedProgress()
        return
    import rich.console
    import rich.progress

    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TimeRemainingColumn(),
    )
    with rich.progress.Progress(*columns, console=rich.console.Console(stderr=True), transient=True) as display:
        yield Bar(display)
