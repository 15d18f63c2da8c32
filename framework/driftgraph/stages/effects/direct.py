"""Each edge's sign, mean effect and curve."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from driftgraph.findings.effects import EffectCurve
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.terms import term_of
from driftgraph.plugin import Discovery, Study
from driftgraph.stages.effects.curves import curve_points, rises_and_falls
from driftgraph.stages.effects.neighbourhood import EdgeFits, Neighbourhoods
from driftgraph.stages.fitted_graph import FittedGraph


def with_effects(study: Study, discovery: Discovery) -> Discovery:
    """Adds to every edge the effect of its source on its target, with the target's other causes held."""
    found, table = FittedGraph(study, discovery), study.table
    edges, curves = dict(discovery.edge_findings), []
    neighbourhoods = Neighbourhoods(found)
    for source, target in study.progress.over("Estimating the slopes", found.edges):
        node, labels, term = table.nodes[source], table.nodes[target].labels, term_of(table, source)
        if len(labels) > 2 or (fits := neighbourhoods.fits(source, target)) is None:
            continue
        mechanism, effect = fits.likeliest, None
        if not node.labels and not labels:
            mechanism, effect = _mean_effect(fits, term)
        at, contrasts = curve_points(table, mechanism, source)
        if effect:
            effect["sign"] = 0 if rises_and_falls(mechanism, contrasts) else int(np.sign(effect["effect"]))
            edges[source, target] = {**edges.get((source, target), {}), **effect}
        values, reach = mechanism.estimate(contrasts)
        low, values, high = (mechanism.mean + np.array([values - reach, values, values + reach])).tolist()
        ends = {"source": node.name, "target": table.nodes[target].name, "lag": node.lag}
        curve = {"at": at, "values": values, "low": low, "high": high, "category": labels[-1] if labels else None}
        curves.append(EffectCurve.model_validate(ends | curve))
    return replace(discovery, edge_findings=edges).with_findings(effect_curves=curves)


def _mean_effect(fits: EdgeFits, term: tuple[int, int]) -> tuple[Mechanism, dict[str, Any]]:
    """The interval holds under every reading. The value is that of the likeliest, with two exceptions."""

    def slope(mechanism: Mechanism) -> tuple[float, float]:
        value, reach = mechanism.estimate(mechanism.mean_slope(mechanism.inputs.places[term].start))
        return float(value), float(reach)

    chosen, (value, reach) = fits.likeliest, slope(fits.likeliest)
    intervals = [(value, reach)]
    if fits.with_weak_causes:
        intervals.append(wider := slope(fits.with_weak_causes))
        if fits.are_earlier and abs(wider[0] - value) > wider[1]:  # they confound it, and cannot be effects
            chosen, (value, reach), intervals = fits.with_weak_causes, wider, [wider]
    if fits.doubtful:
        reduced = chosen.without(_places(chosen, fits.doubtful))
        intervals.append(narrower := slope(reduced))
        if len(fits.doubtful) > 1:
            intervals += [slope(chosen.without(_places(chosen, [variable]))) for variable in fits.doubtful]
        if narrower[0] * value < 0:  # to hold an effect of the target can even turn a sign
            chosen, value = reduced, narrower[0]
    if fits.with_all_neighbours:
        intervals.append(slope(fits.with_all_neighbours))
    low = min(middle - half for middle, half in intervals)
    high = max(middle + half for middle, half in intervals)
    return chosen, {"effect": value, "effect_low": low, "effect_high": high}


def _places(mechanism: Mechanism, variables: list[int]) -> list[int]:
    spans = [span for (node, _), span in mechanism.inputs.places.items() if node in variables]
    return [place for span in spans for place in range(span.start, span.stop)]
