"""Each variable's likely lagged causes. A cause's innovation must foretell the effect's, as no far shift does."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from driftgraph.models.innovations import Cause, Innovation, Innovations
from driftgraph.numerics.arrays import Floats, as_span
from driftgraph.numerics.least_squares import cholesky, solve
from driftgraph.numerics.shift_null import shift_p_value

MOST_CAUSES = 6  # of other variables, or far lags of its own
MOST_FURTHER_LAGS = 3  # of each variable, which become nodes. The rest only serve its innovation
TRIED = 3  # sources for each variable in a round
CHANNELS = 3  # of a source: its innovation, and that of two curves
CELLS_AT_ONCE = 2**24
PERSISTENT = 0.25  # a memory that fakes edges, though a short series may be unable to prove it


def lagged_causes(innovations: Innovations) -> dict[int, list[Cause]]:
    """Forward selection, in rounds. Each round adds at most one cause to each variable."""
    variables = innovations.table.variables
    found: dict[int, list[Cause]] = {variable: [] for variable in variables}
    sources = np.zeros((len(variables), CHANNELS, innovations.line[-1] + 1), dtype=np.float32)
    targets, causes = np.zeros_like(sources[:, 0]), {}

    def update(variable: int) -> Innovation:
        fit = innovations.of(variable, found[variable])
        targets[variable], causes[variable] = innovations.on_line(_bounded(fit.features[:1]))[0], fit.causes
        return fit

    for variable in variables:
        channels = _as_source(innovations, variable, update(variable))
        sources[variable, : len(channels)] = innovations.on_line(channels)
    active = list(variables)
    for _ in range(MOST_CAUSES):
        # As in Benjamini and Hochberg's procedure, each cause that is found makes room for more.
        share = max(sum(len(dict(own)) for own in found.values()), 1) / len(variables) ** 2
        levels, asked, active = (
            np.minimum(share, 0.25) * innovations.levels(np.arange(1, innovations.longest + 1)),
            active,
            [],
        )
        for variable, candidates in zip(asked, _candidates(targets[asked], sources, levels), strict=True):
            fresh = [cause for cause in candidates if cause not in causes[variable]]
            fresh = [cause for cause in fresh if cause[0] != variable or innovations.may_recall(variable, cause[1])]
            fresh = list({source: (source, lag) for source, lag in reversed(fresh)}.values())
            fresh.sort(key=candidates.index)
            fit = innovations.of(variable, found[variable]) if fresh else None
            for source, lag in fresh[:TRIED]:
                if fit and _p_value(innovations, fit, sources[source], lag) < levels[lag - 1]:
                    found[variable].append((source, lag))
                    # Where only the source's change acts, its level explains little without the lags before it.
                    if _p_value(innovations, update(variable), sources[source], lag) < levels[lag - 1]:
                        before = [(source, lag + own) for v, own in causes[source] if v == source][:MOST_FURTHER_LAGS]
                        found[variable] += [
                            c for c in before if c[1] <= innovations.longest and c not in found[variable]
                        ]
                        update(variable)
                    active.append(variable)
                    break
        if not active:
            break
    return {variable: _as_nodes(innovations, variable, found[variable], causes[variable]) for variable in variables}


def _bounded(features: Floats) -> Floats:
    """A few wild rows must not be all the evidence, nor drown the rest."""
    bounded = np.tanh(features / 3) * 3
    present = features[0] != 0
    return (bounded - bounded.sum(axis=1, keepdims=True) / max(present.sum(), 1)) * present


def _as_source(innovations: Innovations, variable: int, own: Innovation) -> Floats:
    """A source may know nothing of the future. In a short panel its innovation does, so its own values stand in."""
    rows = ~np.isnan(innovations.table.values[variable])
    if not (baseline := innovations.baseline(rows)).is_short:
        return _bounded(own.features[:CHANNELS])
    values = baseline.behind(innovations.plain(variable)[:CHANNELS, :-1][:, rows])
    channels = np.zeros((len(values), len(rows)))
    channels[:, rows] = values / (values.std(axis=1, keepdims=True) + 1e-12)
    return _bounded(channels)


def _candidates(targets: Floats, sources: Floats, levels: Floats) -> Iterator[list[Cause]]:
    """For each target, the (source, lag) that come near their level as if the rows were independent, clearest first."""
    from scipy.special import chdtri

    flat, longest = sources.reshape(-1, sources.shape[-1]), len(levels)
    straight, curved = (chdtri(freedom, np.minimum(4 * levels, 1))[:, None, None] for freedom in (1, CHANNELS))
    size = max(CELLS_AT_ONCE // (longest * len(flat)), 1)
    present = (sources[:, 0] != 0).astype(np.float32)
    for block in (targets[start : start + size] for start in range(0, len(targets), size)):
        squares = block * block
        sums = np.array([block[:, lag:] @ flat[:, :-lag].T for lag in range(1, longest + 1)])
        if present.mean() < 0.5:  # the rows in which both are present vary with the lag
            variances = np.array([squares[:, lag:] @ present[:, :-lag].T for lag in range(1, longest + 1)])
        else:
            variances = (squares @ present.T)[None]
        chi = sums.reshape(longest, len(block), -1, CHANNELS) ** 2 / (variances[..., None] + 1e-6)
        for excess in np.maximum(chi[..., 0] - straight, chi.sum(axis=-1) - curved).transpose(1, 2, 0):
            places = np.flatnonzero(excess > 0)
            places = places[np.argsort(-excess.flat[places])][: 8 * TRIED]
            yield [(place // longest, place % longest + 1) for place in places.tolist()]


def _p_value(innovations: Innovations, fit: Innovation, source: Floats, lag: int) -> float:
    """The source is judged by what it adds to the regressors so far."""
    if not fit.rows.any():
        return 1.0
    past = np.zeros((len(source), len(fit.rows)))
    values = source.take(innovations.line[fit.rows] - lag, axis=1).astype(float)
    if len(fit.regressors):
        values -= solve(cholesky(fit.instruments @ fit.instruments.T), fit.regressors @ values.T).T @ fit.instruments
    past[:, as_span(np.flatnonzero(fit.rows))] = values
    return shift_p_value(
        innovations.on_line(_bounded(fit.features[:1])), innovations.on_line(past), 2 * innovations.longest
    )


def _as_nodes(innovations: Innovations, variable: int, found: list[Cause], causes: list[Cause]) -> list[Cause]:
    """A test needs the rows in which all its nodes are present, so a further lag must not cost many."""
    kept, rows = list[Cause](), ~np.isnan(innovations.table.values[variable])
    if (variable, 1) not in causes and innovations.memory(variable).persistence > PERSISTENT:
        causes = [(variable, 1), *causes]
    for source, lag in causes:
        both = rows & ~np.isnan(innovations.plain(source)[0, innovations.earlier(lag)])
        others = [cause for cause in kept if cause[0] == source and cause not in found]
        is_needed = (source, lag) in found or not any(cause[0] == source for cause in kept)
        if is_needed or (len(others) < MOST_FURTHER_LAGS and both.sum() > 0.7 * rows.sum()):
            kept.append((source, lag))
            rows = both
    return kept
