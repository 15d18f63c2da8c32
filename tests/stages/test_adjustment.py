"""What is held, against the true effects of random linear systems whose graph an oracle gave."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import driftgraph
from driftgraph.engine import load_table
from driftgraph.engine.pipeline import answer
from driftgraph.plugin.contracts.questions import EffectQuestion
from driftgraph.spec import Spec, parse
from driftgraph.stages.effects.inquiry import Inquiry
from driftgraph.stages.effects.question import resolve

NAMES = list("abcdefg")
SYSTEMS = 15


def system(rng, hidden):
    """Its arrows, its total effects and its covariance. The hidden nodes come last, with two children each."""
    size, order = len(NAMES) + hidden, rng.permutation(len(NAMES))
    arrows = np.zeros((size, size), dtype=bool)
    arrows[np.ix_(order, order)] = np.triu(rng.random((len(NAMES),) * 2) < 0.3, 1)
    for node in range(len(NAMES), size):
        arrows[node, rng.choice(len(NAMES), 2, replace=False)] = True
    effects = np.linalg.inv(np.eye(size) - arrows * rng.uniform(0.5, 1.5, arrows.shape))
    return np.argwhere(arrows), effects, effects.T @ effects


def oracle_graph(arrows, hidden, algorithm):
    names = [*NAMES, *(f"H{k}" for k in range(hidden))]
    test = {"name": "d-separation", "arrows": [(names[a], names[b]) for a, b in arrows], "hidden": names[len(NAMES) :]}
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, len(NAMES))), columns=NAMES)
    return answer(*load_table(parse(Spec, {"algorithm": algorithm, "test": test}), frame)).discovered


def answers(found, covariance, cause, outcome):
    """The slope under each reading. None where the graph allows a hidden cause."""
    graph = Inquiry(found, resolve(found.table, EffectQuestion(cause=NAMES[cause], outcome=NAMES[outcome]))).graph(0)
    readings = graph.readings()
    if graph.shares_hidden_cause or graph.unverified or any(reading.confounded for reading in readings):
        return None
    slopes = [0.0 for reading in readings if reading.adjustment is None]
    for adjustment in (reading.adjustment for reading in readings if reading.adjustment is not None):
        inputs = [cause, *(variable for variable, _ in adjustment.causes | adjustment.others)]
        slopes.append(np.linalg.solve(covariance[np.ix_(inputs, inputs)], covariance[inputs, outcome])[0])
    return slopes


@pytest.mark.parametrize(("algorithm", "hidden", "fewest_told"), [("pc", 0, 10), ("fci", 2, 1)])
def test_some_reading_gives_the_true_effect_and_often_all_do(algorithm, hidden, fewest_told):
    rng, told = np.random.default_rng(hidden), 0
    for _ in range(SYSTEMS):
        arrows, effects, covariance = system(rng, hidden)
        found = oracle_graph(arrows, hidden, algorithm)
        for cause, outcome in permutations(range(len(NAMES)), 2):
            if (slopes := answers(found, covariance, cause, outcome)) is not None:
                right = np.isclose(slopes, effects[cause, outcome], atol=1e-8)
                assert right.any(), (arrows.tolist(), cause, outcome, slopes)
                told += right.all() and abs(effects[cause, outcome]) > 1e-8
    assert told >= fewest_told


def test_a_path_that_cancels_given_a_collider_is_proved_by_a_separating_set():
    """In x <-> w <-> y, x and y are exactly uncorrelated given w, so the search drops their edge."""
    noise = np.random.default_rng(0).normal(size=(2000, 6))
    z, one, other, x, w, y = np.linalg.qr(noise - noise.mean(axis=0))[0].T
    x = x + z + one
    frame = pd.DataFrame({"z": z, "x": x, "w": one + other + w / 2, "y": 8 / 23 * x + 2 * other + y})
    result = driftgraph.discover(frame, algorithm="fci", test="fisher-z", workers=1)
    assert not any({edge.source, edge.target} == {"x", "y"} for edge in result.findings.edges)
    assert result.effect("x", "y").value == pytest.approx(8 / 23, abs=0.05)
