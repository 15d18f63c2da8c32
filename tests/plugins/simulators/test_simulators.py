import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import driftgraph
from compare_helpers import registered
from draws import mostly
from driftgraph.simulate import Simulation, World
from driftgraph.spec import json_schema
from driftgraph_plugins.simulators.bif import read_bif

GARDEN = Path(__file__).parents[3] / "specs/networks/garden.bif"
TWO = (
    "variable A { type discrete [ 2 ] { <5, 5-12 }; } variable B { type discrete[3] { x, y, z }; property a = (1, 2); }"
)
ROOT = "probability ( A ) { table 0.3, 0.7; }"


def test_a_network_is_sampled_with_its_own_states_and_its_file_is_relative_to_the_spec(tmp_path):
    (tmp_path / "net.bif.gz").write_bytes(gzip.compress(GARDEN.read_bytes()))
    (tmp_path / "run.toml").write_text(
        'data = { simulate = "bif", file = "net.bif.gz", rows = 5000 }\ntest = "g-square"'
    )
    world = Simulation(simulate="bif", file=GARDEN, rows=50_000).draw()
    soil = world.frame.query("rain == 'yes' and watering == 'no'")["soil"].value_counts(normalize=True)
    assert soil.to_dict() == pytest.approx({"dry": 0.1, "damp": 0.5, "wet": 0.4}, abs=0.015)
    edges = driftgraph.run(tmp_path / "run.toml").findings.edges
    assert {frozenset((edge.source, edge.target)) for edge in edges} == set(map(frozenset, world.arrows))


@pytest.mark.parametrize(
    "entries",
    [
        "(5-12) 0.5, 0.25, 0.25; /* ; } */ (<5) 0.1, 0.2, 0.7; // (<5) 1, 0, 0;\n",
        '("<5") 1e-1 0.2 0.7; default 0.5, 0.25, 0.25;',
        "table 0.1, 0.5, 0.2, 0.25, 0.7, 0.25;",
    ],
)
def test_each_way_to_write_a_table(tmp_path, entries):
    (tmp_path / "n.bif").write_text(f'network "a b" {{ }} {TWO} probability ( B | A ) {{ {entries} }} {ROOT}')
    model, states = read_bif(tmp_path / "n.bif")
    assert states == {"A": ["<5", "5-12"], "B": ["x", "y", "z"]}
    assert np.allclose(model.conditional("B"), [[0.1, 0.2, 0.7], [0.5, 0.25, 0.25]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2", "not BIF"),
        ("", "no variable"),
        (TWO + ROOT, "'B' lacks one"),
        (TWO + TWO, "must come once"),
        (TWO.replace("[3]", "[4]"), "must have 4 different states"),
        (TWO + ROOT[:-3] + "}", "semicolon is missing"),
        (TWO + "probability ( C ) { table 1; }", "unknown one"),
        (TWO + ROOT + "probability ( B | A ) { (<5) 0.1, 0.2, 0.7; }", "each combination"),
        (TWO + ROOT + "probability ( B | A ) { (>5) 0.1, 0.2, 0.7; }", "does not fit"),
        (TWO + ROOT + "probability ( B ) { table 0.5, 0.5; }", "does not fit"),
        (TWO + ROOT + "probability ( B ) { table 0.5, 0.5, 0.5; }", "sum to 1"),
        (TWO + "probability ( A | B ) { default 1, 0; } probability ( B | A ) { default 1, 0, 0; }", "cycle"),
    ],
)
def test_a_faulty_network_is_explained(tmp_path, text, message):
    (tmp_path / "n.bif").write_text(text)
    with pytest.raises(driftgraph.DataError, match=f"n.bif.*{message}"):
        Simulation(simulate="bif", file=tmp_path / "n.bif").draw()


@mostly(0.85)
def test_a_series_follows_its_lagged_causes_and_no_others():
    world = Simulation(simulate="series", rows=20_000, degree=3).draw()
    frame, edges = world.frame.drop(columns="time"), world.lagged | {(*arrow, 0) for arrow in world.arrows}
    assert {lag for _, _, lag in edges} == {0, 1, 2}
    for child in frame:
        candidates = [(name, lag) for name in frame for lag in range(4) if lag or (name, child) in world.arrows]
        past = pd.concat([frame[name].shift(lag) for name, lag in candidates], axis=1)[3:]
        slopes = np.linalg.lstsq(past.assign(constant=1), frame[child][3:])[0][:-1]
        found = {(name, child, lag) for (name, lag), slope in zip(candidates, slopes, strict=True) if abs(slope) > 0.07}
        assert found == {edge for edge in edges if edge[1] == child}


@pytest.mark.parametrize(("shape", "correlated"), [("linear", True), ("even", False), ("spread", False)])
def test_a_query_has_the_dependence_that_is_asked_for(shape, correlated):
    def p_values(dependence):
        world = Simulation(
            simulate="query", given=3, link="linear", shape=shape, dependence=dependence, rows=3000
        ).draw()
        assert (("X", "Y") in world.arrows) == bool(dependence)
        z = world.frame[["Z1", "Z2", "Z3"]].assign(constant=1).to_numpy()
        x, y = (world.frame[end] - z @ np.linalg.lstsq(z, world.frame[end])[0] for end in "XY")
        return [stats.pearsonr(*sides).pvalue < 1e-4 for sides in ((x, y), (abs(x), y), (x, abs(y)), (abs(x), abs(y)))]

    assert not any(p_values(0))
    assert any(found := p_values(0.4))
    assert found[0] == correlated


@mostly(0.9)
def test_hiding_takes_common_causes_first_and_keeps_the_rest_of_the_world():
    whole, world = (Simulation(simulate="linear", degree=3, hidden=count).draw() for count in (0, 2))
    assert world.frame.equals(whole.frame.drop(columns=list(world.hidden)))
    assert [sum(cause == name for cause, _ in world.arrows) > 1 for name in world.hidden] == [True, True]
    with pytest.raises(driftgraph.SpecError, match="fewer than two"):
        Simulation(simulate="linear", hidden=7).draw()


def test_a_spec_with_every_option_of_the_first_release_draws_the_same_world():
    saved = {
        "simulate": "linear", "rows": 50, "seed": 0, "missing": 0.0, "variables": 8, "degree": 2.0, "change": "smooth",
        "changing": 0.4, "domains": 10, "mechanism": "additive", "memory": 0.0, "levels": 3, "weak": 0.0,
        "weak_scale": 0.1, "cancelling": 0, "cancellation": 0.95,
    }  # fmt: skip
    for design in ("paper", "linear"):
        assert Simulation(**saved | {"simulate": design}) == Simulation(simulate=design, rows=50)


def pair(rng, rows, slope=0, label="B"):
    a = rng.normal(size=rows)
    return World(pd.DataFrame({"A": a, label: slope * a + rng.normal(size=rows)}), arrows=[("A", label)] * bool(slope))


def test_a_function_is_a_simulator_whose_parameters_are_options():
    jsonschema = pytest.importorskip("jsonschema")
    with registered(pair, kind="simulator"):
        data = {"simulate": "pair", "slope": 0.8, "missing": 0.1}
        assert len(driftgraph.discover(data, test="fisher-z").edges) == 1
        jsonschema.validate({"data": data}, schema := json_schema())
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"data": data | {"simulate": "paper"}}, schema)
        with pytest.raises(driftgraph.SpecError, match=r"'slop'.*Did you mean 'slope'"):
            driftgraph.discover({"simulate": "pair", "slop": 1})
    with pytest.raises(driftgraph.PluginError, match=r"takes \(x, y, z\)"):
        driftgraph.register(lambda rng, rows: None, "forgetful")


@pytest.mark.parametrize(
    ("world", "message"),
    [
        (lambda frame: frame, "not a World"),
        (lambda frame: World(frame, "time"), "any context among them"),
        (lambda frame: World(frame, arrows=["AB", "BA"]), "a cycle through 'A', 'B'"),
        (lambda frame: World(frame, arrows=["AC"]), "'C', which is neither"),
        (lambda frame: World(frame, hidden=["A"]), "both as a column"),
        (lambda frame: World(frame, lagged=[("A", "B", 1)]), "no context"),
        (lambda frame: World(frame, "A", forces={"B": [1]}), "one value for each row"),
        (lambda frame: 1 / 0, "failed: ZeroDivisionError"),
    ],
)
def test_a_faulty_world_names_its_simulator(world, message):
    with (
        registered(lambda rng, rows: world(pair(rng, rows).frame), name="mine", kind="simulator"),
        pytest.raises(driftgraph.PluginError, match=f"simulator 'mine' .*{message}"),
    ):
        Simulation(simulate="mine").draw()
