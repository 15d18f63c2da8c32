"""The stage: the mechanisms ranked by how they changed in the incident, or by their shares of the outcome's shift."""

from __future__ import annotations

from math import exp
from typing import Any

import numpy as np

from driftgraph.data import Table
from driftgraph.errors import SpecError
from driftgraph.findings.shifts import Incident, RootCause
from driftgraph.plugin import Discovery, Study
from driftgraph.stages.effects.question import variable_named
from driftgraph.stages.fitted_graph import FittedGraph
from driftgraph.stages.root_causes.inquiry import Inquiry
from driftgraph.stages.root_causes.level import EXTRAPOLATION_ERROR
from driftgraph.stages.root_causes.rows import Split, learning_split, split_rows
from driftgraph.stages.root_causes.shares import Worlds, mean_error
from driftgraph.stages.root_causes.usual import UsualGraph

FAINT = 0.3  # a p-value


def outcome_named(table: Table, name: str, split: Split) -> int:
    """Raises a SpecError unless the column has a mean both in the incident and outside it."""
    outcome = variable_named(table, name, "outcome")
    if len(table.nodes[outcome].labels) > 2:
        raise SpecError(f"outcome: {name!r} has more than two categories, so it has no mean. Make a column for one.")
    for rows, where in ((split.inside, "the incident"), (split.usual, "the rows to compare the incident with")):
        if np.isnan(table.values[outcome, rows]).all():
            raise SpecError(f"outcome: {name!r} has no value in {where}.")
    return outcome


def with_root_causes(study: Study, discovery: Discovery, graph: UsualGraph | None = None) -> Discovery:
    """Adds `incident` and `root_causes`, if the settings name an incident. `graph` is that of the usual rows."""
    table, settings = study.table, study.settings
    if settings.incident is None:
        return discovery
    whole = UsualGraph.of(FittedGraph(study, discovery))
    split = learning_split(table, settings.incident, settings.baseline)
    inquiry = Inquiry(table, split, graph or whole, whole)
    causes = {name: inquiry.root_cause(name) for name in table.names(table.variables)}
    incident = _described(table, split_rows(table, settings.incident, settings.baseline)._replace(usual=split.usual))
    if settings.outcome is not None:
        incident |= {"outcome": settings.outcome} | _divide(inquiry, settings.outcome, causes, study.seed)
    suspects = {name for name, judged in inquiry.verdicts.items() if inquiry.is_doubtful(judged)}
    for name, score in [(name, causes[name]["score"]) for name in suspects]:
        for rival, odds in inquiry.rivals(name).items():
            if not causes[rival]["changed"]:
                causes[rival]["score"] = max(causes[rival]["score"], odds**0.5 * score)  # a score is a root mean square
                suspects.add(rival)
    ranked = sorted(causes.values(), key=lambda cause: _rank(cause, cause["variable"] in suspects))
    found = {"incident": Incident(**incident), "root_causes": [RootCause(**cause) for cause in ranked]}
    return discovery.with_findings(*_left_out(table, split), **found)


def _left_out(table: Table, split: Split) -> list[str]:
    if not table.context or split.unusual is None or not split.unusual.any():
        return []
    stamps = table.context.stamp[split.unusual]
    start, end = table.context.times(np.array([stamps.min(), stamps.max()]))
    return [
        f"{len(stamps):,} rows between {start} and {end} were far from usual themselves, so the incident is not "
        "compared with them. To choose the usual rows, name a `baseline`."
    ]


def _rank(cause: dict[str, Any], is_suspect: bool) -> tuple[float, ...]:
    """Of flags that flip at once, one that goes off comes before one that goes on, as an alarm that reports it does."""
    score = round(cause["score"], 6)
    return -cause.get("share", 0), not is_suspect, -score, not cause["changed"], cause.get("size") or 0


def _described(table: Table, split: Split) -> dict[str, Any]:
    context = table.context
    assert context
    counts = {"rows": int(split.inside.sum()), "usual_rows": int(split.usual.sum())}
    if split.domain is not None:
        return counts | {"domain": context.domains[split.domain]}
    stamps = context.stamp[split.inside]
    return counts | dict(zip(("start", "end"), context.times(np.array([stamps.min(), stamps.max()])), strict=True))


def _divide(inquiry: Inquiry, outcome: str, causes: dict[str, dict[str, Any]], seed: int) -> dict[str, Any]:
    """Puts the shares into `causes`, unless there is no shift to divide. Returns the outcome's shift."""
    usual, alone = inquiry.usual.records, inquiry.judged(outcome, frozenset())
    if not alone.gauges or not inquiry.verdicts[outcome].gauges:
        return {}
    gauge, found = alone.gauges[0], alone.departures[0]
    if not (present := ~np.isnan(found.target)).any():
        return {}
    inverse = gauge.mechanism.inputs.target.inverse
    expected = float(inverse(found.predicted[present]).mean())
    shift = float(inverse(found.target[present]).mean()) - expected
    error = mean_error(gauge, int(present.sum()), len(usual.rows)) * (expected if gauge.mechanism.in_logs else 1)
    reach = 2 * error
    described = {"usual": expected, "shift": shift, "low": shift - reach, "high": shift + reach}
    worlds = Worlds(inquiry.verdicts, usual, outcome, seed)
    changed = [name for name in worlds.ancestors if causes[name]["changed"]]
    if not changed and abs(shift) > reach:  # a clear shift may be the sum of changes of which none is clear
        changed = [name for name in worlds.ancestors if exp(-inquiry.surprise(inquiry.verdicts[name])) < FAINT]
    if not changed:
        return described
    parts, errors = worlds.contributions(changed), worlds.errors(changed)
    if np.isnan(parts).any():
        return described
    # The shift also holds the noise of the mechanisms that did not change. Only what exceeds that is unexplained.
    explained, rest = float(parts.sum()), shift - float(parts.sum())
    whole = explained + np.sign(rest) * max(abs(rest) - np.hypot(1.5 * reach, EXTRAPOLATION_ERROR * explained), 0)
    wholes = errors.sum(axis=1) + error * np.random.default_rng(seed).normal(size=len(errors))
    divides = abs(whole) > 2 * errors.sum(axis=1).std()
    for cause in causes.values():
        cause |= {"contribution": 0.0} | dict.fromkeys(("share", "low", "high") if divides else (), 0.0)
    for variable, part, scatter in zip(changed, parts.tolist(), errors.T, strict=True):
        causes[variable]["contribution"] = part
        if divides:
            half = 2 * float((scatter - part / whole * wholes).std() / abs(whole))  # the delta method
            causes[variable] |= {"share": part / whole, "low": part / whole - half, "high": part / whole + half}
    return described
