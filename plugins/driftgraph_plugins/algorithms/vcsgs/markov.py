"""Step 5 of VCSGS: does every pattern that the marks allow satisfy the Markov condition?"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from driftgraph.errors import listing
from driftgraph.graph import MixedGraph
from driftgraph.plugin import Pattern, Query, Study
from driftgraph_plugins.algorithms.vcsgs.disambiguations import disambiguations


class MarkovCheck(NamedTuple):
    confirmed: bool
    reason: str  # a sentence
    patterns: int = 0
    tests: int = 0  # those that were run
    p_value: float | None = None  # the least of them, times the number of tests planned
    advice: str = "More rows may help, or a hidden cause or wrong `knowledge` may be to blame."


def check_markov(study: Study, pattern: Pattern, most_patterns: int) -> MarkovCheck:
    """Test one DAG of each consistent disambiguation; the others of its pattern entail the same independences."""
    names = study.table.names
    if conflicts := [" - ".join(names(line)) for line, doubt in sorted(pattern.doubts.items()) if doubt.conflict]:
        return MarkovCheck(False, f"The evidence on the direction of {listing(conflicts)} is in conflict.")
    marks = {triple: test.mark for triple, test in sorted(pattern.skeleton.triples.items())}
    tried = list(islice(disambiguations(pattern.graph, marks), most_patterns + 1))
    dags = [dag for dag in tried if dag is not None]
    if len(tried) > most_patterns:
        reason = f"The ambiguous triples can be marked in over {most_patterns:,} ways; `most_patterns` sets that limit."
        return MarkovCheck(False, reason, len(dags))
    if not dags:
        return MarkovCheck(False, "No acyclic graph has these edges, marks and arrows.")
    queries = sorted({query for dag in dags for query in _entailed(study, dag)}, key=lambda q: (len(q.y), q))
    study.progress.start(f"Checking the Markov condition of {len(dags):,} patterns")
    least = 1.0
    for run, query in enumerate(queries, 1):
        if not (answer := study.tester.answer(query)).testable:
            reason = f"The rows are too few to test that {_claim(study, query)}."
            return MarkovCheck(
                False, reason, len(dags), run, advice="Use fewer columns or categories, or test = 'kci'."
            )
        if (least := min(least, answer.p_value * len(queries))) <= study.alpha:
            graph = "The graph" if len(dags) == 1 else f"One of the {len(dags):,} possible patterns"
            reason = f"{graph} implies that {_claim(study, query)}, and the data say otherwise."
            return MarkovCheck(False, reason, len(dags), run, least)
    reason = "Every independence that a possible pattern implies passed its test."
    return MarkovCheck(True, reason, len(dags), len(queries), least if queries else None)


def _entailed(study: Study, dag: MixedGraph) -> Iterator[Query]:
    """Each variable against the set of its non-descendants, given its parents. Pairs alone would miss XOR.

    A nonparametric test of a large set has little power against one member, so it is asked about each of them too.
    """
    able = study.tester.test.capabilities
    for v in study.table.variables:
        given = tuple(sorted(dag.parents[v]))
        earlier = set(study.table.variables) - study.backend.reachable(dag.size, dag.arrows, v)
        if others := tuple(sorted(earlier.difference(given))):
            groups = [others, *(() if able.linear or able.oracle else ((other,) for other in others))]
            for group in groups:
                yield Query((v,), group, given) if len(group) > 1 or v < group[0] else Query(group, (v,), given)


def _claim(study: Study, query: Query) -> str:
    x, y, given = (listing(study.table.names(nodes)) for nodes in query)
    return f"{x} is independent of {y}{' together' if len(query.y) > 1 else ''}" + (f" given {given}" if given else "")
