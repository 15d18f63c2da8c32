"""The curve of a target over one of its sources."""

from __future__ import annotations

import numpy as np

from driftgraph.data import Label, Table
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.inputs import categories
from driftgraph.models.mechanism.terms import term_of
from driftgraph.numerics.arrays import Floats, run_starts

POINTS = 15
CLEAR = 1.3  # half widths of an interval, since the largest rise and fall are picked from many
SLIGHT_RETURN = 0.2  # a curve that takes back less of its rise, or fall, still has a sign


def curve_points(table: Table, mechanism: Mechanism, source: int) -> tuple[list[Label], Floats]:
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


def rises_and_falls(mechanism: Mechanism, curve: Floats) -> bool:
    if mechanism.basis.is_linear:
        return False
    values = curve @ mechanism.weights
    climbs = np.triu(values - values[:, None])  # from each point to each later one
    starts, ends = np.unravel_index([climbs.argmax(), climbs.argmin()], climbs.shape)
    sizes, reaches = mechanism.estimate(curve[ends] - curve[starts])
    return bool((np.abs(sizes) > np.maximum(CLEAR * reaches, SLIGHT_RETURN * np.abs(sizes).max())).all())
