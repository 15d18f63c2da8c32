"""What the peers share: a study -> the arrays that a library takes, and its matrix of marks -> a discovery."""

from __future__ import annotations

import io
from abc import abstractmethod
from contextlib import redirect_stderr, redirect_stdout

import numpy as np

from driftgraph.errors import DataError, SpecError, listing
from driftgraph.graph import Knowledge, MixedGraph
from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.plugin import Algorithm, Capabilities, Discovery, Pattern, Proposal, Skeleton, Study

# driftgraph's tests, as both libraries call them.
SAME_TEST = {"kci": "kci", "kci-exact": "kci", "fisher-z": "fisherz", "g-square": "gsq", "chi-square": "chisq"}
COUNTING_TESTS = ("gsq", "chisq")


class Peer(Algorithm):
    """Runs the library's CD-NOD where there is a context, and its PC where there is none."""

    capabilities = Capabilities(contexts=("time", "domain"), missing=False)
    default_orientation = ()

    def default_alpha(self, table: object) -> float:
        return 0.05  # the libraries' own

    @abstractmethod
    def search(self, values: Floats, index: Floats | None, test: str, study: Study) -> tuple[Bools, Bools]:
        """From (rows, variables) and a (rows, 1) context: which nodes are adjacent, and where i - j has a head at j."""

    def run(self, study: Study) -> Discovery:
        table, test = study.table, self._test(study)
        if study.knowledge != Knowledge():
            raise SpecError(f"knowledge: {self.name!r} cannot obey it. Remove it, or choose another algorithm.")
        if study.strategies:
            raise SpecError(f"orientation: {self.name!r} orients edges in its own way. Leave this field out.")
        unordered = [node.name for node in table.nodes if len(node.labels) > 2]
        if unordered and test not in COUNTING_TESTS:
            raise DataError(f"{self.name!r} would read the categories of {listing(unordered)} as numbers in {test!r}.")
        index = None if table.context is None else table.context.cell[:, None].astype(float)
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            adjacent, heads = self.search(np.ascontiguousarray(table.values[table.variables].T), index, test, study)
        graph = _graph(len(table.nodes), adjacent, heads, table.context_node)
        reasons = {arrow: Proposal(*arrow, 1.0, self.name) for arrow in graph.arrows}
        return Discovery(Pattern(Skeleton(graph), graph, reasons), variant=test)

    def _test(self, study: Study) -> str:
        ours = study.tester.test.name
        if test := self.options.test or SAME_TEST.get(ours):
            return test
        raise SpecError(f"test: {self.name!r} has nothing like {ours!r}. Name one of its own, as its option `test`.")


def _graph(size: int, adjacent: Bools, heads: Bools, context: int | None) -> MixedGraph:
    """An edge with two heads stays undirected, and any edge with the context marks a change."""
    arrows, lines = set(), set()
    for a, b in np.argwhere(np.triu(adjacent, 1)).tolist():
        if b == context or heads[a, b] != heads[b, a]:
            arrows.add((a, b) if heads[a, b] and b != context else (b, a))
        else:
            lines.add((a, b))
    return MixedGraph(size, frozenset(arrows), frozenset(lines))
