"""The checks of an algorithm, run through the engine as users run it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from driftgraph.api.running import discover
from driftgraph.engine import Findings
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
    edges = {f"the edge {a} to {b}": 1.0 for a, b in _ends(sample, found)}
    heads = {f"the head at {b} from {a}": 1.0 for a, b in _heads(sample, found)}
    return edges | heads | {f"the change of {sample.role(name)}": 1.0 for name in found.changing}


def output(subject: Subject) -> None:
    """The engine itself refuses a cycle, and an edge into the context."""
    for sample in networks(subject):
        saved = _run(subject, sample).model_dump_json()
        require(Findings.model_validate_json(saved).model_dump_json() == saved, "its result does not survive JSON")


def with_oracle(subject: Subject) -> str | None:
    sample = _plain(subject, "oracle")
    found = _run(subject, sample, test=oracle(sample))
    if not (found.search and found.search.tests):
        return "it does not use the study's test"
    pairs = set(map(frozenset, _ends(sample, found)))
    require(pairs == SKELETON, f"with exact tests it joins {sorted(map(sorted, pairs))}, not {ARROWS}")
    wrong = sorted(arrow[::-1] for arrow in _heads(sample, found) - set(ARROWS))
    require(not wrong, f"with exact tests it has a head at the cause of {wrong}")
    return None


def knowledge(subject: Subject) -> None:
    """It contradicts the data, and must win."""
    sample = _plain(subject, "knowledge")
    known = {"required": [["a", "d"]], "forbidden": [["b", "c"], ["c", "b"], ["a", "c"]]}
    ends = _ends(sample, _run(subject, sample, knowledge=known))
    require(ends.get(("a", "d")) == "->", "the required arrow a -> d is missing")
    require(("b", "c") not in ends, "b and c are joined, though both directions are forbidden")
    require(ends.get(("c", "a"), ">")[-1] == ">", "a -> c is forbidden, but their edge has no head at a")


def recovery(subject: Subject) -> str:
    """It may leave directions open, but may not mostly reverse them."""
    samples = [_plain(subject, f"recovery {trial}") for trial in range(TRIALS)]
    runs = [(sample, _run(subject, sample)) for sample in samples]
    skeletons = [set(map(frozenset, _ends(*run))) for run in runs]
    f1 = sum(2 * len(found & SKELETON) / (len(found) + len(SKELETON)) for found in skeletons) / TRIALS
    right = [head in ARROWS for run in runs for head in _heads(*run) if frozenset(head) in SKELETON]
    measured = f"on {TRIALS} easy tables its skeleton F1 is {f1:.2f}, and {sum(right)} of {len(right)} heads are right"
    require(f1 >= 0.8 and 2 * sum(right) >= len(right) + bool(right), measured)
    return measured


def _plain(subject: Subject, purpose: str) -> Sample:
    return network(subject.rng(purpose), subject.able.columns[:1], None, subject.rows(ROWS))


def _run(subject: Subject, sample: Sample, **fields: Any) -> Findings:
    with subject.registered() as algorithm:
        return discover(sample.frame(), algorithm=algorithm, lags=0, **sample.fields(), **fields).findings


def _ends(sample: Sample, found: Findings) -> dict[tuple[str, str], str]:
    """Each edge from both sides, by role, with the mark at each end: "->" for an arrow, and ">-" for its reverse."""
    ends: dict[tuple[str, str], str] = {}
    for edge in found.edges:
        a, b, marks = sample.role(edge.source), sample.role(edge.target), edge.marks[::2].replace("<", ">")
        ends |= {(a, b): marks, (b, a): marks[::-1]}
    return ends


def _heads(sample: Sample, found: Findings) -> set[tuple[str, str]]:
    """(a, b) wherever their edge has a head at b."""
    return {pair for pair, marks in _ends(sample, found).items() if marks[1] == ">"}
