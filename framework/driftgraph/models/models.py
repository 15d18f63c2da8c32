"""The models of one table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from driftgraph.models.cache import memoized
from driftgraph.models.encoded import EncodedTable
from driftgraph.models.gram import Gram
from driftgraph.models.innovations import Innovations
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.inputs import Term
from driftgraph.models.mechanism.terms import Observed, fit_module, observe
from driftgraph.models.regression import Regression

ROWS_FOR_THE_GRAM = 20_000


class Models(EncodedTable):
    """`study.models`: the only cache of a run. It lives as long as the study.

    To keep a result of your own in it, decorate a function of the models with `memoized`.
    """

    def regression(self, given: Iterable[int], others: Iterable[int] = ()) -> Regression:
        """A throwaway regression on the given nodes, over the rows that have them and the `others`."""
        given = tuple(given)
        return Regression(self, given, self.gaps_among([*given, *others]))

    @memoized
    def gram(self, curved: bool) -> Gram:
        """Of a sample of the rows. Without `curved`, each ordered node has its plain values alone."""
        return Gram(self.thinned(ROWS_FOR_THE_GRAM), curved)

    @memoized
    def innovations(self, longest_lag: int | None, unbiased: bool) -> Innovations:
        """What the past does not foretell of each variable."""
        return Innovations(self, longest_lag, unbiased)

    def observe(self, target: int, terms: Sequence[Term]) -> Observed:
        return observe(self, target, terms)

    @memoized
    def fit(self, target: int, terms: tuple[Term, ...], breaks: tuple[int, ...] | None) -> list[Mechanism]:
        """The target given some (node, lag) terms: a mechanism for each of its columns, or none with too few rows.

        The context is held unless `breaks`, the stamps at which the mechanism jumps, is None.
        """
        return fit_module(self, target, self.observe(target, terms), breaks)

    @memoized
    def fit_in_logs(self, target: int, terms: tuple[Term, ...], breaks: tuple[int, ...] | None) -> list[Mechanism]:
        """`fit`, with each series that grows taken in logs."""
        if self.table.structure.growing.isdisjoint([target, *(node for node, _ in terms)]):
            return self.fit(target, terms, breaks)
        return fit_module(self, target, self.observe(target, terms), breaks, logs=True)
