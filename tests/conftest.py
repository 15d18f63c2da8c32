import itertools
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from driftgraph.numerics.runtime import one_blas_thread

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


def pytest_addoption(parser):
    parser.addoption("--shift-seeds", type=int, default=0, help="draw other tables, to show that no test is lucky")


def pytest_configure(config):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    if not (shift := config.getoption("--shift-seeds")):
        return
    default_rng = np.random.default_rng

    def shifted(seed=None):
        caller = Path(sys._getframe(1).f_code.co_filename)
        draws_a_table = caller.is_relative_to(Path(__file__).parent) or caller.name == "simulation.py"
        return default_rng([shift, *np.atleast_1d(seed)] if draws_a_table and seed is not None else seed)

    np.random.default_rng = shifted
