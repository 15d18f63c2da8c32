"""Curves the size of a word, for tables that have too many rows for a chart of each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from driftgraph.report.charts.chart import spaced
from driftgraph.report.charts.drawing import Drawing, Group, Path, to_svg
from driftgraph.report.page.rendering import PALETTE

WIDTH, HEIGHT, MOST_POINTS = 80, 24, 40


def sparkline(
    title: str, values: Sequence[float], band: Sequence[Sequence[float]] = (), at: Sequence[float] | None = None
) -> Markup:
    """`band` is its lower and upper edge, and `at` the places of the values if they are uneven."""
    kept = spaced(len(values), MOST_POINTS)
    x, rows = np.array(range(len(values)) if at is None else at)[kept], np.array([values, *band])[:, kept]
    x = 1 + (WIDTH - 2) * (x - x.min()) / (np.ptp(x) or 1)
    line, *edges = (np.column_stack([x, 1 + (HEIGHT - 2) * (rows.max() - y) / (np.ptp(rows) or 1)]) for y in rows)
    shapes = [Path(np.vstack([edges[0], edges[1][::-1]]), fill=PALETTE[0], opacity=0.18)] if edges else []
    return to_svg(Drawing(WIDTH, HEIGHT, [Group([*shapes, Path(line, PALETTE[0])])], title))
