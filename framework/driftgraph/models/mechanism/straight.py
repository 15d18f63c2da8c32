"""A mechanism's first, straight fit, which chooses how finely the context is held."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from driftgraph.models.context_design import ContextDesign
from driftgraph.models.mechanism.inputs import Inputs
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.least_squares import cholesky, solve

PENALTY = 1e-9  # only so that features may repeat each other


class Line(NamedTuple):
    held: ContextDesign
    rows: Floats  # the inputs and then the target, less what is held
    gram: Floats  # of the inputs
    slopes: Floats
    squares: float  # that are left
    freedom: int


def straight_fit(inputs: Inputs, standardised: Floats, target: Floats, ways: Iterator[ContextDesign]) -> Line:
    """Under the first of the ever finer `ways` that leaves no drift.

    A variable with a memory keeps its first slopes while they are compared. Otherwise ever shorter windows would each
    seem better, by taking over that memory, until none was left. The many seasons keep theirs to save time.
    """
    first = _line(standardised, target, next(ways))
    if first.freedom <= 0 or (second := next(ways, None)) is None:
        return first
    remembers = bool(inputs.own_lags)
    fixed = np.array([remembers or column.feature is not None for column in inputs.columns], dtype=bool)
    free, left = standardised, target
    if fixed.any():
        free, left = standardised[~fixed], target - (first.slopes * fixed) @ standardised
    lines = (_line(free, left, held, int(fixed.sum())) for held in ways)
    line, finer = first, _line(free, left, second, int(fixed.sum()))
    while _drifts(line, finer):
        line = finer
        if (finer := next(lines, line)) is line:
            break
    if line is first:
        return first
    if not remembers and finer.freedom > line.freedom / 2:  # a drift too faint to see can still bias a slope
        line = finer
    return _line(standardised, target, line.held) if fixed.any() else line


def _line(inputs: Floats, target: Floats, held: ContextDesign, spent: int = 0) -> Line:
    rows = held.residualize(np.concatenate([inputs, target[None]]))
    gram = rows @ rows.T
    slopes = solve(cholesky(gram[:-1, :-1], PENALTY * len(target)), gram[:-1, -1])
    squares = float(gram[-1, -1] - slopes @ gram[:-1, -1])
    return Line(held, rows, gram[:-1, :-1], slopes, squares, len(target) - len(inputs) - spent - held.size)


def _drifts(coarse: Line, fine: Line) -> bool:
    """Whether the finer groups explain more than chance would."""
    if not 0 < (added := coarse.freedom - fine.freedom) < fine.freedom:
        return False
    return bool(coarse.squares - fine.squares > fine.squares / fine.freedom * (added + 3 * (2 * added) ** 0.5))
