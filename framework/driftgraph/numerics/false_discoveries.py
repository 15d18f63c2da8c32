"""The one policy for errors: each family of claims is held to one false discovery rate."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats


def false_discovery_rate(rows: int) -> float:
    """More rows afford a stricter rate, and need one: they show the flaws of any test's model."""
    return float(np.clip(60 / rows, 0.002, 0.05))


def level_for(p_values: Floats, claims: int, rate: float) -> float:
    """The level for so many possible claims. Those without a p-value here cannot pass.

    It is Benjamini and Hochberg's, found twice: claims that pass the first time are not counted among those that
    could be false (after Benjamini, Krieger and Yekutieli 2006). It is never above the rate itself.
    """
    ranked = np.sort(p_values)

    def passing(step: float) -> int:
        return int(np.flatnonzero(ranked <= step * np.arange(1, len(ranked) + 1)).max(initial=-1)) + 1

    step = rate / max(claims - passing(rate / max(claims, 1)), 1)
    return min(step * max(passing(step), 1), rate)
