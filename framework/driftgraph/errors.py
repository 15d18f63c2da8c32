"""The errors that users are meant to read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class DriftgraphError(Exception):
    """A fault that the user can mend. The CLI prints it and exits with status 2."""


class SpecError(DriftgraphError, ValueError):
    """A field of the spec, or an argument, is wrong."""


class DataError(DriftgraphError, ValueError):
    """A file, column or row cannot be used."""


class PluginError(DriftgraphError):
    """A plugin could not be loaded, or broke its contract."""


class OutputError(DriftgraphError):
    """A result could not be written."""


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name or, failing that, lists some."""
    names = list(valid)
    lowered = {candidate.lower(): candidate for candidate in names}
    if nearest := get_close_matches(name.lower(), lowered, n=1):
        return f"Did you mean {lowered[nearest[0]]!r}?"
    return f"Choose from {listing(names, most=20)}." if names else "There is nothing to choose from."


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quoted names for a message, cut short where there are many."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise DataError(
            "The table is too large for the memory that is free. Use a part of its rows, or name fewer `columns`."
        ) from None


def import_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say in one line how to get it."""
    try:
        return import_module(module)
    except ImportError:
        raise DriftgraphError(
            f"This needs {module}, from driftgraph's extra {extra!r}: run `pip install '.[{extra}]'` in its checkout."
        ) from None
