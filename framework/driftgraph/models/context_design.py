"""How a regression holds the context: levels of groups of rows, and further features such as drift and seasons."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from driftgraph.data import Context
from driftgraph.numerics.arrays import DETERMINED, Floats, Ints, orthonormal, project_out
from driftgraph.numerics.groups import Groups, within_groups

MOST_WINDOWS = 60
FEWEST_WINDOWS_IN_A_UNIT = 4
ROWS_FOR_A_LEVEL = 8  # from so many rows at each time, each time has a level of its own


class ContextDesign:
    """Regression on some groupings of the rows, each by its means, and on (features, rows) of about unit variance.

    To fit a mechanism on it, the rows of the first grouping's groups must be consecutive.
    """

    def __init__(self, groupings: Sequence[Groups], features: Floats | None = None) -> None:
        self.groupings = groupings
        self.basis: Floats = np.empty((0, 0))  # orthonormal, and orthogonal to the groupings
        if features is not None and features.size:
            self.basis = _orthonormal_basis(within_groups(groupings, features))
        self.size = sum(groups.freedom - 1 for groups in groupings) + 1 + len(self.basis)  # its coefficients
        self.nbytes = self.basis.nbytes

    @classmethod
    def constant(cls, rows: int) -> ContextDesign:
        return cls([Groups(np.zeros(rows, dtype=int))])

    @classmethod
    def piecewise(cls, context: Context, rows: Ints, breaks: Sequence[int] = ()) -> Iterator[ContextDesign]:
        """Ever finer designs for these rows, with a straight line in each window of time of each domain."""
        domain, stamp, stamps = context.domain[rows], context.stamp[rows], len(context.stamps)
        if not context.has_time:
            yield cls([Groups(domain)])
            return
        position, units = stamp / stamps, len(context.domains)
        each_time = [Groups(stamp)] if len(stamp) >= ROWS_FOR_A_LEVEL * stamps else []
        count = window_count(len(stamp) / units)
        if units == 1 and each_time:
            yield cls(each_time)
        elif units > 1 and count < FEWEST_WINDOWS_IN_A_UNIT:
            shared = each_time or [Groups(windows(stamps, window_count(len(stamp)), breaks)[stamp], position)]
            yield cls([Groups(domain), *shared])
        else:
            most = len(stamp) // (units * ROWS_FOR_A_LEVEL)
            while True:
                yield cls([Groups(domain * stamps + windows(stamps, count, breaks)[stamp], position), *each_time])
                if count >= most:
                    return
                count = most if 3 * count > most else 2 * count

    def residualize(self, values: Floats) -> Floats:
        """(columns, rows) less their regression on the design."""
        if not values.size:
            return values
        left = within_groups(self.groupings, values)
        return project_out(left, self.basis) if len(self.basis) else left


def window_count(rows: float) -> int:
    return int(min(max(round(0.4 * rows**0.5), 1), MOST_WINDOWS))


def windows(stamps: int, count: int, breaks: Iterable[int] = ()) -> Ints:
    """Each stamp's window: about `count` of equal length, none of which spans a break."""
    starts = np.zeros(stamps, dtype=int)
    for first, end in pairwise(sorted({0, *breaks, stamps})):
        pieces = min(max(round(count * (end - first) / stamps), 1), end - first)
        starts[first + np.arange(pieces) * (end - first) // pieces] = 1
    return starts.cumsum() - 1


def _orthonormal_basis(features: Floats) -> Floats:
    is_single = features.dtype == np.float32
    squares = np.vecdot(features, features)
    varying = squares > (1e-9 if is_single else DETERMINED) * features.shape[1]
    basis = orthonormal(features[varying] / np.sqrt(squares[varying])[:, None], 1e-5 if is_single else DETERMINED)
    return (
        1.5 * basis - 0.5 * (basis @ basis.T) @ basis if is_single else basis
    )  # a step of Newton's mends the rounding
