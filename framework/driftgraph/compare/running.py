"""A plan -> one row for each run. What has finished before is not run again."""

from __future__ import annotations

from math import inf
from typing import Any

import pandas as pd

from driftgraph.compare.grid import as_text
from driftgraph.compare.measure import Bench, measure
from driftgraph.compare.metrics import METRICS
from driftgraph.compare.plan import Plan, Run
from driftgraph.engine.executor import Executor
from driftgraph.engine.executor.worker import Failure
from driftgraph.engine.store import Store
from driftgraph.plugin import Progress


def run_plan(plan: Plan, store: Store, progress: Progress) -> tuple[pd.DataFrame, int]:
    """The tidy table of runs, and how many of them came from the store."""
    comparison = plan.comparison
    limit = comparison.time_limit
    outcomes = {run.key: kept for run in plan.runs if _still_holds(kept := store.get(run.key), limit)}
    reused = sum(run.key in outcomes for run in plan.runs)
    # Seed by seed, so that a machine's changing load falls on all variants alike.
    order = {seed: place for place, seed in enumerate(comparison.seeds)}
    pending = {run.key: run.job for run in sorted(plan.runs, key=lambda r: order[r.seed]) if run.key not in outcomes}
    progress.start(f"Running {len(pending):,} of {len(plan.runs):,}", len(pending))
    if keys := list(pending):
        with Executor(comparison.workers, comparison.cluster) as executor:
            for index, value in executor.attempt(measure, pending.values(), Bench(plan.cases), limit):
                outcome: dict[str, Any] = (
                    {"status": value.status, "message": value.message, "time_limit": limit}
                    if isinstance(value, Failure)
                    else {"status": "ok", **value}
                )
                store.put(keys[index], outcome)
                outcomes[keys[index]] = outcome
                progress.advance()
    return _tidy(plan.runs, outcomes), reused


def _still_holds(outcome: dict[str, Any] | None, limit: float | None) -> bool:
    """Errors and crashes may have had a passing cause, and are tried again. A timeout is, once given more time."""
    if outcome is None:
        return False
    return outcome["status"] == "ok" or (outcome["status"] == "timeout" and (limit or inf) <= outcome["time_limit"])


def _tidy(runs: list[Run], outcomes: dict[str, dict[str, Any]]) -> pd.DataFrame:
    names = pd.DataFrame([{"dataset": run.dataset.name, "variant": run.variant.name, "seed": run.seed} for run in runs])
    settings = pd.DataFrame(
        [
            {
                f"{side}.{axis}": value if isinstance(value, int | float) else as_text(value)
                for side, point in (("data", run.dataset), ("spec", run.variant))
                for axis, value in point.axes.items()
            }
            for run in runs
        ]
    ).convert_dtypes()
    results = pd.DataFrame([{"message": ""} | outcomes[run.key] for run in runs])
    return pd.concat([names, settings, results.reindex(columns=["status", *METRICS, "message"])], axis=1)
