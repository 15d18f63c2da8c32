"""A comparison as text for a terminal, as CSV files and as a page."""

from __future__ import annotations

import json
import os
import platform
from math import isnan
from typing import Any, NamedTuple

import pandas as pd

from driftgraph.compare.metrics import METRICS
from driftgraph.compare.tables import ComparisonTables
from driftgraph.engine import versions
from driftgraph.report.exports.tables import spreadsheet_csv
from driftgraph.report.text.wording import counted, harmless
from driftgraph.spec import Spec, parse


class Cell(NamedTuple):
    """A row of the summary in words."""

    mean: str
    change: str  # from the baseline
    verdict: str  # "better" or "worse", where the interval of the change excludes none


def comparison_text(outcome: ComparisonTables) -> str:
    lines = [_counts(outcome), *map(harmless, outcome.plan.warnings)]
    shown = outcome.summary[outcome.summary["metric"].isin(outcome.plan.comparison.headline)]
    for dataset, rows in shown.groupby("dataset", sort=False):
        baseline = next(iter(rows["baseline"].dropna()), None)
        table = [["", "", "mean [95% interval]", f"against {harmless(baseline)}" if baseline else ""]]
        for metric in _headline(outcome, rows):
            for place, row in enumerate(rows[rows["metric"] == metric].itertuples()):
                cell = _cell(row)
                change = f"{cell.change} {cell.verdict}"
                table.append(["" if place else METRICS[metric].title, harmless(row.variant), cell.mean, change])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += ["", harmless(dataset), *("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table)]
    failures = [
        harmless(f"{row.variant} on {row.dataset}: {counted(row.runs, 'run')} failed ({row.status}). {row.message}")
        for row in outcome.failures.itertuples()
    ]
    return "\n".join([*lines, "", *failures]).rstrip()


def _counts(outcome: ComparisonTables) -> str:
    runs = outcome.runs
    variants, datasets, seeds = (runs[column].nunique() for column in ("variant", "dataset", "seed"))
    notes = {"failed": int((runs["status"] != "ok").sum()), "kept from before": outcome.reused}
    return (
        f"{counted(variants, 'variant')} on {counted(datasets, 'data set')} with {counted(seeds, 'seed')}: "
        f"{counted(len(runs), 'run')}{''.join(f', {count:,} {note}' for note, count in notes.items() if count)}."
    )


def comparison_files(outcome: ComparisonTables) -> dict[str, str]:
    return {
        "runs.csv": _csv(outcome.runs),
        "summary.csv": _csv(outcome.summary),
        "report.html": comparison_page(outcome),
    }


def comparison_page(outcome: ComparisonTables) -> str:
    from driftgraph.report.comparison.figures import metric_figures
    from driftgraph.report.page.rendering import inline_svg, render

    summary, plan = outcome.summary[outcome.summary["runs"] > 0], outcome.plan
    sections = []
    for name in dict.fromkeys([*plan.comparison.headline, *METRICS]):
        metric = METRICS[name]
        if len(rows := summary[summary["metric"] == name]):
            figures = [(caption, inline_svg(figure)) for caption, figure in metric_figures(rows, metric, plan)]
            cells = [(row, _cell(row)) for row in rows.itertuples()]
            sections.append({"name": name, "metric": metric, "rows": cells, "figures": figures})
    specs = {run.variant.name: run.job.spec for run in plan.runs}
    packages = {name: number for spec in specs.values() for name, number in versions(parse(Spec, spec)).items()}
    return render(
        "comparison.html",
        headline=_counts(outcome),
        warnings=plan.warnings,
        failures=list(outcome.failures.itertuples()),
        overview=_overview(outcome, summary),
        sections=sections,
        variants={
            run.variant.name: json.dumps(run.variant.fields, default=str, ensure_ascii=False) for run in plan.runs
        },
        packages=packages,
        machine="a Dask cluster" if plan.comparison.cluster else f"{platform.platform()}, {os.cpu_count()} cores",
    )


def _headline(outcome: ComparisonTables, rows: pd.DataFrame) -> list[str]:
    return [name for name in outcome.plan.comparison.headline if name in set(rows["metric"])]


def _overview(outcome: ComparisonTables, summary: pd.DataFrame) -> dict[str, Any]:
    rows: dict[tuple[str, str], dict[str, Cell]] = {}
    for row in summary.itertuples():
        rows.setdefault((row.dataset, row.variant), {})[row.metric] = _cell(row)
    return {"titles": {name: METRICS[name].title for name in _headline(outcome, summary)}, "rows": rows}


def _cell(row: Any) -> Cell:
    metric = METRICS[row.metric]
    form = ".3g" if metric.scale == "cost" else ".3f" if not row.high > 10 and not row.mean > 10 else ".1f"
    mean = _with_interval(form, row.mean, row.low, row.high) or "no run finished"
    if metric.scale == "cost":
        change, low, high = (
            _with_interval(".3g", row.ratio, row.ratio_low, row.ratio_high),
            row.ratio_low - 1,
            row.ratio_high - 1,
        )
        change = change and f"x{change}"
    else:
        low, high = row.difference_low, row.difference_high
        change = _with_interval(f"+{form}", row.difference, low, high)
    # Equal differences give an interval of no width, and it takes six of one sign to rule out chance.
    clear = (low > 0 or high < 0) and (high - low > 1e-12 or row.pairs >= 6)
    return Cell(mean, change, ("better" if (low > 0) == metric.higher_is_better else "worse") if clear else "")


def _with_interval(form: str, value: float, low: float, high: float) -> str:
    return "" if isnan(value) else f"{value:{form}}" + ("" if isnan(low) else f" [{low:{form}}, {high:{form}}]")


def _csv(table: pd.DataFrame) -> str:
    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    whole = [[int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in cells]
    return spreadsheet_csv([list(table.columns), *whole])
