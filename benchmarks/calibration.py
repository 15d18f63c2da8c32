"""Fit the weights of the `weighed` orientation on untidy worlds, and plot its reliability on further ones.

python benchmarks/calibration.py [--worlds N] [--fresh N]
"""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import minimize
from scipy.special import expit

from driftgraph import DataError, DriftgraphError
from driftgraph.api.queries import study_of
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph_plugins.algorithms.cdnod.screened import screened_search
from driftgraph_plugins.orientation.weighed.at_once import AtOnce
from driftgraph_plugins.orientation.weighed.lagged import Lagged
from driftgraph_plugins.orientation.weighed.model import CONSTANT, WEIGHTS, Model, Signs
from driftgraph_plugins.orientation.weighed.strategy import Weighed, cases_of
from driftgraph_plugins.simulators.untidy import untidy_world

PLOT = Path(__file__).parents[1] / "docs" / "reliability.png"
FIRST_FRESH_SEED = 100_000
BANDS = [0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]
# Of each weight on a standardised sign. Every sign is there because it is expected to count a little.
PRIOR_MEAN, PRIOR_PRECISION = 0.04, 10.0


@dataclass
class Example:
    """The signs at one edge, and the truth about its source and target."""

    case: AtOnce | Lagged
    forward: bool
    backward: bool
    rough: bool = field(kw_only=True)


class Recorded(DriftgraphError):
    """Ends the search with the signs at its edges. No fitted weight has been used up to there."""


class Recording(Weighed):
    def propose(self, study, pattern):
        raise Recorded([(case, tuple(study.table.names(case.ends))) for case in cases_of(self.survey(study, pattern))])


def examples_from(seed: int) -> list[Example]:
    world, named = untidy_world(seed), []
    try:
        with one_blas_thread():
            screened_search(replace(study_of(world.frame, world.fields), strategies=(Recording(),)))
    except Recorded as recorded:
        named = recorded.args[0]
    except DataError as error:  # such as two columns that came out as exact copies
        print(f"World {seed} is refused: {error}")
    rough = "rough" in world.traits
    return [Example(case, ends in world.causes, ends[::-1] in world.causes, rough=rough) for case, ends in named]


def fit(examples: list[Example]) -> dict[str, Any]:
    at_once = [each for each in examples if isinstance(each.case, AtOnce)]
    lagged = [each for each in examples if isinstance(each.case, Lagged) and not each.case.is_own_past]
    own = [each for each in examples if isinstance(each.case, Lagged) and each.case.is_own_past]
    idle = [each for each in lagged if not each.forward]
    weights = fit_direction([each for each in at_once if each.forward or each.backward])
    directions = Model.of(weights | dict.fromkeys(("hidden", "idle", "backward", "forgetful"), {}))  # noqa: RUF024
    hidden = [each.case.signs_of_hidden(each.case.log_odds(directions)) for each in at_once]
    return weights | {
        "hidden": fit_logistic(hidden, [not (each.forward or each.backward) for each in at_once]),
        "idle": fit_logistic([each.case.doubts for each in lagged], [not each.forward for each in lagged]),
        "backward": fit_logistic([each.case.reversal for each in idle], [each.backward for each in idle]),
        "forgetful": fit_logistic([each.case.doubts for each in own], [not each.forward for each in own]),
    }


def fit_logistic(signs: list[Signs], truth: list[bool]) -> dict[str, float]:
    frame, outcome = pd.DataFrame(signs), np.array(truth, dtype=float)
    design = _standardised(frame)

    def loss(weights):
        log_odds = design @ weights
        return _log_loss(log_odds, outcome), design.T @ (expit(log_odds) - outcome)

    return _in_own_units(frame, _least(loss, np.arange(design.shape[1]) > 0))


def fit_direction(examples: list[Example]) -> dict[str, Any]:
    """Where each end acts on the other, either direction is half right."""
    outcome = np.array([each.forward / (each.forward + each.backward) for each in examples])
    troubles = pd.DataFrame([each.case.troubles for each in examples])
    votes = {kind: pd.DataFrame([each.case.votes[kind] for each in examples]) for kind in examples[0].case.votes}
    design, sizes = _standardised(troubles), {kind: np.sqrt((frame**2).mean()) for kind, frame in votes.items()}
    scaled = [(frame / sizes[kind]).to_numpy() for kind, frame in votes.items()]

    def unpacked(weights):
        """For each kind of vote, its weights and those of its distrust, whose constant stays at 0."""
        pieces = np.split(weights, np.cumsum([n for each in scaled for n in (each.shape[1], troubles.shape[1])])[:-1])
        return [(own, np.append(0, distrust)) for own, distrust in zip(pieces[::2], pieces[1::2], strict=True)]

    def loss(weights):
        parts = [(x, x @ (2 * w), expit(-design @ u)) for x, (w, u) in zip(scaled, unpacked(weights), strict=True)]
        log_odds = sum(total * trust for _, total, trust in parts)
        error = expit(log_odds) - outcome
        slopes = [(2 * x.T @ (error * t), design[:, 1:].T @ (error * total * t * (t - 1))) for x, total, t in parts]
        return _log_loss(log_odds, outcome), np.concatenate([slope for both in slopes for slope in both])

    count = sum(each.shape[1] + troubles.shape[1] for each in scaled)
    fitted = dict(zip(votes, unpacked(_least(loss, np.ones(count, dtype=bool))), strict=True))
    return {
        "votes": {kind: (2 * own / sizes[kind]).round(3).to_dict() for kind, (own, _) in fitted.items()},
        "distrust": {kind: _in_own_units(troubles, distrust) for kind, (_, distrust) in fitted.items()},
    }


def _least(loss, penalised):
    """The weights of least loss. Those that are penalised cannot be negative."""

    def with_prior(weights):
        (value, slope), own = loss(weights), (weights - PRIOR_MEAN) * penalised
        return value + PRIOR_PRECISION * own @ own / 2, slope + PRIOR_PRECISION * own

    bounds = [(0 if each else None, None) for each in penalised]
    return minimize(with_prior, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x


def _log_loss(log_odds, outcome):
    return np.sum(np.logaddexp(0, log_odds) - outcome * log_odds)


def _standardised(signs: pd.DataFrame):
    return np.column_stack([np.ones(len(signs)), (signs - signs.mean()) / (signs.std() + 1e-9)])


def _in_own_units(signs: pd.DataFrame, weights) -> dict[str, float]:
    slopes = weights[1:] / (signs.std() + 1e-9)
    return {CONSTANT: round(weights[0] - slopes @ signs.mean(), 3), **slopes.round(3).to_dict()}


def judged(model: Model, examples: list[Example]) -> pd.DataFrame:
    rows = []
    for each in examples:
        verdict, kind = each.case.verdict(model), "within a row" if isinstance(each.case, AtOnce) else "lagged"
        true = each.forward if verdict.ends == each.case.ends else each.backward
        if kind != "lagged" or not each.case.is_own_past:
            rows.append(
                (kind, each.rough, verdict.confidence, verdict.hidden, true, not (each.forward or each.backward))
            )
    return pd.DataFrame(rows, columns=["kind", "rough", "confidence", "hidden", "true", "neither"])


def plot_reliability(edges: pd.DataFrame) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.9), layout="constrained")
    panels = [
        ("confidence", "true", BANDS, "source acts on target"),
        ("hidden", "neither", np.linspace(0, 1, 6), "neither acts"),
    ]
    for axes, (said, truth, bands, meaning) in zip(figure.subplots(1, 2), panels, strict=True):
        axes.plot([0, 1], [0, 1], color="0.7", linewidth=1)
        for kind, own in edges.groupby("kind"):
            table = own.groupby(pd.cut(own[said], bands), observed=True).agg(
                said=(said, "mean"), share=(truth, "mean"), edges=(truth, "size")
            )
            print(f"\n{said}, {kind}\n{table.round(3)}")
            table = table[table.edges >= 10]
            error = np.sqrt(table.share * (1 - table.share) / table.edges)
            axes.errorbar(
                table.said, table.share, error, marker="o", markersize=4, label=f"{kind} ({len(own):,} edges)"
            )
        axes.set(xlabel=said, ylabel=f"share where {meaning}", xlim=(0, 1.02), ylim=(0, 1.02))
        axes.legend(frameon=False)
    figure.savefig(PLOT, dpi=110)
    drawn = edges.assign(drawn=edges.confidence >= 0.8, right=edges.true.where(edges.confidence >= 0.8).astype(float))
    print("\nThe share of the edges that are drawn, and of those that are right")
    print(drawn.groupby(["kind", "rough"])[["drawn", "right"]].mean().round(3))


def gather(seeds: range) -> list[Example]:
    return [each for found in Parallel(n_jobs=-1)(map(delayed(examples_from), seeds)) for each in found]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=2000, help="to fit on")
    parser.add_argument("--fresh", type=int, default=400, help="to check on")
    arguments = parser.parse_args()
    fitted = fit(gather(range(arguments.worlds)))
    WEIGHTS.write_text(json.dumps(fitted, indent=2) + "\n")
    plot_reliability(judged(Model.of(fitted), gather(range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + arguments.fresh))))
