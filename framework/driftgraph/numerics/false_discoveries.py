"""The one policy for errors: each family of claims is held to one false discovery rate."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats


def false_discovery_rate(rows: int) -> float:
    """More rows afford a stricter rate, and need one: they show the flaws of any test's model."""
    return float(np.clip(60 / rows, 0.002, 0.05))


def level_for(p_values: Floats, claims: int, rate: float) -> float:
    """Benjamini and Hochberg's level, for so many possible claims. Those without a p-value here cannot pass."""
    step, ranked = rate / max(claims, 1), np.sort(p_values)
    passing = np.flatnonzero(ranked <= step * np.arange(1, len(ranked) + 1))
    return step * (int(passing.max(initial=0)) + 1)
