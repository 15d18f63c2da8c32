"""The engine: spec -> table -> study -> discovery -> findings. Every door leads here."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from driftgraph.data import Table
from driftgraph.engine.denials import unaided_by_search, with_denials
from driftgraph.engine.executor import Executor
from driftgraph.engine.naming import by_name
from driftgraph.engine.narrowing import narrowed
from driftgraph.engine.prepare import build_study, create, load_table
from driftgraph.engine.store.checkpoint import keeping_tests
from driftgraph.engine.store.provenance import plugins_of
from driftgraph.engine.usual import usual_graph
from driftgraph.engine.validation import check_discovery
from driftgraph.errors import listing
from driftgraph.findings import Findings
from driftgraph.numerics.runtime import one_blas_thread, patient_garbage_collector
from driftgraph.plugin import Algorithm, Answers, CITest, Discovery, Pattern, Progress, Queries, Study, blamed_on
from driftgraph.plugin.contracts.questions import Questions
from driftgraph.plugin.levels import refuse_undeclared_floor
from driftgraph.plugin.stopwatch import Stopwatch
from driftgraph.spec import Spec
from driftgraph.stages import with_changes, with_effects, with_forces
from driftgraph.stages.changes import with_change_tests
from driftgraph.stages.fitted_graph import FittedGraph
from driftgraph.stages.questions import check_questions, with_total_effects
from driftgraph.stages.root_causes.rows import split_rows
from driftgraph.stages.root_causes.stage import with_root_causes
from driftgraph.stages.root_causes.usual import UsualGraph
from driftgraph.stages.target.stage import with_target


class Run(NamedTuple):
    findings: Findings
    discovered: FittedGraph  # the table and its graph, for later questions
    study: Study
    discovery: Discovery  # as the algorithm returned it
    usual: UsualGraph | None = None  # where not all the rows are usual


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
    stopwatch: Stopwatch | None = None,
) -> Run:
    """Run a spec that `load_table` resolved: the search, and then its questions.

    The executor spreads the tests. If the run is interrupted, those finished are kept in the `checkpoint` folder.
    """
    assert spec.algorithm
    algorithm = create(spec.algorithm)
    split_rows(table, spec.incident, spec.baseline)  # refuses a bad date before any search
    check_questions(table, spec)
    dispatch = partial(_spread, executor or Executor(workers=1))
    with one_blas_thread():
        study = build_study(table, spec, progress or Progress(), dispatch, stopwatch)
        with keeping_tests(study.tester, spec, checkpoint):
            with study.stopwatch.stage("search"), blamed_on(algorithm):
                discovery = algorithm.run(study)
            check_discovery(algorithm, study, discovery)
            refuse_undeclared_floor(study.tester, discovery.pattern.skeleton.alpha or study.alpha)
            unaided = unaided_by_search(study, discovery.pattern)
            run = conclude(study, discovery, spec)
    return run._replace(findings=narrowed(with_denials(run.findings, unaided)))


def conclude(study: Study, found: Discovery, spec: Spec) -> Run:
    """Take an algorithm's graph through the later stages that it has not run itself, to the findings."""
    assert spec.algorithm
    study.models.make_room()
    algorithm, done = create(spec.algorithm), found.findings
    examined = algorithm.reports_changes and study.table.context is not None
    deciders = dict.fromkeys(study.table.names(study.table.variables), algorithm.name) if examined else {}
    discovery = replace(found, findings={"changes_examined": examined, "changes_decided_by": deciders, **done})
    wants_effects = algorithm.wants_effects or bool(spec.effects) or spec.target is not None
    usual = None
    if spec.incident is not None or spec.baseline is not None:
        with study.stopwatch.stage("root causes"):
            usual = usual_graph(study, spec)
    stages = (
        ("changes", with_change_tests, algorithm.wants_change_test),
        ("forces", with_forces, algorithm.wants_forces and "driving_forces" not in done),
        ("changes", with_changes, algorithm.wants_changes and "changes" not in done),
        ("effects", with_effects, wants_effects and "effect_curves" not in done),
        ("effects", with_total_effects, bool(spec.effects)),
        ("root causes", partial(with_root_causes, graph=usual), spec.incident is not None),
        ("drivers", with_target, study.table.focus is not None),
    )
    for name, stage, is_due in stages:
        if is_due:
            with study.stopwatch.stage(name):
                discovery = stage(study, discovery)
    return Run(_findings(algorithm, study, spec, discovery), FittedGraph(study, discovery), study, found, usual)


def _findings(algorithm: Algorithm, study: Study, spec: Spec, discovery: Discovery) -> Findings:
    table, tester, alpha = study.table, study.tester, discovery.pattern.skeleton.alpha or study.alpha
    counts = {"tests": tester.computed, "untestable": tester.untestable, "largest_set": tester.largest_set}
    document = {
        **by_name(study, discovery),
        "warnings": [*table.warnings, *discovery.warnings, *_untested(study, discovery.pattern)],
        "search": spec.test and {"alpha": alpha, "variant": discovery.variant, **counts},
        "spec": spec.to_dict(),
        "data_hash": table.data_hash,
        "versions": versions(spec),
        "timings": dict(study.stopwatch.seconds),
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
