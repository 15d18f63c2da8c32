"""A comparison as text for a terminal."""

from __future__ import annotations

from driftgraph.compare.conclusions import mean_ranks, paired_tests
from driftgraph.compare.tables import ComparisonTables
from driftgraph.report.comparison.cells import baselines_of, cells_of, counts, headline_of, nouns
from driftgraph.report.comparison.lead import lead
from driftgraph.report.text.wording import counted, harmless


def comparison_text(outcome: ComparisonTables) -> str:
    outline, cells, baselines = outcome.outline, cells_of(outcome), baselines_of(outcome)
    lines, repeated = [counts(outcome), *map(harmless, outline.warnings)], nouns(outcome)[1]
    ranks, pairs = mean_ranks(outcome, outline.headline), paired_tests(outcome, outline.headline)
    lines += ["", *map(harmless, lead(outcome, cells, ranks, pairs))]
    for dataset, rows in outcome.summary.groupby("dataset", sort=False):
        against = f"against {harmless(baselines[dataset])}" if dataset in baselines else ""
        table = [["", "", "mean [95% interval]", against, ""]]
        for metric in headline_of(outcome, rows):
            for place, variant in enumerate(rows.loc[rows["metric"] == metric, "variant"]):
                cell, title = cells[dataset, variant, metric], harmless(outline.measures[metric].title)
                partial = f"({cell.of_planned} {repeated}s)" if 0 < cell.runs < cell.planned else ""
                change = f"{cell.change} {cell.verdict}".strip()
                table.append(["" if place else title, harmless(variant), cell.mean, change, partial])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += ["", harmless(dataset), *("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table)]
        if not outline.datasets[dataset].redrawn:
            lines.append("  Every seed has the same rows, so scores have no interval.")
    failures = [
        harmless(f"{row.variant} on {row.dataset}: {counted(row.runs, repeated)} failed ({row.status}). {row.message}")
        for row in outcome.failures.itertuples()
    ]
    return "\n".join([*lines, "", *failures]).rstrip()
