import json
from pathlib import Path

import jsonschema
import pytest
import tomli_w
import yaml
from hypothesis import given
from hypothesis import strategies as st

import driftgraph
from core_samples import chain
from driftgraph import SpecError
from driftgraph.spec import Spec, json_schema, parse, read_document, read_spec
from driftgraph.spec.comparison import read_comparison

EXAMPLES = sorted(
    p for p in (Path(__file__).parents[2] / "specs").glob("*.*") if not p.name.startswith(("compare", "study"))
)
names = st.text(st.characters(categories=("L", "N", "P", "S", "Zs")), min_size=1, max_size=6)
specs = st.fixed_dictionaries(
    {},
    optional={
        "data": st.sampled_from([{"builtin": "nile"}, {"simulate": "random", "variables": 5}]),
        "context": names,
        "alpha": st.floats(1e-9, 0.5),
        "test": st.sampled_from(["fisher-z", {"name": "kci", "most_rows": 500}]),
        "orientation": st.lists(st.sampled_from(["meek", {"name": "evidence", "margin": 2.5}])),
        "lags": st.sampled_from(["auto", 0, 3]),
        "types": st.dictionaries(names, st.just("categorical"), max_size=2),
        "knowledge": st.fixed_dictionaries(
            {"forbidden": st.lists(st.lists(names, min_size=2, max_size=2), max_size=2)}
        ),
    },
)


@given(specs, st.sampled_from([("toml", tomli_w.dumps), ("yaml", yaml.safe_dump), ("json", json.dumps)]))
def test_a_spec_survives_a_round_trip_and_fits_the_schema(tmp_path, fields, form):
    spec, path = parse(Spec, fields), tmp_path / f"spec.{form[0]}"
    path.write_text(form[1](spec.model_dump(mode="json", exclude_none=True)), encoding="utf-8")
    assert read_spec(path) == spec == parse(Spec, spec.to_dict())
    jsonschema.validate(fields, SCHEMA)


SCHEMA = json_schema()


def test_the_schema_knows_each_plugins_options():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"test": {"name": "kci", "width": 2}}, SCHEMA)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_example_specs_run(path):
    jsonschema.validate(read_document(path), SCHEMA)
    result = driftgraph.run(path, workers=1)
    assert result.findings.edges or result.changing


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"alpah": 0.1}, "alpah: unknown field. Did you mean 'alpha'?"),
        ({"alpha": 5}, "alpha: input should be less than 1, not 5."),
        ({"test": "fisherz"}, "test: there is no test called 'fisherz'. Did you mean 'fisher-z'?"),
        ({"test": {"name": "kci", "most_row": 9}}, "test: most_row: unknown field. Did you mean 'most_rows'?"),
        ({"orientation": ["meek", "colider"]}, "orientation[1]: there is no orientation called 'colider'."),
        ({"knowledge": {"forbiden": []}}, "knowledge.forbiden: unknown field. Did you mean 'forbidden'?"),
        ({"types": {"A": "categorial"}}, "types.A: 'categorial' is not valid. Did you mean 'categorical'?"),
        ({"context": "Time"}, "context: there is no column 'Time'. Did you mean 'time'?"),
        ({"lags": 2}, "lags: these need a time as the context"),
    ],
)
def test_an_error_names_the_field_and_the_nearest_valid_name(fields, message):
    with pytest.raises(SpecError) as caught:
        driftgraph.discover(chain(rows=50), **fields)
    assert message in str(caught.value)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{k + 1}: &a{k + 1} [{', '.join([f'*a{k}'] * 9)}]\n" for k in range(9))
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{k + 1}: &a{k + 1} {{<<: [*a{k}, *a{k}]}}\n" for k in range(60))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("bomb.yaml", BOMB, "expands"),
        ("merges.yaml", MERGES, "expands"),
        ("loop.yaml", "context: &a [*a]", "nests"),
        ("deep.yaml", "context: " + "[" * 3000 + "]" * 3000, "nested too deeply"),
        ("deep.json", "[" * 100_000, "nested too deeply"),
        ("code.yaml", "seed: !!python/object/apply:os.getpid []", "constructor"),
        ("torn.toml", 'data = "a', "Cannot read"),
        ("list.yaml", "- 1", "table of fields"),
        ("spec.ini", "", "ends in"),
    ],
    ids=lambda value: value[:11],
)
def test_a_hostile_or_broken_file_gets_a_plain_error(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(SpecError, match=message):
        read_spec(tmp_path / name)


def test_a_spec_file_cannot_send_data_to_a_cluster(tmp_path):
    (tmp_path / "spec.toml").write_text('cluster = "tcp://127.0.0.1:1"')
    for read in (read_spec, read_comparison):
        with pytest.raises(SpecError, match="cluster"):
            read(tmp_path / "spec.toml")
