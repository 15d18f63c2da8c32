"""How well a run ranks the pairs of variables, whatever its threshold."""

from __future__ import annotations

from abc import abstractmethod
from itertools import combinations
from typing import Literal

import numpy as np
from pydantic import Field

from driftgraph.findings import Findings
from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.plugin import Metric, Options, Truth
from driftgraph.plugin.contracts.metric import MOST_VARIABLES_WITH_TESTS

# Added to a pair's evidence, which is at most 1, so that what was drawn ranks above what was not.
ARROW, OPEN = 4.0, 2.0


class RankingOptions(Options):
    of: Literal["adjacencies", "arrows", "summary"] = Field(
        "adjacencies", description="Pairs at lag 0, ordered pairs at lag 0, or ordered pairs at any lag."
    )


class Ranking(Metric):
    scale = "share"
    Options = RankingOptions

    @abstractmethod
    def area(self, hits: Floats, misses: Floats) -> float:
        """From the true and the false pairs at each distinct score, highest first."""

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        names = sorted({*truth.variables, *(variable.name for variable in findings.variables)})
        node, of = {name: number for number, name in enumerate(names)}, self.options.of
        scores = (_by_weights if findings.weights else _by_tests)(findings, node, of)
        if scores is None:
            return None
        true, asked = _true_pairs(truth, node, of), ~np.eye(len(node), dtype=bool)
        if of == "adjacencies":
            scores, true, asked = np.maximum(scores, scores.T), true | true.T, np.triu(asked)
        if true[asked].all() or not true[asked].any():
            return None
        ties = np.unique(-scores[asked], return_inverse=True)[1]
        return min(self.area(*(np.bincount(ties, side[asked]).astype(float) for side in (true, ~true))), 1.0)


class AreaUnderROC(Ranking):
    """The chance that a true edge ranks above a false one, with ties counted as half.

    Pairs rank by the size of the algorithm's weights, or else the edges drawn come first, and p-values order the rest.
    An algorithm that gives neither has two ranks only, which puts it at a disadvantage.
    """

    name, title = "auroc", "AUROC"

    def area(self, hits: Floats, misses: Floats) -> float:
        return float(misses @ (hits.cumsum() - hits / 2) / (hits.sum() * misses.sum()))


class AreaUnderPrecisionRecall(Ranking):
    """The average precision: the mean, over the true edges, of the precision down to their rank in AUROC's ranking."""

    name, title = "auprc", "AUPRC"

    def area(self, hits: Floats, misses: Floats) -> float:
        return float(hits @ (hits.cumsum() / (hits + misses).cumsum()) / hits.sum())


def _true_pairs(truth: Truth, node: dict[str, int], of: str) -> Bools:
    further = {"adjacencies": truth.confounded, "summary": [edge[:2] for edge in truth.lagged or ()]}.get(of, ())
    true = np.zeros((len(node), len(node)), dtype=bool)
    for cause, effect in (*truth.arrows, *further):
        true[node[cause], node[effect]] = True
    return true


def _by_weights(findings: Findings, node: dict[str, int], of: str) -> Floats:
    scores = np.zeros((len(node), len(node)))
    for source, target, lag, weight in findings.weights:
        if of == "summary" or not lag:
            pair = node[source], node[target]
            scores[pair] = max(scores[pair], abs(weight))
    return scores


def _by_tests(findings: Findings, node: dict[str, int], of: str) -> Floats | None:
    """Each pair by the test that decided it. None where the run's tests were too many to keep."""
    first = findings.first_tests.p_values
    if findings.search and findings.search.tests and len(findings.variables) > MOST_VARIABLES_WITH_TESTS:
        return None
    evidence = np.zeros((len(node), len(node)))
    searched = [variable.name for variable in findings.variables]
    decided = dict(zip(combinations(searched, 2), first, strict=False))
    decided |= {separation.nodes: separation.p_value for separation in findings.separating_sets}
    for (x, y), p_value in decided.items():
        if x in node and y in node:  # not the context, or a lag
            evidence[node[x], node[y]] = evidence[node[y], node[x]] = _evidence(p_value)
    drawn = np.zeros_like(evidence)
    for edge in (edge for edge in findings.edges if of == "summary" or not edge.lag):
        a, b, own = node[edge.source], node[edge.target], _evidence(edge.p_value)
        drawn[a, b] = max(drawn[a, b], own + (ARROW if edge.directed and of != "adjacencies" else OPEN))
        if not (edge.lag or edge.marks.endswith(">")):
            drawn[b, a] = max(drawn[b, a], own + OPEN)
    return np.where(drawn > 0, drawn, evidence)


def _evidence(p_value: float | None) -> float:
    """In [0, 1], and on a log scale so that the least p-values stay apart."""
    least = np.finfo(float).tiny
    return 0.0 if p_value is None else float(np.log(max(p_value, least)) / np.log(least))


METRICS: list[type[Metric]] = [AreaUnderROC, AreaUnderPrecisionRecall]
