"""Real processes, killed midway: the comparison's own, and a worker of a Dask cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pandas as pd
import psutil
import pytest

import driftgraph
from compare_helpers import COSTS, have_ended, installed, small, started, wait_until
from driftgraph.api.comparing import run_comparison
from driftgraph.compare.measure import Bench
from driftgraph.compare.trials import ask, plan_study
from driftgraph.engine.executor import Executor
from driftgraph.errors import DriftgraphError, OutputError
from driftgraph.spec.study import read_study

# From the third seed on, a run notes its process and waits for as long as the gate is there.
GATED = """
import os, pathlib, time
from driftgraph_plugins.ci_tests.fisher_z import FisherZ

class Gated(FisherZ):
    name = "gated"

    def __init__(self, table, options=None, seed=0):
        super().__init__(table, options, seed)
        gate = pathlib.Path({gate!r})
        while seed >= 2 and gate.exists():
            gate.with_name(f"waiting-{{os.getpid()}}").touch()
            time.sleep(0.05)
"""
COMMAND = "import driftgraph.cli; driftgraph.cli.main()"
SPEC = small(seeds=6, variants=[{"test": "gated"}])


@pytest.fixture(scope="module")
def expected():
    """The same runs, undisturbed."""
    return run_comparison(SPEC | {"variants": [{"name": "gated", "test": "fisher-z"}]}).runs.drop(columns=COSTS)


@pytest.fixture
def gated(tmp_path):
    (tmp_path / "gate").touch()
    with installed(tmp_path / "site", GATED.format(gate=str(tmp_path / "gate")), "Gated"):
        yield


def waiting(folder):
    return [psutil.Process(int(path.name.split("-")[1])) for path in folder.glob("waiting-*")]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_comparison_leaves_no_process_and_goes_on(tmp_path, gated, expected, blow):
    (tmp_path / "c.json").write_text(json.dumps(SPEC))
    out = tmp_path / "out"
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{COMMAND}"
    with started("-c", script, "compare", tmp_path / "c.json", "--out", out, stderr=subprocess.PIPE) as command:
        wait_until(lambda: waiting(tmp_path) and len(list(out.glob("store/*.json"))) == 4)  # two runs, with graphs
        with pytest.raises(OutputError, match="Another comparison is running"):
            run_comparison(SPEC, out)
        children = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(blow)
        wait_until(lambda: have_ended(children))  # although the gate never opened
        if blow == signal.SIGINT:
            assert command.wait() == 130
            assert command.stderr.read().startswith("Stopped. Finished runs are kept")
            return
    (tmp_path / "gate").unlink()
    resumed = run_comparison(SPEC, out, workers=2)
    assert resumed.reused == 2
    pd.testing.assert_frame_equal(resumed.runs.drop(columns=COSTS), expected)


@pytest.mark.unshifted
def test_a_cluster_gives_the_same_runs_although_a_worker_is_killed(tmp_path, gated, expected, slow_down):
    pytest.importorskip("distributed")
    file, quiet = tmp_path / "scheduler.json", {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    with ThreadPoolExecutor(1) as thread, ExitStack() as stack:
        stack.enter_context(started("-m", "dask", "scheduler", "--port", 0, *common, **quiet))
        # The second is a daemon under a nanny, as by default. The first has none, which would restart it.
        doomed, survivor = (
            stack.enter_context(started("-m", "dask", "worker", "--nthreads", 1, nanny, *common, **quiet))
            for nanny in ("--no-nanny", "--nanny")
        )
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        comparison = thread.submit(run_comparison, SPEC, cluster=address)
        wait_until(lambda: comparison.done() or len(waiting(tmp_path)) == 2)
        busy, orphans = waiting(tmp_path), psutil.Process(doomed.pid).children()
        assert len(set(busy) & set(orphans)) == 1
        doomed.kill()
        wait_until(lambda: have_ended(orphans))
        (tmp_path / "gate").unlink()
        pd.testing.assert_frame_equal(comparison.result(90).runs.drop(columns=COSTS), expected)
        wait_until(lambda: have_ended(busy))  # nothing of ours stays on the cluster
        study = {"tests": "fisher-z", "trials": 5, "datasets": [{"data": {"simulate": "query"}}]}
        remote = driftgraph.study_tests(study, cluster=address).runs["p_value"]
        assert list(remote) == pytest.approx(
            [t["p_value"] for t in ask(Bench({}), plan_study(read_study(study)).batches[0][3])["trials"]]
        )
        slow_down()
        table = {"simulate": "random", "variables": 24, "rows": 6000}
        here, there = (
            driftgraph.discover(table, **place).to_dict() for place in ({"workers": 1}, {"cluster": address})
        )
        assert there | {"timings": {}} == here | {"timings": {}}

        with Executor(cluster=address) as executor:
            values = list(executor.map(lambda shared, item: (shared + item, os.getpid()), range(9), shared=100))
        assert [(value, pid == os.getpid()) for value, pid in values] == [(100 + i, i == 0) for i in range(9)]
        survivor.terminate()
        survivor.wait()


def test_a_scheduler_that_does_not_answer_is_named():
    pytest.importorskip("distributed")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(DriftgraphError, match=f"no scheduler with a worker answers at {address}"):
            driftgraph.run_comparison(small(), cluster=address)
