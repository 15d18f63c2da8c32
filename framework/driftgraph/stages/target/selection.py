"""Forward and backward selection of one variable's Markov blanket, among very many columns and their lags.

A scan of all the columns against the residuals fills a small pool, in which the steps are exact.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, normal_scores, project_out
from driftgraph.stages.target.features import Candidate, ColumnBlocks

SHORTLIST = 16  # the candidates that one scan adds to the pool
MOST_SCANS = 8
STEPS_PER_COLUMN = 2  # a column may enter at several lags
CLEARLY_APART = 0.05  # the p-value, given the blanket, from which a candidate that once passed is let go
MOST_MODERATORS = 3  # of the chosen columns, on which another's slope may depend
SPARE_SHARE = 0.5  # of the degrees of freedom, that the chosen columns must leave
RIDGE = 1e-4  # of a function's variance: single precision resolves little less
NUMBERS_AT_ONCE = 2**22


class Residuals(NamedTuple):
    """What the chosen candidates leave of the variable, as (responses, rows) that are orthonormal within each part."""

    level: Floats  # of its values, or of its categories
    spread: Floats
    further: list[Floats]  # of its curves, and of its level times the context and times the chosen columns

    @property
    def parts(self) -> list[Floats]:
        return [self.level, self.spread, *self.further]


class Selection:
    """`level` gives the p-value at which a candidate enters, from its lag and from how many columns have."""

    def __init__(self, columns: ColumnBlocks, variable: int, level: Callable[[int, int], float]) -> None:
        table = columns.table
        self._columns, self._variable, self._level = columns, variable, level
        self._rows = np.flatnonzero(table.complete([variable]))
        self._design = columns.design_on(self._rows)
        self._functions = self._design.residualize(columns.functions(variable)[:, self._rows])
        self._is_ordered = table.nodes[variable].kind != "categorical"
        self._features: dict[Candidate, Floats] = {}
        self._held: list[Candidate] = []
        self.chosen: list[Candidate] = []
        self.passed: dict[Candidate, float] = {}  # at some step, with the least p-value
        self.is_cut_short = False

    def hold_own_past(self) -> None:
        self._held.append((int(self._columns.first_block[self._variable]), 1))

    def variables_of(self, candidates: Iterable[Candidate]) -> list[int]:
        """Each once and in their order, without the variable itself."""
        owners = dict.fromkeys(int(self._columns.owners[block]) for block, _ in candidates)
        return [owner for owner in owners if owner != self._variable]

    def forward(self, lags: Sequence[int], most: int, barred: Collection[int] = ()) -> None:
        """Choose at these lags until nothing more passes, or until `most` columns are chosen."""
        pool: list[Candidate] = []
        for _ in range(MOST_SCANS):
            count = len(self.chosen)
            pool += [each for each in self._scan(lags, barred) if each not in pool]
            while waiting := [each for each in pool if each not in self.chosen]:
                if (best := self._best(waiting)) is None:
                    break
                if self._is_full(best, most):
                    self.is_cut_short = True
                    return
                self.chosen.append(best)
            if len(self.chosen) == count:
                return
        self.is_cut_short = True

    def backward(self) -> list[Candidate]:
        """The chosen that the others do not explain, and then those that passed earlier and are still not apart.

        Holding an effect of the variable weakens the evidence for each of its causes, hence the lenient level. Two
        lags of one column can each explain the other, so those that were let go are tested again too.
        """
        kept = list(self.chosen)
        for candidate in self.chosen:
            others = [each for each in kept if each != candidate]
            if self.p_values([candidate], others)[0] > CLEARLY_APART:
                kept = others
        rest = [each for each in self.passed if each not in kept]
        p_values = self.p_values(rest, kept) if rest else np.empty(0)
        return kept + [rest[place] for place in np.argsort(p_values) if p_values[place] <= CLEARLY_APART]

    def p_values(self, candidates: Sequence[Candidate], given: Sequence[Candidate]) -> Floats:
        return self._tests(candidates, given)[0]

    def _best(self, candidates: list[Candidate]) -> Candidate | None:
        p_values, scores = self._tests(candidates, self.chosen)
        count = len(self.variables_of(self.chosen))
        passing = [place for place, (_, lag) in enumerate(candidates) if p_values[place] <= self._level(lag, count)]
        for place in passing:
            self.passed[candidates[place]] = min(self.passed.get(candidates[place], 1.0), float(p_values[place]))
        return candidates[max(passing, key=scores.__getitem__)] if passing else None

    def _is_full(self, further: Candidate, most: int) -> bool:
        chosen = [*self.chosen, further]
        functions = sum(self._columns.sizes[block] for block, _ in chosen)
        has_room = functions <= (1 - SPARE_SHARE) * (len(self._rows) - self._design.size)
        return not has_room or len(self.variables_of(chosen)) > most or len(chosen) > STEPS_PER_COLUMN * most

    def _tests(self, candidates: Sequence[Candidate], given: Sequence[Candidate]) -> tuple[Floats, Floats]:
        """The p-values of what each candidate adds to the given ones, and z-scores that rank them."""
        from scipy.special import chdtrc

        basis, residuals = self._fit(given)
        if not len(residuals.level):  # nothing is left to explain
            return np.ones(len(candidates)), np.zeros(len(candidates))
        features = np.array([self._features_of(candidate)[: self._columns.width] for candidate in candidates])
        flat, shape = features.reshape(-1, len(self._rows)), (*features.shape[:2], -1)
        shared = (flat @ basis.T).reshape(*features.shape[:2], len(basis)).astype(float)
        covariance = features @ features.mT - shared @ shared.mT + RIDGE * len(self._rows) * np.eye(features.shape[1])
        products = (flat @ np.concatenate(residuals.parts).T).reshape(shape)
        freedom = max(len(self._rows) - self._design.size - len(basis), 1)
        squares = freedom * np.linalg.solve(np.linalg.cholesky(covariance), products) ** 2
        sizes = self._columns.sizes[[block for block, _ in candidates]]
        statistics, freedoms = _looks(squares, sizes, [len(part) for part in residuals.parts])
        p_values = np.minimum(chdtrc(freedoms, statistics).min(axis=0) * len(statistics), 1)
        return p_values, _z_scores(statistics, freedoms)

    def _scan(self, lags: Sequence[int], barred: Collection[int]) -> list[Candidate]:
        """The candidates that go most with the residuals. Those at a lag are held against level and spread alone."""
        columns, (_, residuals) = self._columns, self._fit(self.chosen)
        if not len(residuals.level):
            return []
        scores = np.empty((len(lags), len(columns.owners)))
        if 0 in lags:
            scores[lags.index(0)] = self._scores(residuals.parts, [0])[0]
        step = max(NUMBERS_AT_ONCE // (columns.table.rows * (len(residuals.level) + 1)), 1)
        lagged = [place for place, lag in enumerate(lags) if lag]
        for start in range(0, len(lagged), step):
            places = lagged[start : start + step]
            scores[places] = self._scores(residuals.parts[:2], [lags[place] for place in places])
        # Each must pass a level of its own, which costs about so much.
        scores -= np.sqrt(-2 * np.log([self._level(lag, 0) for lag in lags]))[:, None]
        scores[:, np.isin(columns.owners, list(barred))] = -np.inf
        scores[np.ix_(np.array(lags) <= 0, columns.owners == self._variable)] = -np.inf
        for block, lag in (*self._held, *self.chosen):
            if lag in lags:
                scores[lags.index(lag), block] = -np.inf
        # A persistent column shows at many lags, and would crowd the others out.
        best_lags, best = scores.argmax(axis=0), scores.max(axis=0)
        leading = np.argsort(-best, kind="stable")[:SHORTLIST].tolist()
        return [(block, lags[best_lags[block]]) for block in leading if np.isfinite(best[block])]

    def _scores(self, parts: list[Floats], lags: list[int]) -> Floats:
        """(lags, blocks). The responses are moved in time, since the columns are many."""
        columns, responses = self._columns, np.concatenate(parts)
        count, width, rows = columns.blocks.shape
        moved = np.zeros((len(lags), len(responses), rows + 1), dtype=np.float32)
        for place, lag in enumerate(lags):
            moved[place][:, columns.rows_at(lag)[self._rows]] = responses
        products = columns.blocks.reshape(-1, rows) @ moved[:, :, :-1].reshape(-1, rows).T
        squares = np.moveaxis(products.reshape(count, width, len(lags), len(responses)) ** 2, 2, 0)
        return _z_scores(*_looks(squares, columns.sizes, [len(part) for part in parts]))

    def _features_of(self, candidate: Candidate) -> Floats:
        if candidate not in self._features:
            self._features[candidate] = self._design.residualize(self._columns.taken(candidate, self._rows))
        return self._features[candidate]

    def _fit(self, given: Sequence[Candidate]) -> tuple[Floats, Residuals]:
        """An orthonormal basis of the given candidates, and what it leaves."""
        nothing = self._functions[:0]
        basis = _orthonormal(np.concatenate([nothing, *map(self._features_of, (*self._held, *given))]))

        def left(responses: Floats) -> Floats:
            return _orthonormal(project_out(self._design.residualize(responses), basis))

        level = left(self._functions[:1] if self._is_ordered else self._functions)
        if not len(level):
            return basis, Residuals(level, nothing, [])
        noise = level[0] * np.float32(len(self._rows) ** 0.5)
        moderators = np.concatenate([nothing, *(self._features_of(each)[:1] for each in given[:MOST_MODERATORS])])
        further = [left(noise * self._columns.gains[:, self._rows]), left(noise * np.tanh(moderators))]
        if not self._is_ordered or len(self._functions) == 1:  # the spread of a flag follows from its level
            return basis, Residuals(level, nothing, further)
        spread = left(normal_scores(np.abs(noise))[None].astype(np.float32))
        return basis, Residuals(level, spread, [left(self._functions[1:3]), *further])


def _orthonormal(features: Floats) -> Floats:
    """A basis of features that had about unit variance, without the directions in which only rounding is left."""
    precise = features.astype(float)
    energy, directions = np.linalg.eigh(precise @ precise.T)
    kept = energy > RIDGE**2 * features.shape[1]
    return ((directions[:, kept] / np.sqrt(energy[kept])).T @ precise).astype(np.float32)


def _looks(squares: Floats, sizes: Floats, parts: list[int]) -> tuple[Floats, Floats]:
    """Chi-squares and their degrees of freedom, (looks, ...), from (..., functions, responses) squared z-scores.

    The level is held against a line, a curve and all the functions; the spread against a parabola;
    and each further part of the responses against a line.
    """
    width = squares.shape[-2]
    level, spread, *further = np.split(squares, np.cumsum(parts)[:-1], axis=-1)
    spans = [(level, 1), (level, min(3, width)), (level, width), (spread, 2), *((part, 1) for part in further)]
    spans = [(part, span) for part, span in spans if part.shape[-1]]
    statistics = [part[..., :span, :].sum(axis=(-2, -1)) for part, span in spans]
    freedoms = [np.minimum(sizes, span) * part.shape[-1] for part, span in spans]
    shape = statistics[0].shape
    return np.array(statistics), np.array([np.broadcast_to(np.maximum(each, 1), shape) for each in freedoms])


def _z_scores(statistics: Floats, freedoms: Floats) -> Floats:
    """Of the clearest look, by the signed root of the deviance, which keeps its order far out in the tail."""
    ratios = np.maximum(statistics / freedoms, 1)
    return np.sqrt(freedoms * (ratios - 1 - np.log(ratios))).max(axis=0)
