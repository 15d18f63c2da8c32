"""The likelihood of a variable of few values among others like it: a table of counts, scored by BDeu.

Unlike a probit model, that allows any interaction, and gives equivalent graphs the same score.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from driftgraph.models import Models, memoized
from driftgraph.numerics.binning import joint_codes
from driftgraph.numerics.groups import Groups, within_groups
from driftgraph_plugins.likelihood.block_regression import Fit
from driftgraph_plugins.scores.bdeu import BDeu, BDeuOptions

MOST_LEVELS = 4  # of a number. With more, its order saves more parameters than its interactions are worth
PRIOR_ROWS = 4


@memoized
def countable(models: Models) -> dict[int, int]:
    """The variables of few values, each with its place among them. None where there is a context to allow for."""
    table = models.table
    few = [
        variable
        for variable in (() if table.exogenous else table.variables)
        if table.nodes[variable].kind == "categorical"
        or (table.nodes[variable].kind == "discrete" and len(models.smooth_encoder(variable).points) <= MOST_LEVELS)
    ]
    return {variable: place for place, variable in enumerate(few)}


@memoized
def fit_counts(models: Models, variable: int, parents: frozenset[int]) -> Fit:
    table, places = models.table, countable(models)
    evidence = _score(models).local(places[variable], frozenset(places[parent] for parent in parents))
    present = ~np.isnan(table.values[variable])
    codes = (np.unique(table.values[parent, present], return_inverse=True)[1] for parent in sorted(parents))
    strata = Groups(joint_codes(codes, int(present.sum())))
    noise = within_groups([strata], models.lead(variable)[None, present])[0] if present.any() else np.empty(0)
    return Fit(evidence if np.isfinite(evidence) else 0.0, noise)


@memoized
def _score(models: Models) -> BDeu:
    table, few = models.table, list(countable(models))
    narrow = replace(table, nodes=tuple(table.nodes[variable] for variable in few), values=table.values[few])
    return BDeu(narrow, BDeuOptions(prior_rows=PRIOR_ROWS))
