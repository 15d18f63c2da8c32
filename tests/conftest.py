import gc
import itertools
import signal
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from draws import Redrawing, redrawn
from driftgraph.numerics.runtime import one_blas_thread

LONGEST_FIRST = [
    "test_conformance",
    "test_browser",
    "test_docs",
    "test_authoring",
    "test_browser_knowledge",
    "test_interrupts",
    "test_runs",
    "test_running",
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    """Stages that a test calls directly run as they do in the product. Spare threads would spin on the other cores."""
    with one_blas_thread():
        yield


@pytest.fixture
def slow_down(monkeypatch):
    """Once called, every piece of work seems to the executor to take a minute, and so to be worth sharing out."""
    clock = itertools.count(step=60.0).__next__
    return lambda: monkeypatch.setattr("driftgraph.engine.executor.executor.perf_counter", clock)


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left alone with one at the end."""
    places = {name: place for place, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def pytest_collection_finish():
    gc.freeze()  # all that was imported stays, and need not be searched for cycles again and again


def pytest_addoption(parser):
    parser.addoption("--shift-seeds", type=int, default=0, help="draw other tables, to show that no test is lucky")


def pytest_configure(config):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    config.option.loadscopereorder = False  # or xdist would start with the files that have the most tests
    config.addinivalue_line("markers", "unshifted: compares with another process or a stored result")
    if shift := config.getoption("--shift-seeds"):
        np.random.default_rng = Redrawing(shift)


@pytest.fixture(autouse=True)
def _unshifted(request):
    """A shift reaches neither other processes nor what is stored."""
    with redrawn(shift=0) if request.node.get_closest_marker("unshifted") else nullcontext():
        yield
