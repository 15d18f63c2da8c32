"""The histogram estimate of p(y | parents), its edge strengths, and the check of TV smoothness."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.data import Node, Table
from driftgraph.findings.estimates import CONFIDENCE, FEWEST_CELL_ROWS, Axis, Cell, HistogramEstimate, Unknown
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.binning import compact, joint_codes, level_codes, owners, quantile_codes

MOST_PROBABILITIES = 2_000_000


class Changes(NamedTuple):
    """For each two cells that differ in one parent only: its two levels, and the L1 distance between them."""

    low: Ints
    high: Ints
    distance: Floats
    slack: Floats  # with the stated confidence, no distance is further than this from the true one


def histogram_estimate(
    table: Table, child: int, parents: list[int], smoothness: float | None = None
) -> HistogramEstimate | Unknown:
    """Numerator and denominator share one grid, with n^(1/(2 + d)) bins on each of the d continuous axes."""
    family, names = [child, *parents], table.names(parents)
    values = table.values[family][:, table.complete(family)]
    rows, continuous = values.shape[1], sum(table.nodes[v].kind == "continuous" for v in family)
    bins = max(round(rows ** (1 / (2 + continuous))), 2)
    (axis, y), *binned = (_binned(table.nodes[v], own, bins) for v, own in zip(family, values, strict=True))
    cell = joint_codes((codes for _, codes in binned), rows)
    if not (kept := np.bincount(cell)[cell] >= FEWEST_CELL_ROWS).any():
        return Unknown(reason=f"No combination of its parents' values has {FEWEST_CELL_ROWS} rows.")
    cell, height = compact(cell[kept]), int(y.max()) + 1
    sizes = np.bincount(cell)
    if len(sizes) * height > MOST_PROBABILITIES:
        return Unknown(reason=f"Its table would hold over {MOST_PROBABILITIES:,} numbers. Merge some categories.")
    levels = np.array([owners(cell, codes[kept]) for _, codes in binned], dtype=int).reshape(-1, len(sizes))
    probabilities = (
        np.bincount(cell * height + y[kept], minlength=len(sizes) * height).reshape(-1, height) / sizes[:, None]
    )

    strength, intervals, slopes = {}, {}, {}
    for place, (name, (own, codes)) in enumerate(zip(names, binned, strict=True)):
        if (changes := _changes(levels, place, probabilities, sizes)) is None:
            return Unknown(reason=f"Too few rows differ in {name!r} alone to show what it does.")
        strength[name] = float(changes.distance.max())
        low, high = (float(np.clip((changes.distance + sign * changes.slack).max(), 0, 2)) for sign in (-1, 1))
        intervals[name] = low, high
        if own.edges:
            slopes[name] = _least_slope(changes, np.bincount(codes) / rows)
            if smoothness is not None and slopes[name] > smoothness:
                return Unknown(
                    reason=f"It changes faster with {name!r} than smoothness = {smoothness:g} allows: "
                    f"the data need at least {slopes[name]:.3g}."
                )
    return HistogramEstimate(
        parents=names,
        strength=strength,
        intervals=intervals,
        rows=rows,
        axis=axis,
        parent_axes=[own for own, _ in binned],
        cells=[
            Cell(levels=place, rows=size, probabilities=own)
            for place, size, own in zip(levels.T.tolist(), sizes.tolist(), probabilities.tolist(), strict=True)
        ],
        least_smoothness=max(slopes.values(), default=None),
    )


def _binned(node: Node, values: Floats, bins: int) -> tuple[Axis, Ints]:
    """A continuous variable is cut by rank, which maps it onto [0, 1], and described in its own units."""
    codes = compact(quantile_codes(values, bins)) if node.kind == "continuous" else level_codes(values)
    least = np.full(codes.max() + 1, np.inf)
    np.minimum.at(least, codes, values)
    if node.kind == "continuous":
        return Axis(name=node.name, edges=[*least.tolist(), values.max()]), codes
    numbers = [int(value) if value.is_integer() else value for value in least.tolist()]
    return Axis(name=node.name, values=[node.labels[int(k)] if node.labels else k for k in numbers]), codes


def _changes(levels: Ints, parent: int, probabilities: Floats, sizes: Ints) -> Changes | None:
    """`levels` is (parents, cells). None if no two cells differ in this parent alone."""
    from scipy.special import chdtri

    own, rest = levels[parent], joint_codes(np.delete(levels, parent, axis=0), len(sizes))
    order, pairs = np.lexsort([own, rest]), []
    for step in range(1, np.bincount(rest).max()):
        a, b = order[:-step], order[step:]
        a, b = a[rest[a] == rest[b]], b[rest[a] == rest[b]]
        pairs.append((a, b, np.abs(probabilities[a] - probabilities[b]).sum(axis=1)))
    if not pairs:
        return None
    a, b, distance = map(np.concatenate, zip(*pairs, strict=True))
    # An L1 distance is the largest of the contrasts with weights of +-1. Scheffe's bound covers them all at once,
    # and Bonferroni's all the pairs.
    quantile = chdtri(max(probabilities.shape[1] - 1, 1), (1 - CONFIDENCE) / len(a))
    return Changes(own[a], own[b], distance, np.sqrt(quantile * (1 / sizes[a] + 1 / sizes[b])))


def _least_slope(changes: Changes, widths: Floats) -> float:
    """The steepest change between adjacent bins that sampling noise cannot explain, per unit of the rank scale."""
    slopes = (changes.distance - changes.slack) / ((widths[changes.low] + widths[changes.high]) / 2)
    return float(slopes[changes.high == changes.low + 1].max(initial=0))
