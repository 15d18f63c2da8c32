"""Features of the context: what a mechanism that changes with it can be a function of."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil

import numpy as np

from driftgraph.data.context import Context
from driftgraph.numerics.arrays import Floats, indicators, project_out, row_products, standardise
from driftgraph.numerics.bases import cosines, drift_size, gram_schmidt, steps

ROWS_PER_BREAK = 40
ROWS_PER_FEATURE = 12
UNEVEN = 3  # steps, by which the stamps stray from an even grid
ROWS_PER_STAMP = 4  # from which the stamps can be taken as groups


def time_features(context: Context, waves: int, breaks: Sequence[int]) -> Floats:
    """(features, rows): the slowest cosines, then steps at the clearest breaks. Uncorrelated, of unit variance."""
    waves = min(ceil(waves * context.share**0.6), len(context.stamps) - 1)
    features = np.vstack([cosines(context.position, waves), steps(context.stamp, breaks)])
    return gram_schmidt(features) if len(features) else features


def gain_features(context: Context, breaks: Sequence[int]) -> Floats:
    """(features, rows): the ways in which a gain or a spread may move over time. Fewer than for a level."""
    size = int(np.clip(0.25 * len(context.stamp) ** 0.5, 2, 20))
    return time_features(context, size, breaks[: size // 2])


def drift_features(context: Context, breaks: Sequence[int]) -> Floats:
    """(features, rows): all the ways in which a level may move over time, in a panel partly domain by domain."""
    rows, stamps, domains = len(context.stamp), len(context.stamps), len(context.domains)
    if not context.has_time:
        return np.empty((0, rows), dtype=np.float32)
    # Where many rows share each stamp, each stamp can have a level of its own.
    waves = stamps - 1 if stamps <= min(rows / ROWS_PER_STAMP, 120) else drift_size(min(rows, 4 * stamps))
    shared = _with_trends(context, time_features(context, waves, breaks[: rows // ROWS_PER_BREAK]))
    if not context.has_domains:
        return shared
    own = min(drift_size(rows // domains), stamps - 1, min(rows // ROWS_PER_FEATURE, 240) // domains)
    if not own:
        return shared
    apart = row_products(shared[:own], indicators(context.domain, domains).astype(np.float32))
    return np.vstack([shared[own:], apart * np.float32(domains**0.5)])


def _with_trends(context: Context, features: Floats) -> Floats:
    """With what cosines of the rank of time miss, and would leave alike in every series that has a steep trend.

    They are flat at both ends, unlike a line or a parabola. And between uneven stamps, a drift follows the clock.
    """
    elapsed = context.timeline
    is_uneven = np.ptp(elapsed * (len(elapsed) - 1) - np.arange(len(elapsed))) > UNEVEN
    elapsed = elapsed[context.stamp]
    trends = standardise(np.vstack([elapsed, elapsed**2, cosines(elapsed, len(features) * is_uneven)]))
    # So little of these is left that, as they are, they would be dropped as redundant.
    residues = project_out(trends, features / np.sqrt(features.shape[1]))
    return gram_schmidt(np.vstack([features, residues])).astype(np.float32)
