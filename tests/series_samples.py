"""Series, and the default's edges on them without the later stages."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from driftgraph.api.queries import study_of
from driftgraph_plugins.algorithms.cdnod.skeleton_search import SkeletonSearch

FIRST_SEED = 0  # the tests that use these hold on any


def generators(count):
    return [np.random.default_rng(FIRST_SEED + seed) for seed in range(count)]


def noises(count, *shape):
    return [rng.normal(size=shape) for rng in generators(count)]


def remembering(noise, *weights):
    return lfilter([1], [1, *(-np.array(weights))], noise, axis=-1)


def columns(values):
    return pd.DataFrame(dict(zip("ABCDEFGH", values, strict=False)))


def over_time(values, times=None):
    return columns(values).assign(t=np.arange(len(values[0])) if times is None else times)


def as_panel(values):
    """Of (columns, units, waves)."""
    count, units, waves = np.shape(values)
    frame = over_time(np.reshape(values, (count, -1)), np.tile(np.arange(waves), units))
    return frame.assign(unit=np.arange(units).repeat(waves))


def context_of(frame):
    return [name for name in ("unit", "t") if name in frame]


def prepared(frame, **fields):
    return study_of(frame, {"context": context_of(frame), **fields}).table


def edges(frame, shift_test=True, **fields):
    """Such as "AB" within a row, and "BA2" where B acts on A two steps later. A series' own lags are left out."""
    study = study_of(frame, {"context": context_of(frame), **fields})
    graph = SkeletonSearch(study, pool_size=12, shift_test=shift_test, separators=True).run().graph
    ends = ((study.table.nodes[a], study.table.nodes[b]) for a, b in (*graph.arrows, *graph.lines))
    return {f"{a.name}{b.name}{a.lag or ''}" for a, b in ends if a.name != b.name}


def false_share(frames, **fields):
    """Of the pairs of unrelated columns, those that get an edge at any lag."""
    frames = list(frames)
    count = frames[0].shape[1] - len(context_of(frames[0]))
    linked = [{frozenset(edge[:2]) for edge in edges(frame, **fields)} for frame in frames]
    return np.mean([len(each) for each in linked]) / (count * (count - 1) / 2)
