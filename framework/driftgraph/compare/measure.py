"""One run of a comparison, inside a worker: warm up, run against the clock, score."""

from __future__ import annotations

import ctypes
import gc
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.compare import metrics
from driftgraph.compare.cases import Case, simulated_case
from driftgraph.engine import Findings, execute
from driftgraph.engine.executor.worker import restart_clock
from driftgraph.engine.store.provenance import installed_code
from driftgraph.errors import PluginError
from driftgraph.simulate import Simulation
from driftgraph.spec import Spec, parse

WARM_UP_ROWS, WARM_UP_VARIABLES = 200, 4
REPEAT_SECONDS = 60  # in a longer run, an import hardly shows
IMPORT_SECONDS = 15  # what a warm-up may take beyond the time limit


@dataclass(frozen=True)
class Job:
    spec: dict[str, Any]  # resolved; its `data` is a simulation, or None
    series: tuple[str, str]  # the names of its data set and variant, for which a worker warms up once
    case: str | None  # which of the bench's cases, where it is no simulation
    marginal_change_points: bool = False
    code: Mapping[str, str] | None = None  # on a cluster: what `installed_code` must give there too


@dataclass(frozen=True)
class Bench:
    """What a worker keeps between runs."""

    cases: Mapping[str, Case]
    warm: set[tuple[str, str]] = field(default_factory=set)


def measure(bench: Bench, job: Job) -> dict[str, float]:
    restart_clock(np.inf)  # drawing and scoring are not the variant's work
    gc.collect()
    spec = parse(Spec, job.spec)
    case = simulated_case(spec.data.draw(), spec) if isinstance(spec.data, Simulation) else bench.cases[str(job.case)]
    spec = _with_oracle(spec.model_copy(update={"data": None}), case)
    if job.series not in bench.warm:
        if job.code is not None and job.code != installed_code(spec):
            raise PluginError("This worker's driftgraph or plugins differ from the client's. Install the same there.")
        restart_clock(IMPORT_SECONDS)
        _warm_up(spec, case)
        bench.warm.add(job.series)
        gc.collect()
        gc.freeze()  # or each run would pay for scanning the modules that other variants imported

    modules = len(sys.modules)
    findings, costs = _timed(spec, case)
    if len(sys.modules) > modules and costs["seconds"] < REPEAT_SECONDS:  # it met an import that the warm-up missed
        gc.collect()
        findings, costs = _timed(spec, case)
    return {name: float(value) for name, value in _scores(findings, spec, case, job)} | costs


def _timed(spec: Spec, case: Case) -> tuple[Findings, dict[str, float]]:
    """From the frame in memory to the findings."""
    resident = _reset_peak_memory()
    restart_clock()
    began = perf_counter()
    findings = execute(spec, case.frame)
    costs = {"seconds": perf_counter() - began}
    restart_clock(np.inf)
    if resident is not None:
        peak = _memory("VmHWM")
        costs |= {"peak_mib": max(peak - resident, 0), "process_mib": peak}
    return findings, costs


def _scores(findings: Findings, spec: Spec, case: Case, job: Job) -> metrics.Scores:
    if case.arrows is not None:
        yield from metrics.graph_scores(findings, case.arrows)
    if case.changing is not None and findings.changes_examined:
        yield "changing_f1", metrics.f1(set(findings.changing), case.changing)
    yield from metrics.estimate_scores(findings, case)
    if not (case.forces and findings.context and case.context == tuple(case.frame.columns[-1:])):
        return  # true forces are over the simulation's own context, its last column
    has_forces = findings.forces_estimated
    if has_forces:
        yield "force_correlation", metrics.force_correlation(findings, case)
    if findings.context.kind == "time" and (has_forces or job.marginal_change_points):
        points: dict[str, Any] = {name: force.change_points for name, force in findings.driving_forces.items()}
        yield from metrics.change_point_scores(_marginal(case) if job.marginal_change_points else points, case)


def _marginal(case: Case) -> dict[str, Any]:
    """The paper's baseline, which is told which variables change."""
    from driftgraph.numerics.bayesian_change_points import bayesian_change_points

    series = {name: case.frame[name].dropna() for name in case.forces}
    return {name: values.index[bayesian_change_points(values.to_numpy())].tolist() for name, values in series.items()}


def _with_oracle(spec: Spec, case: Case) -> Spec:
    """An oracle that was given no graph gets the true one."""
    test = spec.test
    if not (test and test.plugin.capabilities.oracle and (test.model_extra or {}).get("arrows") == []):
        return spec
    arrows = [*(case.arrows or ()), *((context, name) for context in case.context[:1] for name in case.changing or ())]
    return spec.model_copy(update={"test": parse(type(test), test.model_dump() | {"arrows": sorted(arrows)})})


def _warm_up(spec: Spec, case: Case) -> None:
    """Run on a corner of the table, so that imports and first calls stay out of the time."""
    oracle = spec.test and spec.test.plugin.capabilities.oracle  # its graph names every column
    # Linked and changing variables first: only they reach the code for arrows and forces.
    linked = sorted(case.arrows or (), key=lambda arrow: (-len(set(arrow) & (case.changing or set())), arrow))
    variables = [name for name in case.frame if name not in (*case.context, *spec.ignore)]
    variables = list(dict.fromkeys([*(name for arrow in linked for name in arrow), *variables]))
    columns = [*variables[: None if oracle else WARM_UP_VARIABLES], *case.context]
    corner: pd.DataFrame = case.frame[columns].iloc[:: max(len(case.frame) // WARM_UP_ROWS, 1)]
    types = {name: kind for name, kind in spec.types.items() if name in columns}
    fields = spec.model_dump(exclude={"ignore", "knowledge"}) | {"types": types}
    with suppress(Exception):  # the corner may be unfit where the table is not, and the run itself will tell
        execute(parse(Spec, fields), corner)


def _reset_peak_memory() -> float | None:
    """The MiB in use now, from which Linux counts the peak anew. None on other systems, which cannot."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # memory that an earlier run freed must not hide this one's (glibc only)
            ctypes.CDLL(None).malloc_trim(0)
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
            return _memory("VmRSS")
    return None


def _memory(name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
