"""However a run is stopped, what it leaves is whole."""

import io
import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import driftgraph
from driftgraph import cli
from driftgraph.engine.executor.worker import SharedWork, Task, Worker
from driftgraph.engine.store.files import write_files
from driftgraph_plugins.ci_tests.kci.low_rank import KCI

NAMES = ("edges.csv", "spec.toml", "result.json")
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=1), columns=["a", "\u03b2", "c"])


def save(folder, text, overwrite=True):
    write_files(folder, dict.fromkeys(NAMES, text), overwrite)


def shown(folder):
    return {(folder / name).read_text() if (folder / name).exists() else None for name in NAMES}


@pytest.mark.parametrize("old", ["old", None])
def test_a_save_that_is_killed_at_any_rename_leaves_the_old_or_the_new(tmp_path, monkeypatch, old):
    folder, replace, moments = tmp_path / "out", Path.replace, []
    if old:
        save(folder, old)

    def photographed(source, target):
        moments.append(shutil.copytree(folder, tmp_path / str(len(moments)), symlinks=True))
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", photographed)
        save(folder, "new")
    assert {frozenset(shown(moment)) for moment in moments} == {frozenset([old]), frozenset(["new"])}
    for moment in moments:
        save(moment, "again", overwrite=shown(moment) != {None})
        assert shown(moment) == {"again"}
        assert {path.name for path in moment.iterdir() if not path.is_symlink()} - {".lock"} == set(NAMES)


def test_ctrl_c_lets_a_save_finish_on_a_disk_without_links(tmp_path, monkeypatch):
    replace, blows = Path.replace, [signal.SIGINT]
    save(tmp_path, "old")

    def refuse(*_):
        raise PermissionError

    def interrupted(source, target):
        replace(source, target)
        if blows:
            time.sleep(0.05)
            os.kill(os.getpid(), blows.pop())

    monkeypatch.setattr(Path, "symlink_to", refuse)
    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save(tmp_path, "new")
    assert shown(tmp_path) == {"new"}


@pytest.mark.parametrize("old", ["old", None])
@pytest.mark.parametrize("lasting", [False, True])
def test_without_links_a_failed_save_never_leaves_a_mix(tmp_path, monkeypatch, old, lasting):
    replace, renames = Path.replace, len(NAMES) * (2 if old else 1)

    def refuse(*_):
        raise PermissionError

    def failing(source, target):
        assert len(shown(folder) - {None}) < 2  # as a kill would leave it
        calls.append(source)
        return refuse() if len(calls) == fault or (lasting and len(calls) > fault) else replace(source, target)

    monkeypatch.setattr(Path, "symlink_to", refuse)
    for fault in range(1, renames + 1):
        folder, calls = tmp_path / str(fault), []
        if old:
            save(folder, old)
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            with pytest.raises(driftgraph.OutputError):
                save(folder, "new")
        if lasting and old:  # the next save puts the old files back before it looks
            assert "new" not in shown(folder)
            with pytest.raises(driftgraph.OutputError, match="already holds"):
                save(folder, "again", overwrite=False)
        assert shown(folder) == {old}


def test_sigterm_keeps_the_finished_tests(tmp_path, monkeypatch):
    answer, asked = KCI.test_batch, []
    whole = driftgraph.discover(FRAME).findings.search.tests

    def counted(self, queries):
        asked.append(0 if len(asked) == 1 else len(queries))
        if not asked[-1]:
            assert callable(signal.getsignal(signal.SIGTERM))
            signal.raise_signal(signal.SIGTERM)
        return answer(self, queries)

    monkeypatch.setattr(KCI, "test_batch", counted)
    with pytest.raises(SystemExit, match="143"):
        driftgraph.discover(FRAME, out=tmp_path)
    driftgraph.discover(FRAME, out=tmp_path)
    assert sum(asked) == whole
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_worker_ends_when_its_supervisor_s_pipes_close():
    worker = Worker()
    with ThreadPoolExecutor(1) as thread:  # starting a worker blocks Ctrl-C in that thread
        thread.submit(worker.attempt, Task(lambda *_: None, None, None), SharedWork.of(None), lambda: False).result()
        process, *_, lifeline = worker.stop.peek()[2]
        lifeline.close()
        process.join(10)
    assert process.exitcode == 1
    worker.stop()


def test_a_greek_name_is_escaped_in_cp1252(tmp_path, monkeypatch):
    FRAME.to_csv(tmp_path / "table.csv", index=False)
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    monkeypatch.setattr(sys, "argv", ["driftgraph", "discover", str(tmp_path / "table.csv"), "--out", str(tmp_path)])
    monkeypatch.setattr(cli, "gc", type("Untouched", (), {"set_threshold": int, "freeze": int}))
    with pytest.raises(SystemExit, match="0"):
        cli.main()
    assert rb"\u03b2" in output.buffer.getvalue()
