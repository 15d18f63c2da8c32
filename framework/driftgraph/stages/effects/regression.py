"""The one regression behind every effect: a mechanism of a target, with some terms held."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import tee
from typing import NamedTuple

import numpy as np

from driftgraph.models import Models
from driftgraph.models.context_design import ContextDesign
from driftgraph.models.mechanism.basis import Basis
from driftgraph.models.mechanism.fitted import SPARE_ROWS, Mechanism, fit
from driftgraph.models.mechanism.inputs import Inputs, Term, columns, evenly, ordinary_rows
from driftgraph.models.mechanism.terms import ROWS_FOR_A_BASIS, always_held, values_of
from driftgraph.models.mechanism.uncertainty import clusterings
from driftgraph.numerics.arrays import Bools, Floats, Ints, as_span, standardise
from driftgraph.numerics.least_squares import Ridge
from driftgraph.stages.effects.common import CannotTellError
from driftgraph.stages.effects.designs import Design
from driftgraph.stages.effects.predetermined import instrumented
from driftgraph.stages.effects.proxies import Proxies, without_proxy_noise

Blocks = dict[Term, Floats]  # (columns, rows) by term

STRAIGHT, FACTORS, BENDS, PRODUCTS = range(-4, 0)  # in place of a node, for columns that enter without curves
MOST_OTHERS = 64  # columns
ROWS_FOR_ANOTHER = 4
KEPT_SHARE = 0.8  # of the rows. Sooner than lose more to the gaps of a weak confounder, those take its mean
CHANCE_PICKS = 3  # how many unrelated terms a selection may be expected to let in


class Adjustment(NamedTuple):
    causes: frozenset[Term]  # the graph's own. They may have curves and products
    others: frozenset[Term] = frozenset()  # held in case the search missed their edges. They enter straight

    def without(self, terms: Iterable[Term]) -> Adjustment:
        gone = set(terms)
        return Adjustment(self.causes - gone, self.others - gone)


class Fit(NamedTuple):
    mechanisms: list[Mechanism]  # one for each column of the target
    rows: Ints
    blocks: Blocks
    held: list[Term]
    depth: int = 0  # which of the design's ways it took


@dataclass(frozen=True)
class Regression:
    """What all the fits for one question share."""

    models: Models
    design: Design
    usable: Bools  # the rows
    involved: tuple[int, ...] = ()  # the variables whose seasons are held
    proxies: Proxies | None = None
    has_feedback: bool = False  # whether the noise acts on later inputs, other than the target's own past

    def observe(self, target: int, cause: Blocks, adjustment: Adjustment) -> Fit:
        """The rows and columns to fit, without mechanisms as yet."""
        table = self.models.table
        seasons = [(node, 0) for node in always_held(table, self.involved) if table.nodes[node].role == "season"]
        terms = [*sorted(adjustment.causes), *seasons]
        blocks = cause | {term: values_of(self.models, term, self.involved) for term in terms}
        others = {term: values_of(self.models, term) for term in sorted(adjustment.others)}
        outcome = columns(table, target)
        needed = np.concatenate([*blocks.values(), outcome])
        kept = self.usable & ~np.isnan(needed.sum(axis=0))
        others = {term: block for term, block in others.items() if np.isnan(block[0, kept]).sum() < kept.sum() / 2}
        complete = kept & ~np.isnan(sum((block[0] for block in others.values()), np.zeros(len(kept))))
        rows = np.flatnonzero(complete if complete.sum() >= KEPT_SHARE * kept.sum() else kept)
        if len(rows) <= SPARE_ROWS:
            raise CannotTellError("Too few rows have all the values that it takes, outside experiments on the outcome.")
        rows = rows[ordinary_rows(_filled(np.concatenate([needed, *others.values()])[:, as_span(rows)]))]
        span = as_span(rows)
        blocks = {term: block[:, span] for term, block in blocks.items()}
        others = {term: _filled(block[:, span]) for term, block in others.items()}
        others = self._affordable(others, blocks, list(cause), outcome[:, rows], rows)
        blocks |= {(STRAIGHT, place): block for place, block in enumerate(others.values())}
        return Fit([], rows, blocks, [*sorted([*adjustment.causes, *others]), *seasons])

    def fit(self, target: int, observed: Fit) -> Fit:
        table, rows, mechanisms = self.models.table, observed.rows, []
        clusters = clusterings(table.context, rows)
        for column in columns(table, target)[:, rows]:
            blocks, outcome = observed.blocks, column
            values = np.concatenate(list(blocks.values()))
            ways, offered = tee(self.design.ways(rows, values, outcome))
            if self.proxies:
                offered, first = tee(offered)
                factors, outcome = without_proxy_noise(self.proxies, rows, values, outcome, next(first))
                blocks = blocks | {(FACTORS, 0): factors}
                values = np.concatenate([values, factors])
            inputs = Inputs.of(table, target, {term: len(block) for term, block in blocks.items()}, values)
            if (
                mechanism := fit(inputs, values, outcome, ways, clusters, self._basis(inputs, rows, values, outcome))
            ) is None:
                raise CannotTellError("Too few rows are left once the context and the other causes are held.")
            size = len(rows) - len(mechanism.weights) - mechanism.freedom
            depth, held = next((depth, way) for depth, way in enumerate(offered) if way.size == size)
            if self.has_feedback:
                mechanism = instrumented(mechanism, values, outcome, held, clusters)
            mechanisms.append(self.design.widened(mechanism, rows, values, outcome, held))
        return Fit(mechanisms, rows, blocks, observed.held, depth)

    def _basis(self, inputs: Inputs, rows: Ints, values: Floats, outcome: Floats) -> Basis | None:
        """Of a long table, some rows choose the curves. Otherwise the fit itself does."""
        if len(rows) <= 2 * ROWS_FOR_A_BASIS:
            return None
        some = evenly(len(rows), ROWS_FOR_A_BASIS)
        ways = self.design.ways(rows[some], values[:, some], outcome[some])
        trial = fit(inputs, values[:, some], outcome[some], ways, [])
        return trial.basis if trial else None

    def _affordable(self, others: Blocks, blocks: Blocks, cause: list[Term], outcome: Floats, rows: Ints) -> Blocks:
        """All of them or, where they are many, those that go with the cause or the outcome (Belloni et al. 2014)."""
        room = min(self.design.independent_rows(rows) // ROWS_FOR_ANOTHER, MOST_OTHERS)
        widths = np.array([len(block) for block in others.values()], dtype=int)
        if widths.sum() <= room:
            return others
        given = [block for term, block in blocks.items() if term not in cause]
        ends = np.concatenate([*(blocks[term] for term in cause), outcome])
        held = next(self.design.ways(rows, np.concatenate(list(blocks.values())), outcome[0]))
        left = standardise(_residuals(np.concatenate([ends, *others.values()]), given, held))
        chi_squares = ((left[: len(ends)] @ left[len(ends) :].T) ** 2).sum(axis=0) / len(rows)
        best = np.maximum.reduceat(chi_squares, widths.cumsum() - widths)
        ranked = np.argsort(-best, kind="stable")
        chosen = ranked[(widths[ranked].cumsum() <= room) & (best[ranked] > 2 * np.log(widths.sum() / CHANCE_PICKS))]
        return {term: block for place, (term, block) in enumerate(others.items()) if place in chosen}


def _filled(block: Floats) -> Floats:
    """With each column's mean in its gaps."""
    gaps = np.isnan(block)
    return np.where(gaps, np.nanmean(block, axis=1, keepdims=True), block) if gaps.any() else block


def _residuals(values: Floats, given: list[Floats], held: ContextDesign) -> Floats:
    """(columns, rows) less their straight regression on the context and on some blocks."""
    values = held.residualize(values)
    return Ridge(held.residualize(standardise(np.concatenate(given)))).residuals(values) if given else values
