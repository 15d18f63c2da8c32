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

from driftgraph.compare.cases import simulated_case
from driftgraph.compare.scoring import kept_part, score
from driftgraph.engine import Findings, execute, load_table
from driftgraph.engine.executor.worker import restart_clock
from driftgraph.engine.pipeline import answer
from driftgraph.engine.store.provenance import installed_code
from driftgraph.errors import PluginError
from driftgraph.findings import DrivingForce
from driftgraph.plugin import Entry, Truth, registry
from driftgraph.plugin.stopwatch import Stopwatch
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
    known_interventions: bool = False
    code: Mapping[str, str] | None = None  # on a cluster: what `installed_code` must give there too
    other_plugins: tuple[tuple[str, str], ...] = ()  # the kinds and names of those that `code` covers beside the spec's
    metrics: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # by key
    kept: dict[str, Any] | None = None  # of an earlier run, which then is only scored


@dataclass(frozen=True)
class Bench:
    """What a worker keeps between runs."""

    cases: Mapping[str, Truth]
    warm: set[tuple[str, str]] = field(default_factory=set)


def measure(bench: Bench, job: Job) -> dict[str, Any]:
    """The scores and, unless the job came with what was kept of an earlier run, the costs and what to keep."""
    restart_clock(np.inf)  # drawing and scoring are not the variant's work
    spec = parse(Spec, job.spec)
    case = simulated_case(spec.data.draw(), spec) if isinstance(spec.data, Simulation) else bench.cases[str(job.case)]
    if job.series not in bench.warm:
        require_same_code(job.code, spec, *(registry().entry(*plugin) for plugin in job.other_plugins))
    if job.kept:
        return score(job.kept, case, job.metrics)
    gc.collect()
    told = {"interventions": dict(case.interventions)} if job.known_interventions and case.interventions else {}
    spec = _with_oracle(spec.model_copy(update={"data": None, "context": case.context, **told}), case)
    if job.series not in bench.warm:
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
    kept = kept_part(_with_marginal_change_points(findings, case) if job.marginal_change_points else findings)
    return {"kept": kept, **score(kept, case, job.metrics), **costs}


def require_same_code(code: Mapping[str, str] | None, spec: Spec, *others: Entry) -> None:
    if code is not None and code != installed_code(spec, *others):
        raise PluginError("This worker's driftgraph or plugins differ from the client's. Install the same there.")


def _timed(spec: Spec, case: Truth) -> tuple[Findings, dict[str, Any]]:
    """From the frame in memory to the findings."""
    resident = _reset_peak_memory()
    restart_clock()
    began = perf_counter()
    stopwatch = Stopwatch()
    findings = answer(*load_table(spec, case.frame, stopwatch), stopwatch=stopwatch).findings
    costs: dict[str, Any] = {"seconds": perf_counter() - began, "stages": findings.timings}
    restart_clock(np.inf)
    if resident is not None:
        peak = _memory("VmHWM")
        costs |= {"peak_mib": max(peak - resident, 0), "process_mib": peak}
    return findings, costs


def _with_marginal_change_points(findings: Findings, case: Truth) -> Findings:
    """The paper's baseline, which is told which variables change."""
    from driftgraph.numerics.bayesian_change_points import bayesian_change_points

    forces = dict(findings.driving_forces)
    blank = DrivingForce(parents=[], context=[], components=[], eigenvalues=[], explained=[], change_points=[])
    for name in case.forces if findings.context and findings.context.kind == "time" else ():
        series = case.frame.set_index(case.context[0])[name].dropna().sort_index()
        points = series.index[bayesian_change_points(series.to_numpy())].tolist()
        forces[name] = forces.get(name, blank).model_copy(update={"change_points": points})
    return findings.model_copy(update={"driving_forces": forces})


def _with_oracle(spec: Spec, case: Truth) -> Spec:
    """An oracle that was given no graph gets the true one."""
    test = spec.test
    if not (test and test.plugin.capabilities.oracle and (test.model_extra or {}).get("arrows") == []):
        return spec
    arrows = [*(case.dag or ()), *((context, name) for context in case.context[:1] for name in case.changing or ())]
    hidden = sorted(case.hidden.intersection(end for arrow in arrows for end in arrow))
    graph = {"arrows": sorted(arrows)} | ({"hidden": hidden} if hidden else {})
    return spec.model_copy(update={"test": parse(type(test), test.model_dump() | graph)})


def _warm_up(spec: Spec, case: Truth) -> None:
    """Run on a corner of the table, so that imports and first calls stay out of the time."""
    oracle = spec.test and spec.test.plugin.capabilities.oracle  # its graph names every column
    # Linked and changing variables first: only they reach the code for arrows and forces.
    linked = sorted(case.arrows, key=lambda arrow: (-len(set(arrow) & (case.changing or set())), arrow))
    variables = list(dict.fromkeys([*(name for arrow in linked for name in arrow), *case.variables]))
    columns = [*variables[: None if oracle else WARM_UP_VARIABLES], *case.context]
    corner: pd.DataFrame = case.frame[columns].iloc[:: max(len(case.frame) // WARM_UP_ROWS, 1)]
    types = {name: kind for name, kind in spec.types.items() if name in columns}
    fields = spec.model_dump(exclude={"columns", "ignore", "knowledge", "interventions"}) | {"types": types}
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
