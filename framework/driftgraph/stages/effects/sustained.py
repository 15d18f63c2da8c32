"""What a lasting change of the cause builds up to: the steady state of the variables on its way to the outcome."""

from __future__ import annotations

import numpy as np

from driftgraph.models.mechanism.inputs import Term
from driftgraph.models.mechanism.terms import earlier_terms
from driftgraph.stages.effects.common import CannotTellError
from driftgraph.stages.effects.estimator import Estimate, Estimator
from driftgraph.stages.effects.links import Links
from driftgraph.stages.effects.regression import Adjustment

DRAWS = 4000  # all of which must settle. That is about as strict as a test for a unit root


class SteadyState:
    """Each variable on the way is fitted to the cause, to those before it and to the past of them all."""

    def __init__(self, links: Links, estimator: Estimator) -> None:
        self._links, self._estimator, asked = links, estimator, estimator.asked
        self._after = links.descendants([asked.cause, asked.outcome])
        on_paths = self._after & links.ancestors([asked.outcome], avoiding=asked.cause)
        self.system = sorted(variable for variable in on_paths if len(asked.table.nodes[variable].labels) <= 2)

    def estimate(self, before: set[int]) -> Estimate:
        """`before` are the variables that come before the cause within one time."""
        asked, rng = self._estimator.asked, np.random.default_rng(0)
        if asked.outcome not in self.system:
            raise CannotTellError("A sustained effect needs an outcome that is a number, or has two categories.")
        order = sorted(self.system, key=lambda variable: (variable not in before, variable == asked.outcome))
        feedback = np.zeros((1 + DRAWS, len(order), len(order)))  # the fitted slopes, and then draws of them
        pushes = np.zeros((1 + DRAWS, len(order), max(len(asked.moves), 1)))
        held: set[Term] = set()
        for row, variable in enumerate(order):
            lags, terms = self._terms(variable, order[:row], before)
            fit, contrasts = self._estimator.fit(variable, lags, terms)
            mechanism = fit.mechanisms[0]
            errors = np.vstack([0 * mechanism.weights, mechanism.covariances.draws(rng, DRAWS)])
            weights = mechanism.weights + errors
            pushes[:, row] = weights @ np.array([of_move[0].weights for of_move in contrasts]).T
            for term, place in mechanism.inputs.places.items():
                if term[0] in order:
                    feedback[:, row, order.index(term[0])] += weights @ mechanism.mean_slope(place.start)
            held.update(term for term in fit.held if term[0] not in order)
        remaining = np.eye(len(order)) - feedback
        if (np.linalg.det(remaining) <= 0).any():
            raise CannotTellError("The rows allow that the outcome never settles. Ask for the effect at some lag.")
        settled = np.linalg.solve(remaining, pushes)[:, order.index(asked.outcome)]
        reaches = np.abs(np.quantile(settled, [0.025, 0.975], axis=0) - settled[0]).max(axis=0)
        t_values = settled[0] / np.maximum(settled.std(axis=0), 1e-300)
        return Estimate(settled[0], reaches, t_values, mechanism.freedom, sorted(held), mechanism)

    def _terms(self, variable: int, earlier: list[int], before: set[int]) -> tuple[list[int], Adjustment]:
        """The lags of the cause in this variable's equation, and its other terms."""
        cause, outside = self._estimator.asked.cause, before - self._after
        parents = {(source, lag) for source, target, lag, *_ in self._links.possible if target == variable}
        memories = [lag for source, lag in parents if source == variable]
        parents |= earlier_terms((term for term in parents if term[0] != variable), memories)
        own = {lag for source, lag in parents if source == cause} | {0, 1}
        lags = sorted({*own, max(own) + 1} - ({0} if variable in before else set()))
        causes = {(source, lag) for source, lag in parents if source in outside or (lag and source in self.system)}
        causes |= {(other, 0) for other in earlier} | {(other, 1) for other in self.system}
        others = {(other, lag) for other in outside for lag in (0, 1)}
        return lags, Adjustment(frozenset(causes), frozenset(others - causes))
