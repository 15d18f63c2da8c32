"""A comparison as one page."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import matplotlib
import pandas as pd

from driftgraph.compare.conclusions import mean_ranks, paired_tests
from driftgraph.compare.scoring import AFTER_THE_GRAPH
from driftgraph.compare.tables import ComparisonTables
from driftgraph.report.comparison.cells import Cell, baselines_of, cells_of, counts, headline_of, nouns
from driftgraph.report.comparison.figures import Panel, figure_of, metric_panels, quantile_panels
from driftgraph.report.comparison.lead import lead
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
    ranks, pairs = mean_ranks(outcome, outline.headline), paired_tests(outcome, outline.headline)
    return render(
        "comparison.html",
        outline=outline,
        nouns=nouns(outcome),
        counts=counts(outcome),
        failures=list(outcome.failures.itertuples()),
        headline=headline_of(outcome, outcome.summary),
        baselines=baselines_of(outcome),
        lead=lead(outcome, cells, ranks, pairs),
        contests=list(_contests(ranks, pairs)),
        stages=_mean_stages(outcome.stages),
        later_stages=[stage for stage in outcome.stages["stage"].unique() if stage in AFTER_THE_GRAPH],
        overview=overview,
        sections=sections,
        quantiles=quantiles,
    )


def _contests(ranks: pd.DataFrame, pairs: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """For each metric and group of data sets: each variant's mean rank, with the variants that it clearly beats."""
    for (metric, datasets), own in ranks.groupby(["metric", "datasets"], sort=False):
        tests = pairs[(pairs["metric"] == metric) & (pairs["datasets"] == datasets)]
        beaten: dict[str, list[str]] = {}
        for test in tests.itertuples():
            beaten.setdefault(test.better, []).append(test.other if test.better == test.variant else test.variant)
        rows = [(row.variant, row.mean_rank, beaten.get(row.variant, [])) for row in own.itertuples()]
        yield {"metric": metric, "datasets": datasets, "rows": rows, "tests": list(tests.itertuples())}


def _mean_stages(stages: pd.DataFrame) -> dict[str, Any]:
    """A stage that a run skipped took no time."""
    by_run = stages.pivot_table("seconds", ["dataset", "variant", "seed"], "stage", "sum", fill_value=0, sort=False)
    means = by_run.groupby(["dataset", "variant"], sort=False).mean()
    return {"names": list(means.columns), "rows": [(*pair, list(row)) for pair, row in means.iterrows()]}
