"""A wide series: the screen spares tests, and hides nothing that the test would find."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import driftgraph
from driftgraph.api.queries import study_of
from driftgraph_plugins.algorithms.cdnod.pair_screen import screening_p_values


def wide_series(columns, rows=400):
    """Straight, curved, spread and categorical effects among series with memory, one of which has gaps."""
    rng = np.random.default_rng(0)
    shocks = rng.normal(size=(columns, rows))
    shocks[1] += shocks[0]
    shocks[3] += shocks[2] ** 2
    shocks[5] *= np.exp(shocks[4])
    frame = pd.DataFrame(lfilter([1], [1, -0.5], shocks).T).add_prefix("x").assign(time=np.arange(rows))
    frame["x7"] = np.where(shocks[6] + shocks[7] / 2 > 0, "high", "low")
    frame["x1"] = frame.x1.mask(rng.random(rows) < 0.2)
    return frame


def test_the_screen_sees_each_kind_of_effect_and_keeps_its_level():
    study = study_of(wide_series(20), {"context": "time"})
    p_values, nodes = screening_p_values(study), [study.table.index(f"x{k}") for k in range(20)]
    assert all(p_values[nodes[k], nodes[k + 1]] < 0.01 for k in (0, 2, 4, 6))
    assert np.mean([p_values[pair] < 0.1 for pair in combinations(nodes[8:], 2)]) < 0.3


def test_a_wide_series_is_spared_tests_and_explain_says_which():
    result = driftgraph.discover(
        wide_series(120, 200).drop(columns="x7"), context="time", test="fisher-z", orientation=[]
    )
    found = result.to_dict()
    assert {"x0", "x1"} in [{edge["source"], edge["target"]} for edge in found["edges"] if not edge["lag"]]
    assert found["search"]["tests"] < 119 * 118 / 2 / 2
    asked = {frozenset(each["nodes"]) for each in found["separating_sets"]}
    spared = [f"x{k}" for k in range(20, 120) if frozenset(("x0", f"x{k}")) not in asked]
    assert sum("the test was not asked" in str(result.explain("x0", name)) for name in spared[:5]) >= 4
