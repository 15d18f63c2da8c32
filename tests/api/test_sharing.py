"""A saved result can be passed on without the user's folders, and its spec still reruns."""

import json
import shutil

import pytest

import driftgraph
from core_samples import chain


@pytest.fixture
def data(tmp_path, monkeypatch):
    (home := tmp_path / "private-home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    chain(rows=60).to_csv(home / "staff.csv", index=False)
    return home / "staff.csv"


def check(folder, data_hash):
    assert not any("private-home" in path.read_text() for path in folder.iterdir())
    assert driftgraph.load(folder).findings.spec["data"] == "staff.csv"
    assert driftgraph.run(folder / "spec.toml").findings.data_hash == data_hash


def test_wherever_it_is_saved_or_saved_again(data, tmp_path):
    result = driftgraph.discover(data, context="time", out=data.parent / "results" / "first")
    check(data.parent / "results" / "first", result.findings.data_hash)
    driftgraph.load(data.parent / "results" / "first").save(tmp_path / "elsewhere")
    check(tmp_path / "elsewhere", result.findings.data_hash)
    moved = shutil.move(data.parent, tmp_path / "moved")
    check(moved / "results" / "first", result.findings.data_hash)


def test_an_earlier_result_loses_its_folders_when_it_is_saved_again(data, tmp_path):
    document = driftgraph.discover(data, context="time").to_dict()
    document["spec"]["data"] = str(data)
    (tmp_path / "old.json").write_text(json.dumps(document))
    driftgraph.load(tmp_path / "old.json").save(tmp_path / "new")
    check(tmp_path / "new", document["data_hash"])
