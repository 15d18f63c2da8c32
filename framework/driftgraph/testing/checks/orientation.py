"""The checks of an orientation strategy. It is given the true skeleton, with its triples marked."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.plugin import Doubt, Proposal
from driftgraph.search import AdjacencySearch, mark_triples, start_pattern
from driftgraph.testing.calibration import share
from driftgraph.testing.invariances import invariance_checks
from driftgraph.testing.samples import ARROWS, ROWS, Sample, network, networks
from driftgraph.testing.studies import oracle, study
from driftgraph.testing.subject import Check, Subject, require

TOLERANCE = 0.05
ROUNDING = 0.01
TRIALS = 16
WORSE_THAN_A_COIN = 1e-3


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    yield "proposals", proposals
    yield from invariance_checks(subject, probe, TOLERANCE)
    yield "direction", direction


def probe(subject: Subject, sample: Sample, seed: int) -> dict[str, float]:
    return {f"the confidence in {a} -> {b}": value for (a, b), value in _arrows(subject, sample, seed).items()}


def proposals(subject: Subject) -> None:
    for sample in networks(subject):
        _arrows(subject, sample, 0)


def direction(subject: Subject) -> str:
    """Each strategy rests on its own assumptions and may abstain, so only one that is mostly wrong fails."""
    from scipy.special import bdtr

    able, rng = subject.able, subject.rng("direction")
    samples = (network(rng, able.columns[:1], (*able.contexts, None)[0], subject.rows(ROWS)) for _ in range(TRIALS))
    if not (right := [arrow in ARROWS for sample in samples for arrow in _arrows(subject, sample, 0)]):
        return "it abstains"
    measured = f"{share(sum(right), len(right))} arrows are right"
    require(bdtr(sum(right), len(right), 0.5) > WORSE_THAN_A_COIN, measured)
    return measured


def _arrows(subject: Subject, sample: Sample, seed: int) -> dict[tuple[str, str], float]:
    """The confidence in each new arrow, by role. One arrow is known, so that rules which follow on can fire."""
    known = {"required": [[*map(sample.name, ARROWS[0])]]}
    given = study(sample, test=oracle(sample), orientation=[], knowledge=known, seed=seed)
    search = AdjacencySearch(given, exogenous=True)
    search.search_all_subsets()
    pattern, arrows = start_pattern(given, mark_triples(given, search.skeleton())), {}
    edges = {*pattern.graph.arrows, *pattern.graph.lines, *(line[::-1] for line in pattern.graph.lines)}
    for item in subject.plugin(subject.options).propose(given, pattern):
        require(isinstance(item, Proposal | Doubt), f"`propose` must give Proposals and Doubts, not {item!r:.60}")
        require(item[:2] in edges or item[1::-1] in edges, f"{item} is about no edge of the graph")
        if isinstance(item, Proposal):
            require(0 <= item.confidence <= 1, f"the confidence {item.confidence} is outside [0, 1]")
            chances = item.hidden is None or 0 <= item.hidden <= 1 - item.confidence + ROUNDING
            require(chances, f"`hidden` is {item.hidden}, which a confidence of {item.confidence} leaves no room for")
            require(item.target != given.table.context_node, "it proposes an arrow into the context")
            if item.target in pattern.graph.undirected[item.source]:
                source, target = map(sample.role, given.table.names(item[:2]))
                arrows[source, target] = item.confidence
    return arrows
