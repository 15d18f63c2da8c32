"""A comparison's folder: writing it, and reading it back."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import pandas as pd

from driftgraph.compare.conclusions import mean_ranks, paired_tests
from driftgraph.compare.outline import DatasetOutline, Measure, Outline
from driftgraph.compare.scoring import COSTS, measure_of
from driftgraph.compare.summary import COLUMNS, with_grid
from driftgraph.compare.tables import STAGE_COLUMNS, ComparisonTables
from driftgraph.errors import DataError
from driftgraph.plugin import registry
from driftgraph.report.exports.tables import spreadsheet_csv

MANIFEST = "comparison.json"
OUTPUTS = ("runs.csv", "summary.csv", "stages.csv", "ranks.csv", "pairs.csv", "report.html")
TEXT_COLUMNS = ("dataset", "variant", "baseline", "metric", "stage", "status", "message")
NUMBERS = [column for column in COLUMNS if column not in (*TEXT_COLUMNS, "runs", "failed", "pairs")]


def comparison_files(outcome: ComparisonTables) -> dict[str, str]:
    from driftgraph.report.comparison.page import comparison_page

    ranks, pairs = (table(outcome, outcome.outline.headline) for table in (mean_ranks, paired_tests))
    contents = (*map(_csv, (outcome.runs, outcome.summary, outcome.stages, ranks, pairs)), comparison_page(outcome))
    return {MANIFEST: outcome.outline.model_dump_json(), **dict(zip(OUTPUTS, contents, strict=True))}


def read_tables(folder: Path) -> ComparisonTables:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest.get("format_version", 1) not in (1, 2):
            raise ValueError("a later release of driftgraph wrote it")
        runs, summary = (_read_csv(folder / name) for name in OUTPUTS[:2])
        outline = Outline.model_validate(manifest if "format_version" in manifest else _migrated(manifest, runs))
        summary = with_grid(summary.astype({"pairs": "Int64", "runs": int, **dict.fromkeys(NUMBERS, float)}), runs)
        pairs = [set(zip(table["dataset"], table["variant"], strict=True)) for table in (runs, summary)]
        known = set(summary["metric"]) <= set(outline.measures) and set(runs["dataset"]) <= set(outline.datasets)
        if not known or pairs[0] != pairs[1] or len(runs) != len(outline.runs):
            raise ValueError("its files do not belong together")
        runs["message"] = runs["message"].astype(object).fillna("").astype(str)
        timed = {"stages": _read_csv(folder / "stages.csv")[STAGE_COLUMNS]} if (folder / "stages.csv").exists() else {}
    except (OSError, ValueError, KeyError, AttributeError, TypeError) as error:
        cause = f"{Path(error.filename).name}: {error.strerror}" if isinstance(error, OSError) else str(error)[:200]
        raise DataError(f"{folder} is not a whole comparison ({cause}).") from None
    return ComparisonTables(outline, runs, summary, **timed)


def _migrated(manifest: dict[str, Any], runs: pd.DataFrame) -> dict[str, Any]:
    """In format 1 the manifest only listed the runs. The rest is read off their table."""
    metrics = {entry.plugin.name: entry.plugin for entry in registry().entries("metric") if entry.plugin.name in runs}
    measures: dict[str, Measure] = {name: measure_of(metrics[name]) for name in runs if name in metrics} | COSTS
    datasets = {}
    for row in runs.drop_duplicates("dataset").to_dict("records"):
        axes = {name[5:]: value for name, value in row.items() if name.startswith("data.") and pd.notna(value)}
        family = row["dataset"].partition(f"{next(iter(axes))}=")[0].strip() if axes else row["dataset"]
        datasets[row["dataset"]] = DatasetOutline(family=family, axes=axes)
    return {
        "measures": measures,
        "headline": [*(name for name in measures if name in metrics and metrics[name].headline), "seconds"],
        "datasets": datasets,
        "variants": dict.fromkeys(runs["variant"], ""),
        "runs": manifest["runs"],
    }


def _csv(table: pd.DataFrame) -> str:
    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    whole = [[int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in cells]
    return spreadsheet_csv([list(table.columns), *whole])


def _read_csv(path: Path) -> pd.DataFrame:
    """Without the apostrophes that keep a spreadsheet from running text."""
    kinds = dict.fromkeys(TEXT_COLUMNS, object)
    table = pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=[""])
    texts = table.columns.difference(table.select_dtypes(["number", "bool"]).columns)
    table[texts] = table[texts].map(lambda cell: cell.removeprefix("'") if isinstance(cell, str) else cell)
    return table.rename(columns=lambda name: name.removeprefix("'"))
