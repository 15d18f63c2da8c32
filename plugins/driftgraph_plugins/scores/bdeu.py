"""The Bayesian Dirichlet score with a uniform prior (Heckerman, Geiger and Chickering 1995)."""

from __future__ import annotations

from functools import cached_property
from math import prod

import numpy as np
from pydantic import Field

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.binning import joint_codes
from driftgraph.plugin import Capabilities, Options, Score
from driftgraph_plugins.ci_tests.counting.batches import CodedColumns


class BDeuOptions(Options):
    prior_rows: float = Field(1, gt=0, allow_inf_nan=False, description="The prior's equivalent sample size.")


class BDeu(Score):
    """The marginal likelihood of a table of counts, for discrete and categorical columns."""

    name = "bdeu"
    Options = BDeuOptions
    capabilities = Capabilities(columns=("discrete", "categorical"), contexts=("domain",))
    equivalent = True

    def local(self, node: int, parents: frozenset[int]) -> float:
        """The gain over having no parents, on the rows that have the whole family."""
        columns = self._columns
        codes = columns.codes[[*parents, node]]
        if not (codes := codes[:, codes.min(axis=0) >= 0]).size:
            return -np.inf
        strata, levels = joint_codes(codes[:-1], codes.shape[1]), columns.levels[node]
        counts = np.bincount(strata * levels + codes[-1], minlength=(strata.max() + 1) * levels)
        return float(self._gains(counts.reshape(1, -1, levels), prod(map(float, columns.levels[[*parents]])))[0])

    def toggled(self, node: int, parents: frozenset[int], others: Ints) -> Floats:
        scores, new = np.full(len(others), np.nan), np.flatnonzero(~np.isin(others, [*parents]))
        queries = np.tile([*parents, 0, node], (len(new), 1))
        queries[:, -2] = others[new]
        for places, tables in self._columns.tables(queries) if len(new) else ():
            tables = tables.reshape(len(places), -1, tables.shape[-1])
            scores[new[places]] = np.where(tables.any(axis=(1, 2)), self._gains(tables, tables.shape[1]), -np.inf)
        left = np.isnan(scores)
        scores[left] = super().toggled(node, parents, others[left])
        return scores

    def _gains(self, counts: Ints, strata: float) -> Floats:
        """From (tables, strata, levels) counts, which need not list the empty ones of all the `strata`."""
        return self._evidence(counts, strata) - self._evidence(counts.sum(axis=1, keepdims=True), 1)

    def _evidence(self, counts: Ints, strata: float) -> Floats:
        from scipy.special import gammaln

        prior = self.options.prior_rows / strata
        each = prior / counts.shape[2]
        cells = (gammaln(counts + each) - gammaln(each)).sum(axis=2)
        return (cells - gammaln(counts.sum(axis=2) + prior) + gammaln(prior)).sum(axis=1)

    @cached_property
    def _columns(self) -> CodedColumns:
        return CodedColumns.of(self.table, range(len(self.table.nodes)))
