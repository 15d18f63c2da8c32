"""How often `minimax-l1` and `histogram` reject at alpha 0.05, without and with a dependence.

Usage: python benchmarks/binned_level.py [SAMPLES [DESIGN ...]]
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import driftgraph

ALPHA = 0.05
DEPENDENCE = 0.2  # the correlation of the noises of X and Y, for the power; its sign alternates
Design = Callable[[np.random.Generator, np.ndarray], pd.DataFrame]


def discrete(rng: np.random.Generator, noise: np.ndarray) -> pd.DataFrame:
    """Z has five values, and X and Y three."""
    z = rng.integers(5, size=noise.shape[1])
    x, y = np.digitize((z - 2) / 2 + noise, [-0.5, 0.5])
    return pd.DataFrame({"X": x, "Y": y, "Z": z})


def following(rng: np.random.Generator, noise: np.ndarray, correlation: float, axes: int = 1) -> pd.DataFrame:
    """X and Y each have this correlation with the sum of the normal Z."""
    z = rng.normal(size=(axes, noise.shape[1]))
    x, y = correlation * z.sum(axis=0) / axes**0.5 + (1 - correlation**2) ** 0.5 * noise
    return pd.DataFrame({"X": x, "Y": y} | {f"Z{k}": axis for k, axis in enumerate(z)})


def curved(rng: np.random.Generator, noise: np.ndarray) -> pd.DataFrame:
    """X and Y follow a smooth function of two Z, with an interaction."""
    a, b = rng.normal(size=(2, noise.shape[1]))
    x, y = np.sin(2 * a) + np.abs(b) + np.tanh(a * b) + noise / 2
    return pd.DataFrame({"X": x, "Y": y, "Z0": a, "Z1": b})


def wavy(rng: np.random.Generator, noise: np.ndarray) -> pd.DataFrame:
    """X and Y follow a function of three Z that no low polynomial fits."""
    z = rng.normal(size=(3, noise.shape[1]))
    x, y = np.sin(2 * z.sum(axis=0)) + noise / 2
    return pd.DataFrame({"X": x, "Y": y} | {f"Z{k}": axis for k, axis in enumerate(z)})


DESIGNS: dict[str, Design] = {
    "discrete": discrete,
    "one-0.9": partial(following, correlation=0.9),
    "one-0.99": partial(following, correlation=0.99),
    "three-0.9": partial(following, correlation=0.9, axes=3),
    "two-curved": curved,
    "three-wavy": wavy,
}


def rejections(design: Design, rows: int, dependence: float, samples: int) -> pd.Series:
    """The share of the samples in which each test rejects, and in which it cannot answer."""
    p_values = []
    for seed in range(samples):
        rng = np.random.default_rng([seed, rows])
        signed = dependence * (-1) ** seed
        frame = design(rng, rng.multivariate_normal([0, 0], [[1, signed], [signed, 1]], rows).T)
        tests = {name: driftgraph.ci_test(frame, name, seed=seed) for name in ("minimax-l1", "histogram")}
        p_values.append({name: test.p_value("X", "Y", frame.columns[2:]) for name, test in tests.items()})
    table = pd.DataFrame(p_values)
    return (table <= ALPHA).assign(untestable=table.isna().any(axis=1)).mean()


if __name__ == "__main__":
    samples = int(sys.argv[1]) if sys.argv[1:] else 400
    for name in sys.argv[2:] or DESIGNS:
        for rows in (500, 5000):
            for figure, dependence, count in (("level", 0, samples), ("power", DEPENDENCE, samples // 4)):
                shares = rejections(DESIGNS[name], rows, dependence, count)
                print(f"{name:11}{rows:5} rows, {figure}:", shares.round(3).to_dict(), flush=True)
