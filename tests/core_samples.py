"""Small tables and graphs that the tests of the core share."""

from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from driftgraph.simulate import Simulation


def chain(seed=0, rows=900, shift=1.5):
    """A -> B -> D, where B's level shifts halfway."""
    time, noise = np.arange(rows), np.random.default_rng(seed).normal(size=(3, rows))
    a = noise[2]
    b = a + shift * (time >= rows // 2) + 0.7 * noise[0]
    return pd.DataFrame({"A": a, "B": b, "D": b + 0.7 * noise[1], "time": time})


def world(seed=0, **fields):
    return Simulation(**{"simulate": "paper", "rows": 600, "seed": seed, **fields}).draw()


def pairs(result):
    return {"".join(sorted((edge.source, edge.target))) for edge in result.findings.edges if not edge.lag}


def arrows(result):
    return {(edge.source, edge.target) for edge in result.findings.edges if edge.directed and not edge.lag}


def lagged(result):
    return {(edge.source, edge.target, edge.lag) for edge in result.findings.edges if edge.lag}


def graph(result):
    return pairs(result), arrows(result), lagged(result), set(result.changing)


@st.composite
def dags(draw, most=7):
    """(names, arrows), in a causal order that the names do not show."""
    names = draw(st.permutations("abcdefghij"[: draw(st.integers(2, most))]))
    return sorted(names), [pair for pair in combinations(names, 2) if draw(st.integers(0, 4)) < 2]
