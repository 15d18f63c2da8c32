"""A run's findings -> what is kept of them -> the value of each metric."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from math import inf, isnan
from typing import Any

import numpy as np

from driftgraph.compare.outline import Measure
from driftgraph.engine.prepare import create
from driftgraph.errors import DriftgraphError, PluginError, SpecError, suggestion
from driftgraph.findings import Findings
from driftgraph.plugin import Metric, Truth, blamed_on, registry
from driftgraph.spec import parse
from driftgraph.spec.choice import MetricChoice
from driftgraph.spec.comparison import COST_NAMES, Comparison

SECONDS, PEAK, PROCESS = COST_NAMES
COSTS = {
    SECONDS: Measure("Seconds", "cost", False, "Wall time from the table in memory to the findings, on one thread."),
    PEAK: Measure("Peak memory of the run, MiB", "amount", False, "The most memory that the run added."),
    PROCESS: Measure("Peak memory of its process, MiB", "amount", False, "The most that its process held, in all."),
}
OTHER_COLUMNS = ("dataset", "variant", "seed", "status", "message", *COSTS)
BOUNDS = {"share": (0, 1), "event": (0, 1), "amount": (0, inf), "cost": (0, inf), "number": (-inf, inf)}
# These grow with the square of the variables, or with the rows.
NOT_KEPT: dict[str, Any] = {"separating_sets": [], "first_tests": {}, "courses": {}, "effect_curves": []}


def chosen_metrics(comparison: Comparison) -> dict[str, MetricChoice]:
    """By name: the usual ones, and those that the comparison asks for or shows."""
    given = {choice.name: choice for choice in comparison.metrics}
    known = [*(entry.plugin.name for entry in registry().entries("metric")), *COSTS]
    for name in (name for name in comparison.headline or () if name not in known):
        raise SpecError(f"headline: there is no metric {name!r}. {suggestion(name, known)}")
    names = [*registry().defaults("metric"), *(name for name in comparison.headline or () if name not in COSTS), *given]
    chosen = {name: given.get(name) or parse(MetricChoice, name) for name in names}
    for name, choice in chosen.items():
        if name in OTHER_COLUMNS or name.startswith(("data.", "spec.")):
            raise PluginError(f"A metric cannot be called {name!r}, since runs.csv has that column already.")
        if choice.plugin.scale not in BOUNDS:
            raise PluginError(f"The metric {name!r} has no valid scale. {suggestion(str(choice.plugin.scale), BOUNDS)}")
        create(choice)  # which says if a library is missing
    return chosen


def measure_of(metric: type[Metric]) -> Measure:
    definition = " ".join(inspect.cleandoc(metric.__doc__ or "").split())
    return Measure(metric.title or metric.name, metric.scale, metric.higher_is_better, definition)


def kept_part(findings: Findings) -> dict[str, Any]:
    """As plain data. Of each driving force, only the leading component is kept."""
    document = findings.model_dump(mode="json", exclude=set(NOT_KEPT))
    for force in document["driving_forces"].values():
        force["components"] = np.round(force["components"][:1], 6).tolist()
    return document | {field: empty for field, empty in NOT_KEPT.items() if field in Findings.model_fields}


def score(kept: dict[str, Any], truth: Truth, metrics: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """Under each metric's key its value, or None. One that fails has its message under `faults`, and costs no run."""
    findings, scores, faults = Findings.model_validate(kept), {}, []
    for key, fields in metrics.items():
        try:
            scores[key] = checked_value(create(parse(MetricChoice, fields)), findings, truth)
        except DriftgraphError as error:
            faults.append(str(error))
    return {"scores": scores, "faults": faults}


def checked_value(metric: Metric, findings: Findings, truth: Truth) -> float | None:
    with blamed_on(metric):
        if any(getattr(truth, part) is None for part in metric.needs):
            return None
        if (value := metric.measure(findings, truth)) is None or isnan(value := float(value)):
            return None
    low, high = BOUNDS[metric.scale]
    off_scale = {"event": value not in (0, 1), "cost": value == 0}.get(metric.scale)
    if off_scale or not low <= value <= high or abs(value) == inf:
        raise PluginError(f"The metric {metric.name!r} gave {value}, which is not on its scale {metric.scale!r}.")
    return value
