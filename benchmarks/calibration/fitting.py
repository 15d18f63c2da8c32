"""The weights of greatest posterior probability. None but a constant may be negative."""

from __future__ import annotations

import numpy as np
import pandas as pd
from examples import Example
from scipy.optimize import minimize
from scipy.special import expit

from driftgraph_plugins.orientation.weighed.at_once import AtOnce
from driftgraph_plugins.orientation.weighed.lagged import Lagged
from driftgraph_plugins.orientation.weighed.model import CONSTANT, Model, Signs

PRIOR_PRECISION = 4.0  # of each weight on a standardised sign
REAL_WEIGHT = 6.0  # real edges are few, and are what the weights are for


def fit(examples: list[Example]) -> dict[str, Signs]:
    """Tiers tell only a direction, so all the other probabilities rest on the simulations."""
    at_once = [each for each in examples if isinstance(each.edge, AtOnce)]
    weights = fit_direction([each for each in at_once if each.forward or each.backward])
    directions = Model.of(weights | {part: {} for part in ("hidden", "idle", "backward", "forgetful")})
    at_once = [each for each in at_once if not each.is_real]
    hidden = [each.edge.signs_of_hidden(directions) for each in at_once]
    over_time = [each for each in examples if isinstance(each.edge, Lagged) and not each.is_real]
    lagged = [each for each in over_time if not each.edge.is_own_past]
    own = [each for each in over_time if each.edge.is_own_past]
    idle = [each for each in lagged if not each.forward]
    return weights | {
        "hidden": fit_logistic(hidden, [not (each.forward or each.backward) for each in at_once]),
        "idle": fit_logistic([each.edge.doubts for each in lagged], [not each.forward for each in lagged]),
        "backward": fit_logistic([each.edge.reversal for each in idle], [each.backward for each in idle]),
        "forgetful": fit_logistic([each.edge.doubts for each in own], [not each.forward for each in own]),
    }


def fit_logistic(signs: list[Signs], truth: list[bool]) -> Signs:
    frame, outcome = pd.DataFrame(signs), np.array(truth, dtype=float)
    design = _standardised(frame)

    def loss(weights):
        log_odds = design @ weights
        return _log_losses(log_odds, outcome).sum(), design.T @ (expit(log_odds) - outcome)

    return _in_own_units(frame, _least(loss, design.shape[1]))


def fit_direction(examples: list[Example]) -> dict[str, Signs]:
    """Where each end acts on the other, either direction is half right."""
    outcome = np.array([each.forward / (each.forward + each.backward) for each in examples])
    counts = np.array([REAL_WEIGHT if each.is_real else 1.0 for each in examples])
    troubles = pd.DataFrame([each.edge.troubles for each in examples])
    kinds = [pd.DataFrame(list(signs)) for signs in zip(*(each.edge.votes for each in examples), strict=True)]
    votes = pd.concat(kinds, axis=1)
    design, sizes = _standardised(troubles), np.sqrt((votes**2).mean()) + 1e-9
    scaled = (votes / sizes).to_numpy()
    # A vote's share is base + slope * untidiness: 1 if it is general, 1 - u if tidy, and u if untidy.
    base, slope = (np.repeat(each, [kind.shape[1] for kind in kinds]) for each in ([1, 1, 0], [0, -1, 1]))

    def loss(weights):
        of_troubles, of_votes = np.split(weights, [design.shape[1]])
        untidiness, swing = expit(design @ of_troubles), scaled @ (slope * of_votes)
        log_odds = scaled @ (base * of_votes) + untidiness * swing
        error = counts * (expit(log_odds) - outcome)
        by_troubles = design.T @ (error * swing * untidiness * (1 - untidiness))
        by_votes = base * (error @ scaled) + slope * ((error * untidiness) @ scaled)
        return counts @ _log_losses(log_odds, outcome), np.concatenate([by_troubles, by_votes])

    of_troubles, of_votes = np.split(_least(loss, design.shape[1] + len(sizes)), [design.shape[1]])
    return {"votes": (of_votes / sizes).round(3).to_dict(), "untidiness": _in_own_units(troubles, of_troubles)}


def _least(loss, count: int):
    """The first weight is a constant, which has no prior and no bound."""
    precision = PRIOR_PRECISION * (np.arange(count) > 0)

    def with_prior(weights):
        value, gradient = loss(weights)
        return value + precision @ weights**2 / 2, gradient + precision * weights

    bounds = [(None, None)] + [(0, None)] * (count - 1)
    return minimize(with_prior, np.full(count, 0.3), jac=True, method="L-BFGS-B", bounds=bounds).x


def _log_losses(log_odds, outcome):
    return np.logaddexp(0, log_odds) - outcome * log_odds


def _standardised(signs: pd.DataFrame):
    return np.column_stack([np.ones(len(signs)), (signs - signs.mean()) / (signs.std() + 1e-9)])


def _in_own_units(signs: pd.DataFrame, weights) -> Signs:
    slopes = weights[1:] / (signs.std() + 1e-9)
    return {CONSTANT: round(weights[0] - slopes @ signs.mean(), 3), **slopes.round(3).to_dict()}
