"""A run's findings -> what is kept of them -> the value of each metric."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from math import inf, isnan
from typing import Any

import numpy as np

from driftgraph.compare.grid import as_text
from driftgraph.compare.outline import Measure
from driftgraph.engine.prepare import create
from driftgraph.errors import DriftgraphError, PluginError, SpecError, suggestion
from driftgraph.findings import Findings
from driftgraph.plugin import Metric, Truth, blamed_on, registry
from driftgraph.plugin.contracts.metric import MOST_VARIABLES_WITH_TESTS
from driftgraph.spec import parse
from driftgraph.spec.choice import MetricChoice
from driftgraph.spec.comparison import COST_NAMES, Comparison

SECONDS, PEAK, PROCESS = COST_NAMES
COSTS = {
    SECONDS: Measure("Seconds", "cost", False, "Wall time from the table in memory to the graph, on one thread."),
    PEAK: Measure("Peak memory of the run, MiB", "amount", False, "The most memory that the run added."),
    PROCESS: Measure("Peak memory of its process, MiB", "amount", False, "The most that its process held, in all."),
}
WHOLE_RUN = COSTS[SECONDS]._replace(definition="Wall time from the table in memory to the findings, on one thread.")
# The stages that only add to a finished graph. Few algorithms have them, so by default they are not compared.
AFTER_THE_GRAPH = ("forces", "changes", "effects", "drivers", "root causes")
OTHER_COLUMNS = ("dataset", "variant", "seed", "status", "message", *COSTS)
BOUNDS = {"share": (0, 1), "event": (0, 1), "amount": (0, inf), "cost": (0, inf), "number": (-inf, inf)}
NOT_KEPT: dict[str, Any] = {"courses": {}, "effect_curves": []}  # these grow with the rows
TESTS: dict[str, Any] = {"separating_sets": [], "first_tests": {}}  # and these with the square of the variables


def chosen_metrics(comparison: Comparison) -> dict[str, MetricChoice]:
    """By column: the usual ones, and those that the comparison asks for or shows."""
    given = labelled(comparison.metrics)
    known = [*(entry.plugin.name for entry in registry().entries("metric")), *given, *COSTS]
    for name in (name for name in comparison.headline or () if name not in known):
        raise SpecError(f"headline: there is no metric {name!r}. {suggestion(name, known)}")
    names = [*registry().defaults("metric"), *(name for name in comparison.headline or () if name not in COSTS), *given]
    replaced = {choice.name for choice in comparison.metrics} - given.keys()
    chosen = {name: given.get(name) or parse(MetricChoice, name) for name in names if name not in replaced}
    for name, choice in chosen.items():
        if name in OTHER_COLUMNS or name.startswith(("data.", "spec.")):
            raise PluginError(f"A metric cannot be called {name!r}, since runs.csv has that column already.")
        if choice.plugin.scale not in BOUNDS:
            raise PluginError(f"The metric {name!r} has no valid scale. {suggestion(str(choice.plugin.scale), BOUNDS)}")
        create(choice)  # which says if a library is missing
    return chosen


def labelled(choices: Iterable[MetricChoice]) -> dict[str, MetricChoice]:
    """By name or, for a metric that is listed with different options, as in `aid(adjust_for=optimal)`."""
    listed, columns = list(choices), {}
    for choice in listed:
        alike = [other.model_dump() for other in listed if other.name == choice.name]
        own = {key: value for key, value in choice.model_dump().items() if any(o[key] != value for o in alike)}
        columns[as_text({"name": choice.name, **own})] = choice
    return columns


def measure_of(metric: type[Metric], column: str = "") -> Measure:
    definition = " ".join(inspect.cleandoc(metric.__doc__ or "").split())
    title = f"{metric.title or metric.name} {column.removeprefix(metric.name)}".strip()
    return Measure(title, metric.scale, metric.higher_is_better, definition)


def kept_part(findings: Findings) -> dict[str, Any]:
    """As plain data. Arrows on cycles are as the algorithm returned them, and a force has its leading component."""
    dropped = NOT_KEPT | (TESTS if len(findings.variables) > MOST_VARIABLES_WITH_TESTS else {})
    document = findings.model_dump(mode="json", exclude=set(dropped))
    opened = set(map(frozenset, findings.cycles))
    document["edges"] = [e for e in document["edges"] if e["lag"] or {e["source"], e["target"]} not in opened]
    document["edges"] += [{"source": a, "target": b, "directed": True, "marks": "-->"} for a, b in findings.cycles]
    for force in document["driving_forces"].values():
        force["components"] = np.round(force["components"][:1], 6).tolist()
    return document | {field: empty for field, empty in dropped.items() if field in Findings.model_fields}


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
