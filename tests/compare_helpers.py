"""What the tests of comparisons share."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

import driftgraph
from driftgraph.api.comparison import ComparisonResult
from driftgraph.compare.attempts import tidy
from driftgraph.compare.plan import make_plan
from driftgraph.compare.scoring import checked_value
from driftgraph.compare.summary import summarise
from driftgraph.plugin import registry
from driftgraph.spec.comparison import read_comparison

LINEAR = {"simulate": "linear", "variables": 4, "rows": 500}
COSTS = ["seconds", "peak_mib", "process_mib"]


def small(**fields):
    """A comparison that takes no time."""
    return {"seeds": 2, "workers": 1, "datasets": [{"data": LINEAR}], "variants": [{"test": "fisher-z"}]} | fields


def scores_of(findings, truth, *names):
    """By name, the values of these metrics where they apply."""
    values = {name: checked_value(registry().entry("metric", name).plugin(), findings, truth) for name in names}
    return {name: value for name, value in values.items() if value is not None}


@contextmanager
def registered(*plugins, **members):
    before = set(registry().entries())
    try:
        for plugin in plugins:
            driftgraph.register(plugin, **members)
        yield
    finally:
        for entry in set(registry().entries()) - before:
            registry().remove(entry.plugin.kind, entry.plugin.name)


@contextmanager
def installed(folder, source, *classes):
    """Plugins from a package in this folder, as this process and those that it starts would find them."""
    module = f"lab_{classes[0].lower()}"
    (info := folder / f"{module}-1.dist-info").mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[driftgraph]\n" + "".join(f"{c} = {module}:{c}\n" for c in classes))
    (folder / f"{module}.py").write_text(source)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        patch.setattr(registry(), "_entries", registry.__wrapped__()._entries)
        yield
    del sys.modules[module]


@contextmanager
def started(*arguments, **options):
    """A Python process of the test's own, which ends with the block."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], text=True, **options)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def have_ended(processes):
    def has_ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))


def invented(scores, seeds=10, variants=("a", "b", "c"), rows=(50, 100), **fields):
    """A real plan's result, with the scores that `scores(variant, rows, seed)` gives. None is a run that failed."""
    named = [{"name": name, "algorithm": "pc"} for name in variants]
    datasets = [{"data": LINEAR, "grid": {"rows": list(rows)}}]
    plan = make_plan(read_comparison(small(seeds=seeds, datasets=datasets, variants=named, **fields)))
    outcomes = []
    for run in plan.runs:
        own = scores(run.variant.name, run.dataset.axes["rows"], run.seed)
        outcome = {"status": "timeout", "message": "Too slow."} if own is None else {"status": "ok", "seconds": 1} | own
        outcomes.append((run.dataset, run.variant, run.seed, outcome))
    runs = tidy(outcomes, plan.outline.measures)
    return ComparisonResult(plan.outline, runs, summarise(runs, plan.outline))
