import numpy as np
import pytest

import driftgraph
from driftgraph.errors import SpecError
from driftgraph.spec import Spec, parse, read_spec
from driftgraph.spec.loading import fields_from_settings

WORDS = [
    "NO",
    "on",
    "010",
    "077",
    "12:30",
    "1.10",
    "0.5",
    "1e3",
    "1_000",
    "0x1F",
    "7",
    "true",
    "True",
    "2020-01-31",
    "=",
]


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return read_spec(tmp_path / name)


def test_yaml_names_stay_as_typed(tmp_path):
    spec = read(tmp_path, "run.yaml", f"ignore: [{', '.join(WORDS)}]\ntypes: {{NO: categorical, 010: discrete}}")
    assert (list(spec.ignore), list(spec.types)) == (WORDS, ["NO", "010"])


def test_yaml_numbers_still_fill_numeric_fields(tmp_path):
    text = "alpha: 1e-3\nseed: 010\nlags: 3\nstability: {share: .50}\ntest: ~\nread: {missing: -200}"
    fields = {"alpha": 0.001, "seed": 10, "lags": 3, "stability": {"share": 0.5}}
    assert read(tmp_path, "run.yaml", text) == parse(Spec, fields | {"read": {"missing": ["-200"]}})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.yaml", "seed: 1\nlags: 0\nseed: 2"),
        ("run.yaml", "types: {seed: discrete, 'seed': continuous}"),
        ("run.json", '{"seed": 1, "seed": 2}'),
    ],
)
def test_a_repeated_key_is_refused(tmp_path, name, text):
    with pytest.raises(SpecError, match="'seed' is given more than once"):
        read(tmp_path, name, text)


def test_a_tetrad_file_is_knowledge(tmp_path):
    lines = [
        "/knowledge",
        "addtemporal",
        "",
        "2* C D",
        "1-  A",
        "3 E A:1",
        "4",
        "forbiddirect",
        "C:2 E",
        "requiredirect",
        "A C",
    ]
    (path := tmp_path / "prior.txt").write_text("\n".join(lines))
    known = read(tmp_path, "run.toml", 'knowledge = "prior.txt"').knowledge
    assert (known.tiers, known.required) == ((("A[t-0]",), ("C[t-0]", "D[t-0]"), ("E[t-0]",)), (("A", "C"),))
    marked = {("C[t-0]", "D"), ("D[t-0]", "C"), ("A[t-0]", "E")}
    assert set(known.forbidden) == {("C[t-2]", "E"), *marked, *(("A[t-1]", effect) for effect in "ACD")}
    assert parse(Spec, {"knowledge": path}).knowledge == known
    for text, message in [("\n".join([*lines, "A C D"]), "line 12"), ("A,B", "not a Tetrad knowledge file")]:
        path.write_text(text)
        with pytest.raises(SpecError, match=message):
            parse(Spec, {"knowledge": path})


@pytest.mark.parametrize("ban", ["addtemporal\n1 A:1 B:1\n2* A B", "addtemporal\n1 B\n2 A", "forbiddirect\nA B"])
def test_in_a_tetrad_file_a_column_does_not_cover_its_lags(tmp_path, ban):
    (path := tmp_path / "prior.txt").write_text(f"/knowledge\n{ban}")
    a, noise = np.random.default_rng(0).normal(size=(2, 300))
    table = {"t": np.arange(300), "A": a, "B": a + np.roll(a, 1) + 0.5 * noise}
    edges = driftgraph.discover(table, context="t", knowledge=path, lags=1).edges
    assert edges.query("source == 'A' and target == 'B'").lag.tolist() == [1]


@pytest.mark.parametrize("table", ['{ name = "vcsgs", most_minutes = 20 }', "{name: vcsgs, most_minutes: 20}"])
def test_a_table_on_the_command_line_may_be_toml_or_yaml(table):
    assert fields_from_settings([f"algorithm={table}"]) == {"algorithm": {"name": "vcsgs", "most_minutes": 20}}
