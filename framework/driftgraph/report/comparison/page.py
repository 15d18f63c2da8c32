"""A comparison as one page."""

from __future__ import annotations

from typing import Any

import matplotlib

from driftgraph.compare.tables import ComparisonTables
from driftgraph.report.comparison.cells import Cell, baselines_of, cells_of, counts, headline_of, nouns
from driftgraph.report.comparison.figures import Panel, figure_of, metric_panels, quantile_panels
from driftgraph.report.page.rendering import inline_svg, render


def comparison_page(outcome: ComparisonTables) -> str:
    outline, cells = outcome.outline, cells_of(outcome)
    present = set(outcome.summary.loc[outcome.summary["runs"] > 0, "metric"])
    overview: dict[str, dict[str, dict[str, Cell]]] = {}
    for (dataset, variant, metric), cell in cells.items():
        overview.setdefault(dataset, {}).setdefault(variant, {})[metric] = cell

    def drawn(panels: list[Panel]) -> list[tuple[str, Any]]:
        return [(panel.caption, inline_svg(figure_of([panel], outcome, titled=False))) for panel in panels]

    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        sections = [
            {
                "name": name,
                "measure": outline.measures[name],
                "rows": [(*key[:2], cell) for key, cell in cells.items() if key[2] == name and cell.runs],
                "figures": drawn(metric_panels(outcome, name)),
            }
            for name in dict.fromkeys([*outline.headline, *outline.measures])
            if name in present
        ]
        quantiles = drawn(quantile_panels(outcome))
    return render(
        "comparison.html",
        outline=outline,
        nouns=nouns(outcome),
        counts=counts(outcome),
        failures=list(outcome.failures.itertuples()),
        headline=headline_of(outcome, outcome.summary),
        baselines=baselines_of(outcome),
        overview=overview,
        sections=sections,
        quantiles=quantiles,
    )
