"""CI tests from tigramite in driftgraph, and from driftgraph in tigramite. Neither is needed until it is called."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from driftgraph.api.arrays import Test, answer_on_arrays
from driftgraph.data.build import FEWEST_ROWS
from driftgraph.interop.adapting import adapted_class
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin import Answer, Capabilities, CITest, Query
from driftgraph.spec import parse
from driftgraph.spec.choice import CITestChoice

# Most of tigramite's tests take one column on each side, and numbers only.
SINGLE_NUMBERS = Capabilities(columns=("continuous", "discrete"), contexts=("time",), sets=False)


class Adapted(CITest):
    """A tigramite test."""

    test_class: ClassVar[Any]
    keywords: ClassVar[dict[str, Any]]

    def test(self, query: Query) -> Answer:
        x, y, z = self.table.arrays(*query)
        if len(x) < FEWEST_ROWS:
            return Answer.untestable(len(x))
        theirs = self.test_class(**{**self.keywords, "seed": int(self.rng(query).integers(2**32))})
        pairs = [(x, y)] if self.capabilities.sets else [(a[:, None], b[:, None]) for a in x.T for b in y.T]
        p_value, statistic = min(theirs.run_test_raw(a, b, z if z.size else None)[::-1] for a, b in pairs)
        return Answer(min(float(p_value) * len(pairs), 1), float(statistic), rows=len(x))

    @property
    def smallest_p(self) -> float:
        theirs = self.test_class(**self.keywords)
        shuffles = theirs.significance == "shuffle_test"
        return self.capabilities.smallest_p or (1 / (theirs.sig_samples + 1) if shuffles else 0.0)


def from_tigramite(
    test_class: type, name: str, capabilities: Capabilities = SINGLE_NUMBERS, **keywords: Any
) -> type[CITest]:
    """A plugin class for a subclass of tigramite's `CondIndTest`. The keywords go to that class."""
    return adapted_class(Adapted, test_class, name, capabilities, keywords, "tigramite")


def to_tigramite(test: Test, seed: int = 0) -> Any:
    """A driftgraph test as the `cond_ind_test` of tigramite's PCMCI. Its value is the effect size, without a sign."""
    from tigramite.independence_tests.independence_tests_base import CondIndTest

    name = parse(CITestChoice, test if isinstance(test, str) else dict(test)).name

    class Lent(CondIndTest):
        """tigramite asks for the value, and then for the p-value of that same query."""

        measure, two_sided = f"driftgraph {name}", False

        def get_dependence_measure(self, array: Floats, xyz: Ints, data_type: Any = None) -> float:
            x, y, z = (array[xyz == side].T for side in range(3))
            self.last = answer_on_arrays(test, x, y, z, seed)
            # PCMCI orders the candidate parents by this.
            return float(np.nan_to_num(1 - self.last.p_value if np.isnan(self.last.effect) else self.last.effect))

        def get_analytic_significance(self, value: float, T: int, dim: int, xyz: Ints) -> float:
            return self.last.p_value if self.last.testable else 0.0  # which keeps the edge

    return Lent(seed=seed)
