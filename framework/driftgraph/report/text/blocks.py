"""Titled lists and tables for a terminal."""

from __future__ import annotations

from driftgraph.report.text.wording import harmless

MOST_LINES = 20  # of each list
WIDEST_COLUMN = 48  # a longer cell is not cut, but the others are not padded to match it


def table(titles: list[str], rows: list[list[str]], total: int) -> list[str]:
    """Without the columns that are empty."""
    cells = [titles, *([f"  {harmless(name)}", *rest] for name, *rest in rows)]
    columns = [column for column in zip(*cells, strict=True) if any(column[1:])]
    widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in columns]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True)]
    return lines + _rest(total - len(rows))


def block(title: str, lines: list[str], total: int = 0) -> list[str]:
    rest = _rest((total or len(lines)) - MOST_LINES)
    return [title, *(f"  {line}" for line in lines[:MOST_LINES]), *rest] if lines else []


def _rest(count: int) -> list[str]:
    return [f"  ... and {count:,} more"] if count > 0 else []
