"""Each edge's sign, mean effect and curve."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from driftgraph.data import Label, Table
from driftgraph.findings.effects import EffectCurve
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.inputs import categories
from driftgraph.models.mechanism.terms import module_terms, term_of
from driftgraph.numerics.arrays import Floats, run_starts
from driftgraph.plugin import Discovery, Study
from driftgraph.stages.fitted_graph import FittedGraph

POINTS = 15
CLEAR = 1.3  # half widths of an interval, since the largest rise and fall are picked from many
SLIGHT_RETURN = 0.2  # a curve that takes back less of its rise, or fall, still has a sign


def with_effects(study: Study, discovery: Discovery) -> Discovery:
    """Adds to every edge the effect of its source on its target, with the target's other sources held."""
    found, table = FittedGraph(study, discovery), study.table
    edges, curves = dict(discovery.edge_findings), []
    for source, target in found.edges:
        node, labels = table.nodes[source], table.nodes[target].labels
        terms = module_terms(table, target, _possible_parents(found, target))
        if len(labels) > 2 or not (mechanisms := found.models.fit(target, tuple(terms), found.context_held(target))):
            continue
        mechanism = mechanisms[0]
        place = mechanism.inputs.places[term_of(table, source)].start
        if not mechanism.varies[place]:  # once the rest is held
            continue
        at, contrasts = _curve(table, mechanism, source)
        if not node.labels and not labels:
            mechanism, effect = _mean_effect(mechanism, place, _doubtful_places(found, mechanism, source, target))
            effect["sign"] = 0 if _rises_and_falls(mechanism, contrasts) else int(np.sign(effect["effect"]))
            edges[source, target] = {**edges.get((source, target), {}), **effect}
        values, reach = mechanism.estimate(contrasts)
        low, values, high = (mechanism.mean + np.array([values - reach, values, values + reach])).tolist()
        ends = {"source": node.name, "target": table.nodes[target].name, "lag": node.lag}
        curve = {"at": at, "values": values, "low": low, "high": high, "category": labels[-1] if labels else None}
        curves.append(EffectCurve.model_validate(ends | curve))
    return replace(discovery, edge_findings=edges).with_findings(effect_curves=curves)


def _possible_parents(found: FittedGraph, target: int) -> list[int]:
    return sorted(node for node in found.graph.neighbours[target] if (node, target) in found.edges)


def _doubtful_places(found: FittedGraph, mechanism: Mechanism, source: int, target: int) -> list[int]:
    """The inputs of the target's other sources that may as well be its effects."""
    doubtful = {s for s in _possible_parents(found, target) if s != source and found.graph.mark_at(target, s) != ">"}
    spans = [span for (node, _), span in mechanism.inputs.places.items() if node in doubtful]
    return [place for span in spans for place in range(span.start, span.stop)]


def _mean_effect(mechanism: Mechanism, place: int, doubtful: list[int]) -> tuple[Mechanism, dict[str, Any]]:
    """The interval holds with the doubtful inputs and without. To hold an effect of the target can even turn a sign."""
    contrast, readings = mechanism.mean_slope(place), [mechanism]
    if doubtful := [other for other in doubtful if other != place]:
        readings.append(mechanism.without(doubtful))
    effects, reaches = np.array([reading.estimate(contrast) for reading in readings]).T
    chosen = int(effects[0] * effects[-1] < 0)
    low, high = float((effects - reaches).min()), float((effects + reaches).max())
    return readings[chosen], {"effect": float(effects[chosen]), "effect_low": low, "effect_high": high}


def _curve(table: Table, mechanism: Mechanism, source: int) -> tuple[list[Label], Floats]:
    """Values of the source, and the (values, features) contrasts for the target there, with the rest at their means."""
    inputs, place = mechanism.inputs, mechanism.inputs.places[term_of(table, source)]
    if labels := table.nodes[source].labels:
        codes = np.arange(2) if len(labels) == 2 else categories(table, source)
        at, settings = [labels[code] for code in codes], categories(table, source)[:, None] == codes
    else:
        ordered = np.sort(inputs.sample[place.start]) * inputs.scales[place] + inputs.centres[place]
        low, high = ordered[[len(ordered) // 100, -1 - len(ordered) // 100]]
        if len(levels := run_starts(ordered)) <= POINTS:
            settings = ordered[levels]
        else:
            settings = np.linspace(low, high, POINTS) if low < high else np.linspace(ordered[0], ordered[-1], POINTS)
        at = [float(f"{value:.10g}") for value in settings.tolist()]
    values = inputs.centres[:, None].repeat(len(at), axis=1)
    values[place] = settings
    contrasts = mechanism.features(values)
    if not mechanism.basis.is_linear:  # another parent's curve counts with its mean, not with its value at the mean
        owners = mechanism.basis.owners
        contrasts[(owners >= 0) & ((owners < place.start) | (owners >= place.stop))] = 0
    return at, contrasts.T


def _rises_and_falls(mechanism: Mechanism, curve: Floats) -> bool:
    if mechanism.basis.is_linear:
        return False
    values = curve @ mechanism.weights
    climbs = np.triu(values - values[:, None])  # from each point to each later one
    starts, ends = np.unravel_index([climbs.argmax(), climbs.argmin()], climbs.shape)
    sizes, reaches = mechanism.estimate(curve[ends] - curve[starts])
    return bool((np.abs(sizes) > np.maximum(CLEAR * reaches, SLIGHT_RETURN * np.abs(sizes).max())).all())
