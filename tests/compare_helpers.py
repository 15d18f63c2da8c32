"""What the tests of comparisons share."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

import driftgraph
from driftgraph.compare.scoring import checked_value
from driftgraph.plugin import registry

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
