"""Each edge's sign, mean effect and curve."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from driftgraph.data import Label, Table
from driftgraph.findings.shifts import EffectCurve
from driftgraph.mechanisms.discovered import Discovered
from driftgraph.mechanisms.fitted import Mechanism
from driftgraph.mechanisms.inputs import categories
from driftgraph.mechanisms.modules import term_of
from driftgraph.numerics.arrays import Floats, run_starts
from driftgraph.plugin import Discovery, Study

POINTS = 15
SLIGHT_RETURN = 0.2  # a curve that takes back less of its rise, or fall, still has a sign


def with_effects(study: Study, discovery: Discovery) -> Discovery:
    """Adds to every edge the effect of its source on its target, with the target's other sources held."""
    found, table = Discovered(study, discovery), study.table
    edges, curves = dict(discovery.edge_findings), []
    for source, target in found.edges:
        if len(labels := table.nodes[target].labels) > 2 or not (mechanisms := found.mechanisms(target)):
            continue
        mechanism, node = mechanisms[0], table.nodes[source]
        at, contrasts = _curve(table, mechanism, source)
        if not node.labels and not labels:
            effect = _effect(mechanism, mechanism.inputs.places[term_of(table, source)].start, contrasts)
            if not effect:
                continue
            edges[source, target] = {**edges.get((source, target), {}), **effect}
        values, reach = mechanism.estimate(contrasts)
        low, values, high = (mechanism.mean + np.array([values - reach, values, values + reach])).tolist()
        names = {"source": node.name, "target": table.nodes[target].name}
        curves.append(
            EffectCurve(
                **names, lag=node.lag, category=labels[-1] if labels else None, at=at, values=values, low=low, high=high
            )
        )
    return replace(discovery, edge_findings=edges).with_findings(effect_curves=curves)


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


def _effect(mechanism: Mechanism, place: int, curve: Floats) -> dict[str, Any]:
    """Nothing where the source does not vary once the rest is held."""
    if not mechanism.varies[place]:
        return {}
    effect, reach = map(float, mechanism.estimate(mechanism.mean_slope(place)))
    sign = int(np.sign(effect))
    if not mechanism.basis.is_linear:
        values = curve @ mechanism.weights
        climbs = np.triu(values - values[:, None])  # from each point to each later one
        ends = np.unravel_index([climbs.argmax(), climbs.argmin()], climbs.shape)
        sizes, chance = mechanism.estimate(curve[ends[1]] - curve[ends[0]])
        if (np.abs(sizes) > np.maximum(1.3 * chance, SLIGHT_RETURN * np.abs(sizes).max())).all():
            sign = 0
    return {"sign": sign, "effect": effect, "effect_low": effect - reach, "effect_high": effect + reach}
