"""Lagged causes of each variable's mean, by forward selection on the innovations."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from driftgraph.models.innovations import Cause, Innovation, Innovations
from driftgraph.numerics.arrays import Floats, as_span
from driftgraph.numerics.least_squares import cholesky, solve
from driftgraph.numerics.shift_null import shift_p_value
from driftgraph.plugin import current_progress

MOST_CAUSES = 6  # of other variables, or far lags of its own
TRIED = 3  # sources for each variable in a round, and lags of a source's own memory
NEAR = 4  # times its level, within which a lag is worth the shifts
SUPPORT = 0.2  # for a lag of one step. Chance reaches it in the right direction about once in twenty times
FEWEST_INNOVATIONS = 0.5  # as a share of its values, for a source to be judged by them
CELLS_AT_ONCE = 2**24


class ForwardSelection:
    """Series are (features, places) on the innovations' line. Each round adds at most one cause to each variable."""

    def __init__(self, innovations: Innovations) -> None:
        variables, progress = innovations.table.variables, current_progress()
        self.innovations = innovations
        self._biased = innovations.without_instruments() if innovations.is_instrumented else None
        self.found: dict[int, list[Cause]] = {variable: [] for variable in variables}
        self.regressors: dict[int, list[Cause]] = {}  # those found, and the lags that earned a place beside them
        self.sources = np.zeros((len(variables), innovations.channels, innovations.line[-1] + 1), dtype=np.float32)
        self.targets = np.zeros_like(self.sources[:, 0])  # what each variable's regressors leave
        progress.start("Fitting each series' memory", len(variables))
        for variable in variables:
            channels = self._as_source(variable, self._refit(variable))
            self.sources[variable, : len(channels)] = innovations.on_line(channels)
            progress.advance()

    def run(self) -> None:
        active, progress = list(self.found), current_progress()
        for number in range(1, MOST_CAUSES + 1):
            progress.start(f"Screening lags, round {number}", len(active))
            levels, asked, active = self.levels(), active, []
            near = NEAR * levels if self._biased is None else np.maximum(NEAR * levels, SUPPORT)
            for variable, causes in zip(asked, candidates(self.targets[asked], self.sources, near), strict=True):
                if self._add_first_that_passes(variable, causes, levels):
                    active.append(variable)
                progress.advance()
            if not active:
                break

    def levels(self) -> Floats:
        """For each lag. As in Benjamini and Hochberg's procedure, each cause that is found makes room for more."""
        pairs = sum(len(dict(causes)) for causes in self.found.values())
        share = min(max(pairs, 1) / len(self.found) ** 2, 0.25)
        return share * self.innovations.levels(np.arange(1, self.innovations.longest + 1))

    def _add_first_that_passes(self, variable: int, causes: list[Cause], levels: Floats) -> bool:
        innovations, found = self.innovations, self.found[variable]
        clearest: dict[int, int] = {}
        for source, lag in causes:
            is_open = source != variable or innovations.may_recall(variable, lag)
            if is_open and (source, lag) not in self.regressors[variable]:
                clearest.setdefault(source, lag)
        for source, lag in list(clearest.items())[:TRIED]:
            level = levels[lag - 1]
            if not self._passes(variable, source, lag, level):
                continue
            found.append((source, lag))
            # Where only the source's change acts, its level explains little without the lags before it.
            if self._stands_out(self._series(self._refit(variable), self._earlier(source, lag)), level):
                before = [lag + own for each, own in self.regressors[source] if each == source][:TRIED]
                found += [(source, k) for k in before if k <= innovations.longest and (source, k) not in found]
                self._refit(variable)
            return True
        return False

    def _refit(self, variable: int) -> Innovation:
        fit = self.innovations.of(variable, self.found[variable])
        self.targets[variable] = self.innovations.on_line(bounded(fit.features[:1]))[0]
        self.regressors[variable] = fit.causes
        return fit

    def _as_source(self, variable: int, own: Innovation) -> Floats:
        """Its innovations, or its values where gaps leave few of those, or a short panel lets them know the future."""
        innovations = self.innovations
        rows = ~np.isnan(innovations.table.values[variable])
        baseline = innovations.baseline(rows)
        if not baseline.is_short and own.rows.sum() >= FEWEST_INNOVATIONS * rows.sum():
            return bounded(own.features[: innovations.channels])
        values = baseline.behind(innovations.plain(variable)[: innovations.channels, :-1][:, rows])
        channels = np.zeros((len(values), len(rows)))
        channels[:, rows] = values / (values.std(axis=1, keepdims=True) + 1e-12)
        return bounded(channels)

    def _passes(self, variable: int, source: int, lag: int, level: float) -> bool:
        """Instruments are weak. So a lag that is clear without them needs only their support, in the same direction."""
        innovations, found = self.innovations, self.found[variable]
        unbiased = self._series(innovations.of(variable, found), self._earlier(source, lag))
        if self._biased is None:
            return self._stands_out(unbiased, level)
        fit = self._biased.of(variable, found)
        if not fit.rows.any():
            return False
        values = np.nan_to_num(innovations.plain(source)[: innovations.channels, innovations.earlier(lag)])
        values[:, fit.rows] = innovations.baseline(fit.rows).ahead(values[:, fit.rows])
        biased = self._series(fit, values)
        agree = np.prod([target[0] @ added[0] for target, added in (unbiased, biased)]) > 0
        needed = max(level, SUPPORT / lag) if agree else level
        return self._stands_out(unbiased, needed) and self._stands_out(biased, level)

    def _earlier(self, source: int, lag: int) -> Floats:
        """(channels, rows)."""
        return self.sources[source].take(self.innovations.line - lag, axis=1)

    def _series(self, fit: Innovation, features: Floats) -> tuple[Floats, Floats]:
        """On the line: what the regressors so far leave of the target, and what (features, rows) add to them."""
        added = features.astype(float) * fit.rows
        if len(fit.regressors):
            kept = as_span(np.flatnonzero(fit.rows))
            slopes = solve(cholesky(fit.instruments @ fit.instruments.T), fit.regressors @ added[:, kept].T)
            added[:, kept] -= slopes.T @ fit.instruments
        return self.innovations.on_line(bounded(fit.features[:1])), self.innovations.on_line(added)

    def _stands_out(self, series: tuple[Floats, Floats], level: float) -> bool:
        return shift_p_value(*series, 2 * self.innovations.longest, level) < level


def bounded(features: Floats) -> Floats:
    """Centred, and within three deviations. A few wild rows must not be all the evidence, nor drown the rest."""
    squashed = np.tanh(features / 3) * 3
    present = features[0] != 0
    return (squashed - squashed.sum(axis=1, keepdims=True) / max(np.count_nonzero(present), 1)) * present


def candidates(targets: Floats, sources: Floats, levels: Floats) -> Iterator[list[Cause]]:
    """For each target, the (source, lag) that reach their level as if the rows were independent, clearest first."""
    from scipy.special import chdtri

    flat, longest, channels = sources.reshape(-1, sources.shape[-1]), len(levels), sources.shape[1]
    straight, curved = (chdtri(freedom, np.minimum(levels, 1))[:, None, None] for freedom in (1, channels))
    size = max(CELLS_AT_ONCE // (longest * len(flat)), 1)
    present = (sources[:, 0] != 0).astype(np.float32)
    for block in (targets[start : start + size] for start in range(0, len(targets), size)):
        squares = block * block
        sums = np.array([block[:, lag:] @ flat[:, :-lag].T for lag in range(1, longest + 1)])
        if present.mean() < 0.5:  # the rows in which both are present vary with the lag
            variances = np.array([squares[:, lag:] @ present[:, :-lag].T for lag in range(1, longest + 1)])
        else:
            variances = (squares @ present.T)[None]
        chi = sums.reshape(longest, len(block), -1, channels) ** 2 / (variances[..., None] + 1e-6)
        for excess in np.maximum(chi[..., 0] - straight, chi.sum(axis=-1) - curved).transpose(1, 2, 0):
            places = np.flatnonzero(excess > 0)
            places = places[np.argsort(-excess.flat[places])][: 8 * TRIED]
            yield [(place // longest, place % longest + 1) for place in places.tolist()]
