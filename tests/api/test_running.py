"""The three doors to the engine, and what they leave on disk."""

import errno
import itertools
import json
import os
import pty
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from threadpoolctl import ThreadpoolController

import driftgraph
from core_samples import chain, world
from draws import mostly
from driftgraph.api.result import RESULT_FILES
from driftgraph.engine.executor import executor
from driftgraph.plugin.progress import LoggedProgress
from driftgraph.simulate import Simulation
from driftgraph_plugins.ci_tests.fisher_z import FisherZ
from driftgraph_plugins.ci_tests.kci.low_rank import KCI

COMMAND = [sys.executable, "-m", "driftgraph"]
FIXTURES = Path(__file__).parents[1] / "formats"


def cli(*arguments, cwd=None):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, check=False)


def found(document):
    return {key: value for key, value in document.items() if key != "timings"}


@pytest.fixture
def csv(tmp_path):
    chain(1, rows=300).to_csv(tmp_path / "chain.csv", index=False)
    return tmp_path / "chain.csv"


def test_the_api_the_cli_and_the_saved_spec_give_one_result(csv, tmp_path):
    ran = cli("discover", csv.name, "--context", "time", "--set", "forces.components=1", cwd=tmp_path)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert "A -> B" in ran.stdout
    folder = tmp_path / "results" / "chain"
    assert {path.name for path in folder.iterdir() if not path.name.startswith(".")} == set(RESULT_FILES)
    saved = json.loads((folder / "result.json").read_text())
    assert saved == driftgraph.load(folder).to_dict()
    assert found(saved) == found(driftgraph.discover(csv, context="time", forces={"components": 1}).to_dict())
    assert found(saved) == found(driftgraph.run(folder / "spec.toml").to_dict())
    assert "is valid" in cli("validate", folder / "spec.toml").stdout


def test_the_demo_shows_progress_on_a_terminal_and_never_overwrites(tmp_path):
    (tmp_path / "results" / "demo").mkdir(parents=True)
    (tmp_path / "results" / "demo" / "report.html").write_text("earlier")
    ours, theirs = pty.openpty()
    demo = subprocess.Popen([*COMMAND, "demo"], cwd=tmp_path, stderr=theirs, stdout=subprocess.DEVNULL)
    os.close(theirs)
    assert os.read(ours, 4096)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: all(iter(lambda: os.read(ours, 4096), b"")))
        assert demo.wait() == 0
    assert (tmp_path / "results" / "demo" / "report.html").read_text() == "earlier"
    assert driftgraph.load(tmp_path / "results" / "demo-2").findings.rows == 202


@mostly(0.85)
def test_a_spec_runs_on_a_table_whose_context_is_an_array(tmp_path):
    (spec := tmp_path / "spec.toml").write_text("lags = 0")
    frame = chain()
    assert driftgraph.run(spec, frame.drop(columns="time"), context=frame["time"].to_numpy()).changing == ["B"]
    with pytest.raises(driftgraph.SpecError, match="path of a spec file"):
        driftgraph.run({"lags": 0}, frame)


def test_a_users_error_is_one_line_and_status_2(csv):
    ran = cli("discover", csv, "--context", "tim", cwd=csv.parent)
    assert (ran.returncode, ran.stderr) == (2, "Error: context: there is no column 'tim'. Did you mean 'time'?\n")
    assert not (csv.parent / "results").exists()


def test_help_imports_no_numerics():
    probe = "import sys, driftgraph.cli; print(sorted({'numpy', 'pandas', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"


def test_plugins_and_schema_list_the_built_ins():
    assert "minimax-l1" in cli("plugins").stdout
    assert "minimax-l1" in json.loads(cli("schema").stdout)["$defs"]["CITestChoice"]["anyOf"][0]["enum"]


def test_a_full_disk_leaves_the_earlier_result_whole(csv, tmp_path, monkeypatch):
    out = tmp_path / "out"
    driftgraph.discover(csv, context="time", out=out)
    before, calls = {path: path.read_bytes() for path in out.iterdir()}, []

    def fill(_):
        calls.append(1)
        if len(calls) > 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill)
    with pytest.raises(driftgraph.OutputError, match="No space left"):
        driftgraph.discover(csv, context="time", alpha=0.3, out=out, overwrite=True)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_an_unusable_folder_is_refused_before_any_work(csv):
    with pytest.raises(driftgraph.OutputError, match="Cannot write"):
        driftgraph.discover("no such file.csv", out=csv / "inside a file")


def test_of_two_saves_into_one_folder_exactly_one_wins(csv, tmp_path):
    results = [driftgraph.discover(csv, context="time", seed=seed) for seed in (1, 2)]
    with ThreadPoolExecutor() as pool:
        errors = [job.exception() for job in [pool.submit(result.save, tmp_path / "out") for result in results]]
    assert sorted(type(error).__name__ for error in errors) == ["NoneType", "OutputError"]
    winner = errors.index(None) + 1
    assert driftgraph.load(tmp_path / "out").findings.spec["seed"] == winner
    assert f"seed = {winner}" in (tmp_path / "out" / "spec.toml").read_text()


def test_an_interrupted_run_goes_on_from_its_finished_tests(tmp_path, monkeypatch):
    frame, asked, answer = world().frame, [], KCI.test_batch
    whole = driftgraph.discover(frame, context="time")

    def counted(self, queries):
        if len(asked) == 4:
            asked.append(0)
            raise KeyboardInterrupt
        asked.append(len(queries))
        return answer(self, queries)

    monkeypatch.setattr(KCI, "test_batch", counted)
    with pytest.raises(KeyboardInterrupt):
        driftgraph.discover(frame, context="time", out=tmp_path)
    resumed = driftgraph.discover(frame, context="time", out=tmp_path)
    assert sum(asked) == whole.findings.search.tests
    assert found(resumed.to_dict()) == found(whole.to_dict())
    assert not list(tmp_path.glob("unfinished*"))


def test_spreading_the_tests_over_processes_changes_nothing(monkeypatch):
    frame, spread = world(simulate="random", variables=50, rows=2000).frame, []
    alone = driftgraph.discover(frame, context="time", workers=1)
    monkeypatch.setattr(executor.Executor, "_pays", lambda *_: spread.append(1) or True)
    assert found(driftgraph.discover(frame, context="time", workers=2).to_dict()) == found(alone.to_dict())
    assert spread


def test_spreading_the_tests_over_threads_changes_nothing(monkeypatch):
    frame, threads, answer = world(rows=6000).frame, set(), KCI.test_batch
    alone = driftgraph.discover(frame, context="time", workers=1)
    monkeypatch.setattr(KCI, "test_batch", lambda *call: threads.add(threading.get_ident()) or answer(*call))
    assert found(driftgraph.discover(frame, context="time", workers=2).to_dict()) == found(alone.to_dict())
    assert len(threads) > 1


def test_a_run_takes_one_blas_thread_and_gives_the_others_back(monkeypatch):
    blas, during, answer = ThreadpoolController().select(user_api="blas"), set(), FisherZ.test_batch

    def threads():
        return {pool["num_threads"] for pool in blas.info()}

    monkeypatch.setattr(FisherZ, "test_batch", lambda *call: during.update(threads()) or answer(*call))
    with blas.limit(limits=2):
        before = threads()
        driftgraph.discover(chain(1, rows=300), test="fisher-z")
        assert during == {1}
        assert threads() == before


def test_a_long_run_logs_its_stage_a_total_and_an_estimate(monkeypatch, caplog):
    monkeypatch.setattr(FisherZ, "piece_size", 2)
    frame = world(simulate="linear", variables=12).frame
    driftgraph.discover(frame, test="fisher-z", progress=LoggedProgress(itertools.count(step=1e-6).__next__))
    assert not caplog.records
    driftgraph.discover(frame, test="fisher-z", progress=LoggedProgress(itertools.count(step=1.0).__next__))
    assert all(re.fullmatch(r".+: \d+ of \d+ done, about \d+ s left\.", each) for each in caplog.messages)
    assert any(re.match(r"Testing all pairs: \d+ of 66 done", each) for each in caplog.messages)
    assert 2 < len(caplog.records) < 12


def test_no_estimate_rests_on_one_quick_first_step(caplog):
    progress = LoggedProgress(iter([0, 0, 20, 20.001, 22]).__next__)
    progress.start("Fitting", 100)
    progress.advance()
    progress.advance()
    assert caplog.messages == ["Fitting: 2 of 100 done, about 98 s left."]


def only_keys_of(old, new):
    if isinstance(old, list) and len(old) == len(new):
        return list(map(only_keys_of, old, new))
    return {key: only_keys_of(old[key], new[key]) for key in old} if isinstance(old, dict) else new


def columns_of(findings):
    """With a target, the search decides which columns are its `variables`."""
    if findings.target is None:
        return findings.variables
    searched = (findings.surroundings or findings).variables
    return sorted([*(variable.name for variable in searched), *findings.target.left_out])


@pytest.mark.parametrize(
    "folder", sorted(FIXTURES.glob("[0-9]*/*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
@pytest.mark.unshifted
def test_what_a_release_saved_still_opens_whole(folder, tmp_path):
    stored, result = json.loads((folder / "result.json").read_text()), driftgraph.load(folder)
    assert only_keys_of(stored, result.to_dict()) == stored | {"format_version": 3}
    assert [edge.marks for edge in result.findings.edges] == [
        e.get("marks", "-->" if e["directed"] else "---") for e in stored["edges"]
    ]
    result.save(tmp_path)
    assert columns_of(driftgraph.run(folder / "spec.toml").findings) == columns_of(result.findings)


@pytest.mark.unshifted
def test_a_model_that_a_release_saved_still_checks_new_rows():
    result = driftgraph.load(FIXTURES / "3" / "series")
    rows = Simulation(simulate="series", variables=3, rows=300).draw().frame.tail(60)
    rows = rows.assign(time=rows.time + 300)
    assert result.check(rows).rows.alarm.mean() < 0.5
    assert result.check(rows.assign(V2=rows.V2 + 20 * (rows.time > 570))).alarms.variable.iloc[-1] == "V2"
