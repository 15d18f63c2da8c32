"""`new-plugin`, `check-plugin`, and the tutorial that leads through them."""

import os
import re
import runpy
import shlex
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import driftgraph
from driftgraph.cli import app
from driftgraph.plugin import KINDS, registry
from driftgraph.testing import check_plugin, scaffold

MANUAL = Path(__file__).parents[2] / "docs" / "plugins.md"
TUTORIAL = MANUAL.with_name("tutorial.md")


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, words, catch_exceptions=False)


def test_the_tutorial_leads_to_a_figure_and_a_table_with_the_new_plugins(tmp_path):
    """Its own blocks, outside the checkout. pip works offline, and installs into a folder that only they see."""
    site, work = tmp_path / "site", tmp_path / "work"
    site.mkdir()
    work.mkdir()
    (site / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(site)!r})")  # for the editable install
    environment = os.environ | {
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        "PYTHONPATH": str(site),
        "PIP_TARGET": str(site),
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one as "build isolation: 0"
    }

    def run(line):
        words = [sys.executable, "-m"] * line.startswith("pip ") + shlex.split(line)
        done = subprocess.run(words, cwd=work, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    printed = ""
    for name, language, block in re.findall(r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        if language == "toml":
            (work / name).write_text(block)
        elif language == "sh":
            printed += "".join(map(run, block.splitlines()))
    assert len(re.findall(r"(\d+) of \1 checks passed", printed)) == 3
    rates = (
        pd.read_csv(work / "study" / "summary.csv").set_index(["metric", "variant", "data.rows"])["mean"].sort_index()
    )
    assert rates["level", "my-test", 200] < 0.15 < 0.7 < rates["power", "my-test", 200]
    assert rates["level", "fisher-z", 200] > 0.9
    assert (work / "study" / "figures" / "level-and-power-my-world.pdf").read_bytes().startswith(b"%PDF")
    runs = pd.read_csv(work / "comparison" / "runs.csv")
    assert set(runs["status"]) == {"ok"}
    false_edges = runs.query("dataset == 'my-world'").groupby("spec.test")["my-metric"].mean()
    assert false_edges["my-test"] < 0.5 < false_edges["fisher-z"]
    assert all(words in (work / "table.tex").read_text() for words in ("False edges", "my-world", "my-test"))
    assert "1 passed" in run(f"{shlex.quote(sys.executable)} -m pytest my-test -k symmetry")


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind not in ("test", "simulator", "metric")]
)  # the tutorial has those
def test_each_kind_of_new_plugin_conforms_and_runs(command, kind):
    assert "pip install -e ./my_own-2" in command("new-plugin", "my_own-2", "--kind", kind).stdout
    project = tomllib.loads(Path("my_own-2/pyproject.toml").read_text())["project"]
    assert not any("driftgraph" in requirement for requirement in project["dependencies"])
    module, name = project["entry-points"]["driftgraph"]["my_own-2"].split(":")
    plugin = driftgraph.register(runpy.run_path(f"my_own-2/src/{module}.py")[name])
    try:
        assert [str(outcome) for outcome in check_plugin("my_own-2") if not outcome.passed] == []
        fields = tomllib.loads(Path("my_own-2/README.md").read_text().split("```toml")[1].split("```")[0])
        found = driftgraph.discover({"simulate": "linear" if kind == "score" else "paper"}, **fields).to_dict()
        assert found["edges"] if kind == "score" else "V2" in found["driving_forces"]
        assert "my_own-2" in str(found["spec"][plugin.kind])
    finally:
        registry().remove(kind, "my_own-2")


@pytest.mark.parametrize(
    "name", ["", ".", "../up", "a/b", "My Test", "1st", "a--b", "a-", 'a"b', "温度", "a\n", "a" * 41]
)
def test_an_odd_name_is_refused(command, name):
    with pytest.raises(driftgraph.SpecError, match="cannot name a plugin"):
        command("new-plugin", name)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["new-plugin", "kci"], "is taken"),
        (["new-plugin", "plugins"], "is taken"),
        (["new-plugin", "mine", "--kind", "graph-backend"], "Did you mean 'graph_backend'"),
        (["check-plugin", "mine"], "No plugin called 'mine' is installed"),
        (["check-plugin", "kci", "--options", "width=2"], "must be JSON"),
        (["check-plugin", "kci", "--options", "[2]"], "dictionary"),
    ],
)
def test_a_wrong_command_is_explained(command, words, message):
    with pytest.raises(driftgraph.SpecError, match=message):
        command(*words)


def test_an_existing_folder_is_left_alone(command):
    command("new-plugin", "mine")
    Path("mine/README.md").write_text("my work")
    with pytest.raises(driftgraph.OutputError, match="exists already"):
        command("new-plugin", "mine")
    assert Path("mine/README.md").read_text() == "my work"


def test_a_failed_write_leaves_nothing(command, monkeypatch):
    def full_disk(path, text):
        raise driftgraph.OutputError("No space left")

    monkeypatch.setattr(scaffold, "write_file", full_disk)
    with pytest.raises(driftgraph.OutputError, match="No space"):
        command("new-plugin", "mine")
    assert not list(Path().iterdir())


def test_a_name_that_two_kinds_share_means_both(command):
    printed = command("check-plugin", "window", "--only", "options").stdout.splitlines()
    assert printed[::2] == ["The embedding 'window'", "The orientation 'window'", "2 of 2 checks passed."]


def test_the_manual_s_command_with_every_option_passes(command):
    line = re.search(r"driftgraph (check-plugin window .*)", MANUAL.read_text())[1]
    assert command(*shlex.split(line)).stdout.endswith("3 of 3 checks passed.\n")


def test_a_failed_check_exits_with_1(command):
    driftgraph.register(lambda x, y, z: 0.0, "hasty")
    try:
        done = command("check-plugin", "hasty", "--only", "*-marginal")
    finally:
        registry().remove("test", "hasty")
    assert done.exit_code == 1
    assert re.search(r"FAIL  level-marginal +rejects 100% \(96% to 100%\) of 100.*\n  pass  power", done.stdout)
