"""What the screen around a target did to a table."""

from __future__ import annotations

from driftgraph.frozen import Frozen


class Focus(Frozen):
    """The table holds only the target's neighbourhood."""

    variable: str  # the target
    left_out: list[str] = []  # the columns that were screened and not kept
    centres: list[str] = []  # the variables that had all their neighbours kept. The target is one
    longest_lag: int = 0  # that was screened
    level: float | None = None  # the most lenient for a test, given all that was screened. None without a screen
    is_complete: bool = True  # if not, the target had more neighbours than the screen keeps
