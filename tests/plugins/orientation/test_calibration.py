from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from driftgraph_plugins.orientation.weighed.model import CONSTANT, Model, Votes, logistic


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks" / "calibration")


def test_the_fit_recovers_the_weights_that_drew_the_directions():
    true = {"votes": {"a": 0.5, "b": 2.0, "c": 1.0}, "untidiness": {CONSTANT: -1.0, "trouble": 1.5}}
    model = Model.of(true | {part: {} for part in ("hidden", "idle", "backward", "forgetful")})
    rng, examples = np.random.default_rng(0), []
    for a, b, c, trouble in rng.normal(size=(10_000, 4)).tolist():
        edge = SimpleNamespace(votes=Votes({"a": a}, {"b": b}, {"c": c}), troubles={"trouble": trouble})
        forward = rng.random() < logistic(sum(model.weighed(edge.votes, edge.troubles).values()))
        examples.append(SimpleNamespace(edge=edge, forward=forward, backward=not forward, is_real=False))
    fitted = import_module("fitting").fit_direction(examples)
    assert fitted["votes"] == pytest.approx(true["votes"], rel=0.3)
    assert fitted["untidiness"] == pytest.approx(true["untidiness"], abs=0.7)


def test_no_column_of_a_real_table_is_listed_twice():
    for about in import_module("sources").REAL_TABLES.values():
        columns = [column for tier in about["tiers"] for column in tier] + about.get("others", [])
        assert len(set(columns)) == len(columns)
