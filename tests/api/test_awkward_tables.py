"""However awkward a table is, a run gives a result or a plain refusal."""

import numpy as np
import pandas as pd
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import driftgraph
from driftgraph.engine import Findings

SHAPES = [
    lambda x, t: x,
    lambda x, t: x.cumsum(),
    lambda x, t: x > np.quantile(x, 0.97),
    lambda x, t: x.round(),
    lambda x, t: np.maximum(x, 0),
    lambda x, t: np.exp(np.clip(5 * x, -200, 200)),
    lambda x, t: np.where(x > 0.5, "high", np.where(x < -0.5, "low", "middle")),
    lambda x, t: np.where(t > len(t) / 2, x, 0),
    lambda x, t: np.sin(0.7 * t),
    lambda x, t: t % 2,
]
GAPS = [lambda t: t < 0, lambda t: t < len(t) / 2, lambda t: t % 2 == 0, lambda t: t % 2 == 1, lambda t: t % 7 == 0]
CONTEXTS = [
    lambda t: {},
    lambda t: {"time": t**2},
    lambda t: {"time": t // 3},
    lambda t: {"site": np.where(t == 0, "lonely", np.where(t % 3, "a", "b"))},
    lambda t: {"site": t % 4, "time": t // 4},
]


@settings(max_examples=150)
@given(
    st.integers(0, 1000),
    st.sampled_from([20, 45, 130, 400]),
    st.lists(st.tuples(st.sampled_from(SHAPES), st.sampled_from(GAPS)), min_size=1, max_size=5),
    st.sampled_from(CONTEXTS),
)
def test_a_result_survives_a_round_trip(seed, rows, columns, context):
    time, walks = np.arange(rows), np.random.default_rng(seed).normal(size=(len(columns), rows)).cumsum(axis=0)
    made = [pd.Series(shape(x, time)).mask(gaps(time)) for x, (shape, gaps) in zip(walks, columns, strict=True)]
    frame = pd.concat(made, axis=1).assign(**context(time))
    try:
        result = driftgraph.discover(frame, context=list(context(time)))
    except driftgraph.DataError:
        assume(False)
    assert Findings.model_validate_json(result.findings.model_dump_json()) == result.findings
