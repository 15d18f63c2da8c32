"""What the peers share: a study -> the arrays that a library takes, and its matrix of marks -> a discovery."""

from __future__ import annotations

import io
from abc import abstractmethod
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from driftgraph.errors import DataError, SpecError, listing
from driftgraph.graph import EdgeMarks, Knowledge, Pair
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin import Algorithm, Capabilities, Discovery, Options, Study

# driftgraph's tests, as both libraries call them.
SAME_TEST = {"kci": "kci", "kci-exact": "kci", "fisher-z": "fisherz", "g-square": "gsq", "chi-square": "chisq"}
SCORES = {"bic": "local_score_BIC_from_cov", "bdeu": "local_score_BDeu"}
COUNTING = ("gsq", "chisq", SCORES["bdeu"])


class PeerOptions(Options):
    search: Literal["pc", "fci", "boss"] = Field(
        "pc", description="`pc` is CD-NOD with a context. The others pool the rows."
    )
    score: Literal["bic", "bdeu"] = Field("bic", description="For `boss`.")


class Peer(Algorithm):
    """Runs the library's PC, CD-NOD, FCI or BOSS."""

    capabilities = Capabilities(contexts=("time", "domain"), missing=False)
    default_orientation = ()
    symbols: ClassVar[dict[int, str]]  # the library's codes for a head (>), a tail (-) and a circle (o)

    def default_alpha(self, table: object) -> float:
        return 0.05  # the libraries' own

    @abstractmethod
    def search(self, values: Floats, index: Floats | None, method: str, study: Study) -> Ints:
        """From (rows, variables), a (rows, 1) context and the test or score: at [i, j], the mark at i on i - j."""

    def run(self, study: Study) -> Discovery:
        table, search = study.table, self.options.search
        method = SCORES[self.options.score] if search == "boss" else self._test(study)
        refuse_what_is_not_obeyed(study, self.name)
        nominal = [node.name for node in table.nodes if len(node.labels) > 2]
        if nominal and method not in COUNTING:
            raise DataError(f"{self.name!r} would read the categories of {listing(nominal)} as numbers in {method!r}.")
        index = None if table.context is None or search != "pc" else table.context.cell[:, None].astype(float)
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            codes = self.search(np.ascontiguousarray(table.values[table.variables].T), index, method, study)
        found = Discovery.from_edges(table, self._edges(codes, table.context_node), rule=self.name)
        if index is None:
            found = found.with_findings(changes_examined=False)
        return replace(found, variant=method if search == "pc" else f"{search}, {method}")

    def _test(self, study: Study) -> str:
        ours = study.tester.test.name
        if test := self.options.test or SAME_TEST.get(ours):
            return test
        raise SpecError(f"test: {self.name!r} has nothing like {ours!r}. Name one of its own, as its option `test`.")

    def _edges(self, codes: Ints, context: int | None) -> list[tuple[int, int, EdgeMarks]]:
        """Any edge with the context marks a change."""
        edges: dict[Pair, EdgeMarks] = {}
        for a, b in np.argwhere(np.triu(codes, 1)).tolist():
            at_a, at_b = (">", "-") if b == context else (self.symbols[codes[a, b]], self.symbols[codes[b, a]])
            if at_a == at_b == ">":
                edges[a, b] = "<->"
            elif ">" in (at_a, at_b):
                edges[(a, b) if at_b == ">" else (b, a)] = "-->" if "-" in (at_a, at_b) else "o->"
            else:  # a tail that faces a circle would mean selection, for which there is no mark
                edges[a, b] = "---" if at_a == at_b == "-" else "o-o"
        return [(*edge, marks) for edge, marks in edges.items()]


def refuse_what_is_not_obeyed(study: Study, name: str) -> None:
    if study.knowledge != Knowledge():
        raise SpecError(f"knowledge: {name!r} cannot obey it. Remove it, or choose another algorithm.")
    if study.strategies:
        raise SpecError(f"orientation: {name!r} orients edges in its own way. Leave this field out.")
