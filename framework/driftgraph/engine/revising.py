"""A finished run and further knowledge -> a new run, in which no test is repeated."""

from __future__ import annotations

from dataclasses import replace
from time import perf_counter
from typing import Any

from driftgraph.data.names import column_and_lag
from driftgraph.engine.denials import unaided_on_record, with_denials
from driftgraph.engine.knowledge import check_knowledge_names, check_required, knowledge_of, with_required_lags
from driftgraph.engine.narrowing import narrowed
from driftgraph.engine.pipeline import Run, conclude
from driftgraph.engine.prepare import create
from driftgraph.engine.remarking import FROM_THE_SEARCH, remarked, without_stale
from driftgraph.engine.restoring import pattern_of, restored, unoriented
from driftgraph.engine.validation import check_discovery
from driftgraph.errors import SpecError, listing
from driftgraph.findings import Findings
from driftgraph.findings.knowledge import NamedKnowledge
from driftgraph.frozen import Frozen
from driftgraph.graph import MixedGraph, unordered
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Discovery, Pattern, Progress, Skeleton, Study, Tester, blamed_on
from driftgraph.plugin.stopwatch import Stopwatch
from driftgraph.search import mark_triples, orient
from driftgraph.spec import KnowledgeSpec, Spec, parse

DROPPED = "Dropped, since they were fitted before the knowledge was added"
# These come from resampling, or from an algorithm's own steps.
NOT_ALWAYS_REFITTED = ("stability", "estimates", "driving_forces")


class _Field(Frozen):
    """So that a fault is named as it would be in a spec."""

    knowledge: KnowledgeSpec


def combined(findings: Findings, further: Any) -> KnowledgeSpec:
    """The result's knowledge and this, which is anything that the field `knowledge` takes."""
    earlier, added = _parsed(findings.spec.get("knowledge") or {}), _parsed(further)
    variables = [variable.name for variable in findings.variables]
    context = findings.context.columns if findings.context else []
    set_aside = {name for name in added.names if any(repr(name) in warning for warning in findings.warnings)}
    left_out = findings.target.left_out if findings.target else []
    check_knowledge_names(
        added, [*variables, *left_out, *context, *findings.spec.get("ignore", ()), *earlier.names, *set_aside]
    )
    known = _parsed(earlier.joined(added, variables))
    knowledge = NamedKnowledge(findings, dict(known))
    for cause, effect in added.required:
        if unsearched := {column_and_lag(cause, left_out)[0], effect}.intersection(left_out):
            raise SpecError(
                f"knowledge.required: the screen left {listing(sorted(unsearched))} out. Put this arrow in the spec, "
                "and run it again."
            )
        if effect not in variables or (cause not in knowledge.nodes and cause not in context):
            raise SpecError(f"knowledge.required: {cause!r} -> {effect!r} is no arrow between variables of the result.")
    check_required(knowledge.numbered, list(knowledge.nodes))
    return known


def _parsed(known: Any) -> KnowledgeSpec:
    return parse(_Field, {"knowledge": known}).knowledge


@one_blas_thread()
def revised(run: Run, known: KnowledgeSpec) -> Run:
    """The run's adjacencies are oriented again, and the later stages fitted to the new arrows."""
    began, before = perf_counter(), run.findings
    assert isinstance(run.study.settings, Spec)
    spec = run.study.settings.model_copy(update={"knowledge": known})
    study, pattern = _with_knowledge(run, spec)
    is_calibrated = any(edge.hidden is not None for edge in before.edges) and bool(study.strategies)
    if study.tester.computed and not is_calibrated:
        # Such an algorithm has its own rules for arrows. Its tests are answered from the store.
        assert spec.algorithm
        algorithm = create(spec.algorithm)
        with blamed_on(algorithm):
            discovery = algorithm.run(study)
        check_discovery(algorithm, study, discovery)
    else:
        if is_calibrated:
            pattern = orient(study, _obeying(study, pattern))
        else:
            pattern = pattern_of(remarked(before, known.model_dump(mode="json")), study.table)
        kept = {key: getattr(before, key) for key in FROM_THE_SEARCH}
        warnings = tuple(warning for warning in before.warnings if warning not in study.table.warnings)
        discovery = Discovery(pattern, warnings, findings=kept)
    run = conclude(study, discovery, spec)
    dropped = [key for key in NOT_ALWAYS_REFITTED if getattr(before, key) and key not in run.findings.model_fields_set]
    notes = [f"{DROPPED}: {listing(dropped)}. Run the spec again to have them."] if dropped else []
    timings = before.timings | {"knowledge": perf_counter() - began}
    unchanged = {key: getattr(run.findings, key) or getattr(before, key) for key in ("extras", "weights", "cycles")}
    findings = run.findings.model_copy(update=unchanged | {"search": before.search, "timings": timings})
    return run._replace(findings=_compared(before, findings, known, notes))


def revised_without_rows(before: Findings, known: KnowledgeSpec, why: str) -> Findings:
    findings, dropped = without_stale(before, remarked(before, known.model_dump(mode="json")))
    notes = [f"The knowledge was applied to the saved marks alone, and no other edge was weighed again. {why}"]
    if dropped:
        notes.append(f"{DROPPED}, wholly or in part: {listing(dropped, 20)}. Run the spec again to have them.")
    return _compared(before, findings, known, notes)


def _compared(before: Findings, after: Findings, known: KnowledgeSpec, notes: list[str]) -> Findings:
    after = after.model_copy(update={"warnings": [*after.warnings, *notes]})
    return narrowed(with_denials(after, unaided_on_record(before, known.required)))


def _with_knowledge(run: Run, spec: Spec) -> tuple[Study, Pattern]:
    """The run's own tester is left as it is: its workers and its progress bar have gone."""
    study, old = run.study, run.study.tester
    table = with_required_lags(study.table, spec.knowledge)
    if len(table.nodes) > len(study.table.nodes):  # which numbers the nodes anew
        study, discovery = restored(run.findings, table, spec)
        return study, discovery.pattern
    tester = Tester(old.test)
    if old.computed:
        tester.resume(*old.store.arrays(), [old.computed, old.untestable, old.largest_set])
    knowledge = knowledge_of(spec.knowledge, study.table)
    study = replace(study, tester=tester, knowledge=knowledge, settings=spec)
    return replace(study, progress=Progress(), stopwatch=Stopwatch()), run.discovery.pattern


def _obeying(study: Study, pattern: Pattern) -> Skeleton:
    """The adjacencies, with those that the knowledge requires and without those that it rules out."""
    skeleton, knowledge, variables = unoriented(study.table, pattern), study.knowledge, study.table.variables
    if not skeleton.triples:  # as in a saved result
        skeleton = mark_triples(replace(study, alpha=skeleton.alpha or study.alpha), skeleton)
    graph = skeleton.graph
    arrows = {arrow for arrow in graph.arrows if knowledge.allows(*arrow)}
    arrows |= {arrow for arrow in knowledge.required if arrow[0] not in variables}
    lines = graph.lines - knowledge.excluded()
    lines |= {unordered(*arrow) for arrow in knowledge.required if arrow[0] in variables}
    return replace(skeleton, graph=MixedGraph(graph.size, frozenset(arrows), lines))
