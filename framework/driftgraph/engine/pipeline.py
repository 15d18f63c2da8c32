"""The engine: spec -> table -> study -> discovery -> findings. Every door leads here."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from math import isnan
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from driftgraph.data import Table
from driftgraph.engine.executor import Executor
from driftgraph.engine.knowledge import denied_requirements
from driftgraph.engine.naming import by_name
from driftgraph.engine.prepare import build_study, create, load_table
from driftgraph.engine.store.checkpoint import keeping_tests
from driftgraph.engine.store.provenance import plugins_of
from driftgraph.engine.validation import check_discovery
from driftgraph.errors import listing
from driftgraph.findings import Findings
from driftgraph.mechanisms.discovered import Discovered
from driftgraph.numerics.runtime import one_blas_thread, patient_garbage_collector
from driftgraph.plugin import Algorithm, Answers, CITest, Discovery, Pattern, Progress, Queries, Study, blamed_on
from driftgraph.plugin.contracts.questions import Questions
from driftgraph.plugin.levels import reachable_level, refuse_undeclared_floor
from driftgraph.spec import Spec
from driftgraph.stages import with_forces
from driftgraph.stages.questions import check_questions, with_answers


class Run(NamedTuple):
    findings: Findings
    discovered: Discovered  # the table and its graph, for later questions


def execute(spec: Spec, data: Any = None) -> Findings:
    """Load and search, in this process. `data` replaces the spec's own source."""
    return answer(*load_table(spec, data)).findings


def search(table: Table, spec: Spec) -> Findings:
    """The graph alone, without the spec's questions, which some of a table's rows may not be able to answer."""
    return answer(table, spec.model_copy(update=dict(Questions()))).findings


@patient_garbage_collector()
def answer(
    table: Table,
    spec: Spec,
    progress: Progress | None = None,
    executor: Executor | None = None,
    checkpoint: Path | None = None,
) -> Run:
    """Run a spec that `load_table` resolved: the search, and then its questions.

    The executor spreads the tests. If the run is interrupted, those finished are kept in the `checkpoint` folder.
    """
    assert spec.algorithm
    began, algorithm = perf_counter(), create(spec.algorithm)
    check_questions(table, spec)
    with one_blas_thread():
        study = build_study(table, spec, progress or Progress(), partial(_spread, executor or Executor(workers=1)))
        study = replace(study, alpha=reachable_level(study.tester.test, study.alpha, study.alpha_is_given))
        with keeping_tests(study.tester, spec, checkpoint):
            with blamed_on(algorithm):
                discovery = algorithm.run(study)
            check_discovery(algorithm, study, discovery)
            refuse_undeclared_floor(study.tester, discovery.pattern.skeleton.alpha or study.alpha)
            if algorithm.wants_forces:
                discovery = with_forces(study, discovery)
            examined = algorithm.reports_changes and table.context is not None
            discovery = replace(discovery, findings={"changes_examined": examined, **discovery.findings})
            denied = denied_requirements(study, discovery.pattern) if spec.test else ()
            discovery = with_answers(study, discovery.with_findings(*denied))
    findings = _findings(algorithm, study, spec, discovery, {"search": perf_counter() - began})
    return Run(findings, Discovered(study, discovery))


def _findings(
    algorithm: Algorithm, study: Study, spec: Spec, discovery: Discovery, timings: dict[str, float]
) -> Findings:
    table, tester, alpha = study.table, study.tester, discovery.pattern.skeleton.alpha or study.alpha
    counts = {"tests": tester.computed, "untestable": tester.untestable, "largest_set": tester.largest_set}
    document = {
        **by_name(study, discovery),
        "warnings": [*table.warnings, *discovery.warnings, *_untested(study, discovery.pattern)],
        "search": spec.test and {"alpha": alpha, "variant": discovery.variant, **counts},
        "spec": spec.to_dict(),
        "data_hash": table.fingerprint,
        "versions": versions(spec),
        "timings": timings,
        **discovery.findings,
    }
    with blamed_on(algorithm):
        extras = json.loads(to_json(discovery.extras, inf_nan_mode="null", fallback=_as_plain_data))
        return Findings.model_validate(document | {"extras": {algorithm.name: extras} if extras else {}})


def _as_plain_data(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"its extras hold {value!r:.60}, which JSON cannot")
    return value.tolist()


def versions(spec: Spec) -> dict[str, str]:
    """Of the numerical libraries, and of every package whose plugin the spec names."""
    return _library_versions() | {entry.package: entry.version for entry in plugins_of(spec) if entry.version}


@cache
def _library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("driftgraph", "numpy", "scipy")}


def _spread(executor: Executor, test: CITest, pieces: list[Queries]) -> Iterable[Answers]:
    return (executor.map_in_threads if test.threads else executor.map)(_answer, pieces, shared=test)


def _answer(test: CITest, piece: Queries) -> Answers:
    return test.test_batch(piece)


def _untested(study: Study, pattern: Pattern) -> list[str]:
    pairs = [pair for pair, witness in pattern.skeleton.witnesses.items() if isnan(witness.p_value)]
    edges = [" - ".join(study.table.names((a, b))) for a, b in pairs if b in pattern.graph.neighbours[a]]
    return [f"No test could be run on {listing(edges)}, so these edges stand without evidence."] if edges else []
