"""The stage: the mechanisms ranked by how they changed in the incident, or by their shares of the outcome's shift."""

from __future__ import annotations

from typing import Any

import numpy as np

from driftgraph.data import Table
from driftgraph.errors import SpecError
from driftgraph.findings.shifts import Incident, RootCause
from driftgraph.models.mechanism.inputs import column_labels
from driftgraph.models.mechanism.uncertainty import t_quantile
from driftgraph.plugin import Discovery, Study
from driftgraph.stages.effects.question import variable_named
from driftgraph.stages.fitted_graph import FittedGraph
from driftgraph.stages.root_causes.explanation import SUSPECT, Explanation
from driftgraph.stages.root_causes.rows import Split, split_rows
from driftgraph.stages.root_causes.shares import Worlds
from driftgraph.stages.root_causes.verdicts import EXTRAPOLATION_ERROR, Verdicts

FALSE_BLAME = 0.05  # the chance of any, in calm data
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


def with_root_causes(study: Study, discovery: Discovery) -> Discovery:
    """Adds `incident` and `root_causes`, if the settings name an incident."""
    table, settings = study.table, study.settings
    if settings.incident is None:
        return discovery
    split = split_rows(table, settings.incident)
    verdicts = Verdicts(FittedGraph(study, discovery), split)
    explanation, level = Explanation(verdicts), FALSE_BLAME / len(table.variables)
    causes = {variable: _root_cause(table, explanation, variable, level) for variable in table.variables}
    incident = _described(table, split)
    if settings.outcome is not None:
        outcome = outcome_named(table, settings.outcome, split)
        incident |= {"outcome": settings.outcome} | _divide(verdicts, explanation, outcome, causes, study.seed)
    ranked = sorted(causes.values(), key=lambda cause: (-cause.get("share", 0), not cause["changed"], -cause["score"]))
    return discovery.with_findings(incident=Incident(**incident), root_causes=[RootCause(**cause) for cause in ranked])


def _described(table: Table, split: Split) -> dict[str, Any]:
    context = table.context
    assert context
    counts = {"rows": int(split.inside.sum()), "usual_rows": int(split.usual.sum())}
    if split.domain is not None:
        return counts | {"domain": context.domains[split.domain]}
    stamps = context.stamp[split.inside]
    return counts | dict(zip(("start", "end"), context.times(np.array([stamps.min(), stamps.max()])), strict=True))


def _root_cause(table: Table, explanation: Explanation, variable: int, level: float) -> dict[str, Any]:
    evidence, column, *_ = explanation.verdict(variable)
    cause = {"variable": table.nodes[variable].name, "changed": False, "score": explanation.score(variable)}
    cause["given"] = table.names(sorted(explanation.parents[variable]))
    if evidence is None:
        return cause
    if evidence.p_value <= level:
        cause |= {"changed": True, "aspect": evidence.aspect, "size": evidence.size}
        if evidence.stamp is not None and table.context:
            cause["at"] = table.context.times(np.array([evidence.stamp]))[0]
        cause["category"] = column_labels(table, variable)[column]
        cause["unless"] = table.names(explanation.unless(variable, level))
    return cause | {"p_value": evidence.p_value}


def _divide(
    verdicts: Verdicts, explanation: Explanation, outcome: int, causes: dict[int, dict[str, Any]], seed: int
) -> dict[str, Any]:
    """Puts the shares into `causes`, unless there is no shift to divide. Returns the outcome's shift."""
    if not (fits := verdicts(outcome, None).fits):
        return {}
    mechanism, level, shift, *_ = fits[0]
    reach = float(t_quantile(level.freedom)) * level.variance**0.5
    described = {"usual": mechanism.mean + level.baseline, "shift": shift, "low": shift - reach, "high": shift + reach}
    worlds = Worlds(verdicts, explanation, outcome, seed)
    p_values = {v: explanation.verdict(v).p_value for v in sorted(worlds.ancestors)}
    shifted = abs(shift) > reach
    changed = [v for v, p_value in p_values.items() if causes[v]["changed"] or (shifted and p_value < SUSPECT)]
    # A clear shift may be the sum of changes of which none is clear.
    if not (changed := changed or [v for v, p_value in p_values.items() if shifted and p_value < FAINT]):
        return described
    parts, errors = worlds.contributions(changed), worlds.errors(changed)
    # The shift also holds the noise of the mechanisms that did not change. Only what exceeds that is unexplained.
    explained, rest = float(parts.sum()), shift - float(parts.sum())
    whole = explained + np.sign(rest) * max(abs(rest) - np.hypot(1.5 * reach, EXTRAPOLATION_ERROR * explained), 0)
    wholes = errors.sum(axis=1) + level.variance**0.5 * np.random.default_rng(seed).normal(size=len(errors))
    divides = abs(whole) > 2 * errors.sum(axis=1).std()
    for cause in causes.values():
        cause |= {"contribution": 0.0} | dict.fromkeys(("share", "low", "high") if divides else (), 0.0)
    for variable, part, error in zip(changed, parts.tolist(), errors.T, strict=True):
        causes[variable]["contribution"] = part
        if divides:
            half = 2 * float((error - part / whole * wholes).std() / abs(whole))  # the delta method
            causes[variable] |= {"share": part / whole, "low": part / whole - half, "high": part / whole + half}
    return described
