"""What all the parts of this stage use."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from driftgraph.models import Models
from driftgraph.numerics.arrays import Floats


class CannotTellError(Exception):
    """The data give no answer. The message tells the user why."""


def closure(starts: Iterable[int], following: Callable[[int], Iterable[int]]) -> set[int]:
    """The starts, and all that can be reached from them."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = set(following(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def earlier(models: Models, values: Floats, lag: int) -> Floats:
    """(..., rows) as they were so many steps before. NaN where a row has no such past."""
    if not lag:
        return values
    previous = models.previous(lag)
    return np.where(previous < 0, np.nan, values[..., previous])
