"""The histogram estimate of p(y | parents), its edge strengths, and the check of TV smoothness."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.data import Node, Table
from driftgraph.findings.estimates import CONFIDENCE, FEWEST_CELL_ROWS, Axis, Cell, HistogramEstimate, Unknown
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.binning import compact, joint_codes, level_codes, owners, quantile_codes
from driftgraph_plugins.ci_tests.counting.tables import debiased

MOST_PROBABILITIES = 2_000_000


class Changes(NamedTuple):
    """For each two cells that differ in one parent only: the L1 distance between them."""

    low: Ints  # the cell with the lower level
    high: Ints
    distance: Floats
    slack: Floats  # with the stated confidence, no distance is further than this from the true one
    steady: Floats  # the distance less what noise adds to it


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

    found, blur = [], np.zeros(len(sizes))
    for place, (name, (own, codes)) in enumerate(zip(names, binned, strict=True)):
        if (changes := _changes(levels, place, probabilities, sizes)) is None:
            return Unknown(reason=f"Too few rows differ in {name!r} alone to show what it does.")
        found.append(changes)
        if own.edges:
            means = np.bincount(codes, values[1 + place]) / np.bincount(codes)
            blur += _blur(changes, levels[place], means, np.array(own.edges))

    strength, intervals, slopes = {}, {}, {}
    for name, (own, codes), level, changes in zip(names, binned, levels, found, strict=True):
        strength[name] = float(changes.distance.max())
        # A mean over a cell can only understate the largest change. A cell with too few rows may hide any.
        most = (changes.distance + changes.slack + blur[changes.low] + blur[changes.high]).max() if kept.all() else 2
        intervals[name] = max(float((changes.distance - changes.slack).max()), 0), min(float(most), 2)
        if own.edges:
            slopes[name] = _least_slope(changes, level, np.bincount(codes) / rows)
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
    error = np.sqrt(1 / sizes[a] + 1 / sizes[b])
    noise = np.sqrt(2 / np.pi * probabilities * (1 - probabilities)).sum(axis=1)
    return Changes(a, b, distance, np.sqrt(quantile) * error, debiased(distance, error * (noise[a] + noise[b]) / 2))


def _blur(changes: Changes, level: Ints, means: Floats, edges: Floats) -> Floats:
    """For each cell, how far p(y | parents) may stray from its mean there, along one continuous parent.

    By as much as it differs from the next cell or, in a wide bin, as that slope gives at the bin's far edge.
    """
    blur, next_to = np.zeros(len(level)), level[changes.high] == level[changes.low] + 1
    low, high, reach = changes.low[next_to], changes.high[next_to], np.maximum(edges[1:] - means, means - edges[:-1])
    for cell in (low, high):
        stretch = np.maximum(reach[level[cell]] / (means[level[high]] - means[level[low]]), 1)
        np.maximum.at(blur, cell, changes.steady[next_to] * stretch)
    return blur


def _least_slope(changes: Changes, level: Ints, widths: Floats) -> float:
    """The steepest change between any two bins that sampling noise cannot explain, per unit of the rank scale."""
    centres = (np.cumsum(widths) - widths / 2)[level]
    return float(((changes.distance - changes.slack) / (centres[changes.high] - centres[changes.low])).max(initial=0))
