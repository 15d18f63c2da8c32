"""A plan -> one row for each run. What has finished before is not run again, only scored where a metric is new."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

import pandas as pd

from driftgraph.compare.attempts import Outcome, attempts, still_holds, tidy
from driftgraph.compare.measure import Bench, Job, measure
from driftgraph.compare.plan import Plan
from driftgraph.compare.scoring import AFTER_THE_GRAPH, labelled
from driftgraph.compare.summary import summarise
from driftgraph.compare.tables import STAGE_COLUMNS, ComparisonTables
from driftgraph.engine.store import Store
from driftgraph.plugin import Progress


def graph_key(key: str) -> str:
    return f"{key}-graph"


def run_plan(plan: Plan, store: Store, progress: Progress) -> ComparisonTables:
    comparison, metrics = plan.comparison, {key: choice.model_dump() for key, choice in plan.metrics.items()}
    outcomes: dict[str, Outcome] = {}
    pending: dict[str, Job] = {}
    # Seed by seed, so that a machine's changing load falls on all variants alike.
    order = {seed: place for place, seed in enumerate(comparison.seeds)}
    for run in sorted(plan.runs, key=lambda run: order[run.seed]):
        if not still_holds(kept := store.get(run.key), comparison.time_limit):
            pending[run.key] = replace(run.job, metrics=metrics)
        elif kept["status"] != "ok" or not (new := {key: metrics[key] for key in metrics if key not in kept["scores"]}):
            outcomes[run.key] = kept
        elif graph := store.get(graph_key(run.key)):
            outcomes[run.key], pending[run.key] = kept, replace(run.job, metrics=new, kept=graph)
        else:
            pending[run.key] = replace(run.job, metrics=metrics)
    reused = sum(run.key in outcomes for run in plan.runs)

    progress.start(f"Running {len(plan.runs) - reused:,} of {len(plan.runs):,}", len(pending))
    with closing(attempts(measure, pending, Bench(plan.cases), comparison, comparison.time_limit)) as finished:
        for key, outcome in finished:
            if "kept" in outcome:
                store.put(graph_key(key), outcome.pop("kept"))
            outcomes[key] = _rescored(outcomes[key], outcome) if key in outcomes else outcome
            store.put(key, outcomes[key])
            progress.advance()

    rows = [(run.dataset, run.variant, run.seed, _by_name(outcomes[run.key], plan)) for run in plan.runs]
    faults = {run.key: row[3]["message"] for run, row in zip(plan.runs, rows, strict=True) if row[3]["faulty"]}
    said = [f"{len(faults):,} of the runs could not be scored in full. {fault}" for fault in [*faults.values()][:1]]
    runs = tidy(rows, plan.outline.measures)
    if (runs["status"] == "ok").any() and not faults:
        blank = (column for column in labelled(comparison.metrics) if runs[column].isna().all())
        said += [
            f"The metric {name!r} applies to none of these runs, or needs a truth that they lack." for name in blank
        ]
    for variant, count in runs[runs["cyclic"] == 1].groupby("variant", sort=False).size().items():
        said.append(f"{variant} returned a cycle in {count:,} of its runs. They are scored as returned.")
    outline = plan.outline.model_copy(update={"warnings": [*plan.outline.warnings, *said]})
    stages = [(d.name, v.name, seed, *timed) for d, v, seed, run in rows for timed in run.get("stages", {}).items()]
    return ComparisonTables(
        outline, runs, summarise(runs, outline), reused, pd.DataFrame(stages, columns=STAGE_COLUMNS)
    )


def _rescored(earlier: Outcome, scoring: Outcome) -> Outcome:
    """A metric that crashes its worker does not undo the run."""
    faults = scoring["faults"] if scoring["status"] == "ok" else [scoring["message"]]
    return earlier | {"scores": earlier["scores"] | scoring.get("scores", {}), "faults": faults}


def _by_name(outcome: Outcome, plan: Plan) -> Outcome:
    scores = outcome.get("scores", {})
    faulty = outcome["status"] == "ok" and not scores.keys() >= plan.metrics.keys()
    named = {column: scores.get(key) for column, key in plan.columns.items()}
    if outcome["status"] == "ok" and plan.comparison.timed == "graph":
        later = sum(outcome["stages"].get(stage, 0) for stage in AFTER_THE_GRAPH)
        outcome = outcome | {"seconds": outcome["seconds"] - later}
    return named | outcome | {"faulty": faulty} | ({"message": " ".join(outcome["faults"])} if faulty else {})
