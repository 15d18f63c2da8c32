"""The checks of an algorithm, run through the engine as users run it."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import Any

from driftgraph.api.registration import register
from driftgraph.api.running import discover
from driftgraph.engine import Findings
from driftgraph.plugin import registry
from driftgraph.testing.invariances import Readings, invariance_checks
from driftgraph.testing.samples import ARROWS, Sample, network, networks
from driftgraph.testing.studies import oracle
from driftgraph.testing.subject import Check, Subject, require

ROWS = 1000
TRIALS = 5
SKELETON = {frozenset(arrow) for arrow in ARROWS}


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    yield "output", output
    yield "oracle", with_oracle
    yield "knowledge", knowledge
    yield from invariance_checks(subject, probe)
    yield "recovery", recovery


def probe(subject: Subject, sample: Sample, seed: int) -> Readings:
    found = _run(subject, sample, seed=seed, forces={"components": 0})
    edges = {f"the edge {a} to {b}": 1.0 for a, b in _marks(sample, found)}
    return edges | {f"the change of {sample.role(name)}": 1.0 for name in found.changing}


def output(subject: Subject) -> None:
    for sample in networks(subject):
        found = _run(subject, sample)
        order: TopologicalSorter[str] = TopologicalSorter()
        for edge in found.edges:
            if edge.directed:
                order.add(edge.target, edge.source)
        order.prepare()  # raises where there is a cycle
        saved = found.model_dump_json()
        require(Findings.model_validate_json(saved).model_dump_json() == saved, "its result does not survive JSON")


def with_oracle(subject: Subject) -> str | None:
    sample = _plain(subject, "oracle")
    found = _run(subject, sample, test=oracle(sample))
    if not (found.search and found.search.tests):
        return "it does not use the study's test"
    marks = _marks(sample, found)
    require(set(map(frozenset, marks)) == SKELETON, f"with exact tests it finds {sorted(marks)}, not {ARROWS}")
    require(marks.issuperset(ARROWS), f"with exact tests it reverses {sorted(set(ARROWS) - marks)}")
    return None


def knowledge(subject: Subject) -> None:
    """It contradicts the data, and must win."""
    sample = _plain(subject, "knowledge")
    known = {"required": [["a", "d"]], "forbidden": [["b", "c"], ["c", "b"], ["a", "c"]]}
    marks = _marks(sample, _run(subject, sample, knowledge=known))
    require(("a", "d") in marks and ("d", "a") not in marks, "the required arrow a -> d is missing")
    require(marks.isdisjoint(map(tuple, known["forbidden"])), f"{sorted(marks)} has a forbidden arrow")


def recovery(subject: Subject) -> str:
    samples = [_plain(subject, f"recovery {trial}") for trial in range(TRIALS)]
    skeletons = [set(map(frozenset, _marks(sample, _run(subject, sample)))) for sample in samples]
    f1 = sum(2 * len(found & SKELETON) / (len(found) + len(SKELETON)) for found in skeletons) / TRIALS
    require(f1 >= 0.8, measured := f"its skeleton F1 is {f1:.2f} on {TRIALS} easy tables")
    return measured


def _plain(subject: Subject, purpose: str) -> Sample:
    return network(subject.rng(purpose), subject.able.columns[:1], None, subject.rows(ROWS))


def _run(subject: Subject, sample: Sample, **fields: Any) -> Findings:
    """A spec names its plugins, so the class, which may be in no package, goes by a name of its own meanwhile."""
    name = f"{subject.plugin.name} (under check)"
    register(subject.plugin, name)
    try:
        algorithm = {"name": name, **subject.options.model_dump(mode="json")}
        return discover(sample.frame(), algorithm=algorithm, lags=0, **sample.fields(), **fields).findings
    finally:
        registry().remove("algorithm", name)


def _marks(sample: Sample, found: Findings) -> set[tuple[str, str]]:
    """The directions that the edges leave open, by role: one for an arrow, and both for a line."""
    ends = [(sample.role(edge.source), sample.role(edge.target), edge.directed) for edge in found.edges]
    return {(a, b) for a, b, _ in ends} | {(b, a) for a, b, directed in ends if not directed}
