"""Shapley's division of an outcome's shift among the changed mechanisms (Budhathoki et al. 2021).

Each world is the incident as it was, with its own noise, except that some of the mechanisms are put back as usual.
"""

from __future__ import annotations

from math import comb

import numpy as np

from driftgraph.models import Models
from driftgraph.models.mechanism.inputs import Term, columns, evenly
from driftgraph.models.mechanism.terms import values_of
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.stages.root_causes.explanation import Explanation
from driftgraph.stages.root_causes.verdicts import Fitted, Verdicts

MOST_EXACT = 7  # changed mechanisms
SAMPLED_WORLDS = 256
DRAWS = 40
CELLS = 20_000  # worlds x rows, for each variable
FEWEST_ROWS = 12
MOST_SWEEPS = 100
SETTLED = 2e-3


class Worlds:
    def __init__(self, verdicts: Verdicts, explanation: Explanation, outcome: int, seed: int) -> None:
        self._found, self._table, self._explanation, self._outcome = (
            verdicts.found,
            verdicts.table,
            explanation,
            outcome,
        )
        self._rows, self._rng = np.flatnonzero(verdicts.split.inside), np.random.default_rng(seed)
        self._size = len(self._table.variables)
        self._arrows = {
            (self._found.table.variable_of(u), v) for v, parents in explanation.parents.items() for u in parents
        }
        self.ancestors = self._found.backend.ancestors(self._size, self._arrows, [outcome])

    def contributions(self, changed: list[int]) -> Floats:
        """Exact for a few mechanisms. For more, over random orders and their reverses."""
        count = len(changed)
        if count <= MOST_EXACT:
            mended = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
            weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)] + [0])
            sizes = mended.sum(axis=1, keepdims=True)
            return self._outcomes(changed, mended) @ np.where(mended, -weights[sizes - 1], weights[sizes])
        turns = np.array([self._rng.permutation(count) for _ in range(max(SAMPLED_WORLDS // (2 * count), 2))])
        turns = np.concatenate([turns, count - 1 - turns])
        mended = turns[:, None, :] < np.arange(count + 1)[:, None]
        steps = -np.diff(self._outcomes(changed, mended.reshape(-1, count)).reshape(len(turns), -1))
        return np.take_along_axis(steps, turns, axis=1).mean(axis=0)

    def errors(self, changed: list[int]) -> Floats:
        """(draws, mechanisms): how the contributions scatter with the errors of the fits and of the changes' sizes."""
        alone = np.tile(np.eye(len(changed), dtype=bool), (DRAWS, 1))
        outcomes = self._outcomes(changed, alone, DRAWS).reshape(DRAWS, -1)
        return outcomes.mean(axis=0) - outcomes

    def _outcomes(self, changed: list[int], mended: Bools, draws: int = 0) -> Floats:
        """For (worlds, changed), how far the outcome's mean lies from the incident's own."""
        rows = self._rows[evenly(len(self._rows), max(CELLS // len(mended), FEWEST_ROWS))]
        hub = [(self._size, variable) for variable in changed]
        reached = self._found.backend.reachable(self._size + 1, [*self._arrows, *hub], self._size) & self.ancestors
        rng, worlds = self._rng if draws else None, len(mended)
        replays = {}
        for variable in (v for v in self._explanation.order if v in reached):
            off = mended[:, changed.index(variable)] if variable in changed else np.zeros(worlds, dtype=bool)
            if fits := self._fits(variable, variable in changed):
                replays[variable] = Replay(self._found.models, variable, fits, rows, off, rng)
        if self._outcome not in replays:
            return np.zeros(worlds)
        moved, before = dict[Term, Floats](), np.zeros(len(replays))
        lagged = {(node, lag) for replay in replays.values() for node, lag in replay.places if lag and node in replays}
        earlier = {lag: self._earlier(rows, lag) for lag in {lag for _, lag in lagged}}
        for _ in range(MOST_SWEEPS):  # each carries the differences one lag further
            for variable, replay in replays.items():
                moved[variable, 0] = replay.differences(moved)
            totals = np.array([np.abs(moved[variable, 0]).sum() for variable in replays])
            if not earlier or (np.abs(totals - before) <= SETTLED * totals).all():
                break
            moved |= {(v, lag): np.where(earlier[lag] < 0, 0, moved[v, 0][..., earlier[lag]]) for v, lag in lagged}
            before = totals
        return moved[self._outcome, 0][0].mean(axis=1)

    def _fits(self, variable: int, changed: bool) -> list[Fitted]:
        verdict = self._explanation.verdict(variable)
        return [fit.learning(changed) if verdict.only_level or not changed else fit for fit in verdict.fits]

    def _earlier(self, rows: Ints, lag: int) -> Ints:
        """The place among these rows of each one's past, or -1. In a sample of the rows, each stands for its own."""
        assert self._table.context
        if len(rows) < len(self._rows):
            return np.arange(len(rows))
        previous = self._table.context.previous(lag, rows)
        return np.where(np.isin(previous, rows), np.searchsorted(rows, previous), -1)


class Replay:
    """One variable in (worlds, rows). Where `mended`, its noise is the usual one. With `rng`, its fit errs too."""

    def __init__(
        self,
        models: Models,
        variable: int,
        fits: list[Fitted],
        rows: Ints,
        mended: Bools,
        rng: np.random.Generator | None,
    ) -> None:
        self._fits, self.places = fits, fits[0].mechanism.inputs.places
        parts = [
            np.empty((0, len(rows))),
            *(values_of(models, term)[:, rows] for term in self.places),
        ]
        values, centres = np.concatenate(parts), fits[0].mechanism.inputs.centres
        self._values = np.where(np.isnan(values), centres[:, None], values)
        self._weights, self._as_it_was = [], []
        for (mechanism, level, shift, noise, *_), target in zip(
            fits, columns(models.table, variable)[:, rows], strict=True
        ):
            features = mechanism.features(self._values)
            errors: Floats = np.zeros((len(mended), len(features)))
            residual = target - mechanism.weights @ features
            residual[np.isnan(residual)] = 0 if np.isnan(residual).all() else np.nanmean(residual)
            # Each row keeps its rank among the residuals, and gets the usual residual of that rank.
            excess = residual - noise[((residual.argsort().argsort() + 0.5) / len(rows) * len(noise)).astype(int)]
            excess = np.tile(excess - excess.mean() + shift, (len(mended), 1))
            if rng:
                errors = mechanism.covariances.draws(rng, DRAWS).repeat(len(mended) // DRAWS, axis=0)
                excess += level.variance**0.5 * rng.normal(size=(len(mended), 1)) - errors @ features
            self._weights.append(mechanism.weights + errors)
            self._as_it_was.append(self._weights[-1] @ features + mended[:, None] * excess)

    def differences(self, moved: dict[Term, Floats]) -> Floats:
        """(columns, worlds, rows) from the incident's own values, given those of its parents."""
        values = self._values[:, None].repeat(len(self._weights[0]), axis=1)
        for term, place in self.places.items():
            if term in moved:
                values[place] += moved[term]
        inputs, worlds, rows = values.shape
        features = (fit.mechanism.features(values.reshape(inputs, worlds * rows)) for fit in self._fits)
        now = [
            np.einsum("wk,kwr->wr", w, f.reshape(len(f), worlds, rows))
            for w, f in zip(self._weights, features, strict=True)
        ]
        return np.array(now) - np.array(self._as_it_was)
