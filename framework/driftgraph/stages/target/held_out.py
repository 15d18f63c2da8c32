"""How well the target is predicted in a domain, or a period, that the fit did not see."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from driftgraph.data import Context
from driftgraph.findings.target import Errors, HeldOut
from driftgraph.models import Models
from driftgraph.models.mechanism.terms import Observed, fit_module, module_terms
from driftgraph.numerics.arrays import Bools, Floats

MOST_FOLDS = 10  # of domains
PERIODS = 5


def held_out_errors(
    models: Models, target: int, neighbours: Collection[int], stable: Collection[int] | None
) -> tuple[Errors | None, list[HeldOut]]:
    """Over all the parts, and in each. Every set is judged on the same rows: those that have all the neighbours."""
    table = models.table
    assert table.context
    is_label = table.nodes[target].kind == "categorical"
    everyone = _observed(models, target, neighbours)
    sets = {"all": everyone} | ({} if stable is None else {"stable": _observed(models, target, stable)})
    parts, losses = [], []
    for about, is_held_out in _folds(table.context):
        judged = everyone.where(is_held_out[everyone.rows])
        if not 0 < len(judged.rows) < len(everyone.rows):
            continue
        guesses = {name: _predicted(models, target, own, is_held_out, judged) for name, own in sets.items()}
        guesses["none"] = everyone.targets[:, ~is_held_out[everyone.rows]].mean(axis=1, keepdims=True)
        if all(map(len, guesses.values())):
            losses.append({name: _losses(judged.targets, guess, is_label) for name, guess in guesses.items()})
            parts.append(HeldOut(**about, **_errors(losses[-1], is_label)))
    if not parts:
        return None, []
    pooled = {name: np.concatenate([each[name] for each in losses]) for name in losses[0]}
    return Errors(**_errors(pooled, is_label)), parts


def _observed(models: Models, target: int, predictors: Collection[int]) -> Observed:
    """Without hidden factors: they are estimated from the target too."""
    terms = module_terms(models.table, target, sorted(predictors))
    return models.observe(target, [term for term in terms if not models.table.nodes[term[0]].is_hidden])


def _folds(context: Context) -> Iterator[tuple[dict[str, Any], Bools]]:
    if context.has_domains:
        for fold in range(min(len(context.domains), MOST_FOLDS)):
            yield {"domains": context.domains[fold::MOST_FOLDS]}, context.domain % MOST_FOLDS == fold
        return
    for stamps in np.array_split(np.arange(len(context.stamps)), min(len(context.stamps), PERIODS)):
        start, end = context.times(stamps[[0, -1]])
        yield {"start": start, "end": end}, (context.stamp >= stamps[0]) & (context.stamp <= stamps[-1])


def _predicted(models: Models, target: int, observed: Observed, is_held_out: Bools, judged: Observed) -> Floats:
    """(the target's columns, judged rows), from a mechanism that is fitted to the other rows. Empty if too few."""
    mechanisms = fit_module(models, target, observed.where(~is_held_out[observed.rows]), None)
    values = observed.values[:, np.isin(observed.rows, judged.rows)]
    return np.array([mechanism.predict(values) for mechanism in mechanisms])


def _losses(truth: Floats, guess: Floats, is_label: bool) -> Floats:
    if not is_label:
        return (truth[0] - guess[0]) ** 2
    # The last share is that of the categories without a column of their own.
    actual, likeliest = (np.vstack([shares, 1 - shares.sum(axis=0)]).argmax(axis=0) for shares in (truth, guess))
    return (actual != likeliest).astype(float)


def _errors(losses: dict[str, Floats], is_label: bool) -> dict[str, Any]:
    errors = {name: float(each.mean() if is_label else each.mean() ** 0.5) for name, each in losses.items()}
    return {"rows": len(losses["all"]), "stable": None, **errors}
