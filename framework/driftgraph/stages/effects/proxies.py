"""Holding hidden factors through the variables that follow them.

Any estimate of a factor has noise, so to hold it leaves some of the factor in, and one that draws on the outcome takes
some of the effect out. So the factors are measured twice, by two sets of variables that have no part in the effect, and
one measure is the instrument of the other (two-stage least squares).
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from driftgraph.models import Models
from driftgraph.models.cache import memoized
from driftgraph.models.context_design import ContextDesign
from driftgraph.numerics.arrays import Floats, Ints, standardise
from driftgraph.numerics.least_squares import Ridge
from driftgraph.stages.effects.common import CannotTellError, earlier
from driftgraph.stages.effects.links import Links


class Proxies(NamedTuple):
    """Two (factors, rows) measures whose errors are independent."""

    measures: Floats
    instruments: Floats


def find_proxies(
    models: Models, links: Links, affected: Collection[int], held: Collection[int], lags: Collection[int]
) -> Proxies:
    """At these lags, for a regression on the `held` variables. The `affected` are its target or lead to it."""
    scaled, loadings = _loadings(models)
    unfit = links.near(affected) | links.descendants(affected, surely=True) | set(held)
    unfit_as_measure = links.near(held) | links.descendants(held, surely=True)
    measures: list[int] = []
    instruments: list[int] = []
    for variable in np.argsort(-np.linalg.norm(loadings, axis=1), kind="stable").tolist():
        if variable in unfit or not loadings[variable].any():
            continue
        neighbours = links.near([variable])
        may_measure = variable not in unfit_as_measure and neighbours.isdisjoint(instruments)
        may_instrument = neighbours.isdisjoint(measures)
        if may_measure and (len(measures) <= len(instruments) or not may_instrument):
            measures.append(variable)
        elif may_instrument:
            instruments.append(variable)
    if min(len(measures), len(instruments)) < loadings.shape[1]:
        raise CannotTellError("A hidden factor acts on them, and too few variables that have no part in it measure it.")
    sides = [loadings[side].T @ scaled[side] for side in (measures, instruments)]
    return Proxies(*(np.concatenate([np.nan_to_num(earlier(models, side, lag)) for lag in lags]) for side in sides))


@memoized
def _loadings(models: Models) -> tuple[Floats, Floats]:
    """The (variables, rows) standardised, and their (variables, factors) loadings. Categories have none."""
    table = models.table
    scaled = np.nan_to_num(standardise(table.values[: len(table.variables)]))
    factors = np.nan_to_num(standardise(table.values[list(table.nodes_with("factor"))]))
    is_number = np.array([table.nodes[variable].kind != "categorical" for variable in table.variables])
    return scaled, scaled @ factors.T / table.rows * is_number[:, None]


def without_proxy_noise(
    proxies: Proxies, rows: Ints, values: Floats, outcome: Floats, held: ContextDesign
) -> tuple[Floats, Floats]:
    """The columns to hold for the factors, and the outcome to fit.

    Least squares on these has the coefficients and the residuals of two-stage least squares, so its intervals hold.
    """
    measures, instruments = (held.residualize(side[:, rows]) for side in proxies)
    inputs = held.residualize(standardise(values))
    noise = Ridge(np.concatenate([inputs, instruments])).residuals(measures)
    factors = measures - noise
    slopes = Ridge(np.concatenate([factors, inputs])).coefficients(outcome[None])[0, : len(factors)]
    return proxies.measures[:, rows] - noise, outcome - slopes @ noise
