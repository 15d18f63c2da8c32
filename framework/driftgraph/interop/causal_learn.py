"""CI tests from causal-learn in driftgraph, and from driftgraph in causal-learn."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import product
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from driftgraph.api.queries import study_of
from driftgraph.data.build import FEWEST_ROWS
from driftgraph.errors import DataError, SpecError, suggestion
from driftgraph.interop.adapting import adapted_class
from driftgraph.numerics.arrays import Bools
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Answer, Capabilities, CITest, Query
from driftgraph.plugin.seeding import global_seed

# causal-learn has one number for each cell, which would put categories and domains in an order.
ORDERED = Capabilities(columns=("continuous", "discrete"), contexts=("time",), sets=False)


class Adapted(CITest):
    """A causal-learn test."""

    capabilities = ORDERED
    test_class: ClassVar[Any]
    keywords: ClassVar[dict[str, Any]]

    def test(self, query: Query) -> Answer:
        """It takes single columns, so a side with several is asked about each (Bonferroni)."""
        nodes = [*query.x, *query.y, *query.given]
        rows = self.table.complete(nodes)
        if (count := int(rows.sum())) < FEWEST_ROWS:
            return Answer.untestable(count)
        test, owners = self._on_complete_nodes if rows.all() else self._instance(nodes, rows)
        x, y, given = (np.flatnonzero(np.isin(owners, side)).tolist() for side in query)
        with global_seed(int(self.rng(query).integers(2**32))):
            p_values = [test(a, b, given) for a, b in product(x, y)]
        return Answer(float(np.minimum(np.min(p_values) * len(p_values), 1)), rows=count)

    @cached_property
    def _on_complete_nodes(self) -> tuple[Any, list[int]]:
        return self._instance(np.flatnonzero(~self.table.incomplete).tolist(), self.table.complete(()))

    def _instance(self, nodes: list[int], rows: Bools) -> tuple[Any, list[int]]:
        """The test on these nodes and rows, and the node of each of its columns."""
        table = self.table
        blocks = [table.numeric(v) if table.nodes[v].kind == "season" else table.values[[v]] for v in nodes]
        with global_seed(self.seed):
            test = self.test_class(np.vstack(blocks)[:, rows].T, **self.keywords)
        return test, [node for node, block in zip(nodes, blocks, strict=True) for _ in block]


def from_causal_learn(
    test_class: type, name: str, capabilities: Capabilities = ORDERED, **keywords: Any
) -> type[CITest]:
    """A plugin class for a subclass of causal-learn's `CIT_Base`. The keywords go to that class."""
    return adapted_class(Adapted, test_class, name, capabilities, keywords, "causal-learn")


def to_causal_learn(test: str | dict[str, Any] | None = None, context: Literal["time", "domain"] | None = None) -> str:
    """Register a driftgraph test with causal-learn, and return the name to give as `indep_test`.

    causal-learn's `cdnod` appends the context to the data: `context` says what that last column is.
    """
    from causallearn.utils.cit import CIT_Base, register_ci_test

    if context not in (None, "time", "domain"):
        raise SpecError(f"context: {context!r} is not valid. {suggestion(str(context), ['time', 'domain'])}")
    name = f"driftgraph {test or 'default'} {context or ''}".strip()

    class Lent(CIT_Base):
        def __init__(self, data: np.ndarray) -> None:
            super().__init__(data)
            self.method, frame = name, pd.DataFrame(data).add_prefix("X")
            last = {frame.columns[-1]: context} if context else {}
            fields: dict[str, Any] = {"test": test, "lags": 0, "context": [*last], "types": last}
            fields["columns"] = [name for name in frame if name not in last]  # or one-hot columns would be joined
            self.tester = study_of(frame, fields, searches=False).tester
            table = self.tester.test.table
            if len(table.nodes) < data.shape[1]:
                raise DataError(" ".join(["Every column must be testable (X0 is the first).", *table.warnings]))
            self.nodes = [table.index(column) for column in frame.columns]

        def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
            given = () if condition_set is None else condition_set
            with one_blas_thread():
                answer = self.tester.answer(Query(*(tuple(self.nodes[i] for i in s) for s in ([X], [Y], given))))
            return answer.p_value if answer.testable else 0.0  # which keeps the edge

    register_ci_test(name, Lent)
    return name
