"""One question put to one graph: the rows, the design and the controls that each of its regressions takes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from driftgraph.models import Models
from driftgraph.models.mechanism.terms import always_held
from driftgraph.numerics.arrays import Bools
from driftgraph.search import acted_on
from driftgraph.stages.effects.adjustment import Unrolled
from driftgraph.stages.effects.designs import Design, FreeLevels, Planned, planned
from driftgraph.stages.effects.estimator import Estimate, Estimator
from driftgraph.stages.effects.links import Links
from driftgraph.stages.effects.precedence import Precedence
from driftgraph.stages.effects.proxies import find_proxies
from driftgraph.stages.effects.question import LONGEST_LAG, Question
from driftgraph.stages.effects.regression import Adjustment, Regression
from driftgraph.stages.effects.sustained import SteadyState
from driftgraph.stages.fitted_graph import FittedGraph


class Inquiry:
    def __init__(self, found: FittedGraph, asked: Question) -> None:
        self.found, self.asked, self.links = found, asked, Links(found)
        self.order = Precedence(asked.table, found.settings, asked.cause)
        self._models = found.models if asked.table is found.table else Models(asked.table)
        self._involved = self.links.ancestors([asked.cause, asked.outcome])
        self._after = self.links.descendants([asked.cause])

    @cached_property
    def design(self) -> Design:
        table, found = self.asked.table, self.found
        breaks = tuple(
            sorted({stamp for variable in self._involved & found.changing for stamp in found.breaks(variable)})
        )
        return planned(table, self.asked.cause) or FreeLevels(
            table.context, breaks if self._involved & found.changing else None
        )

    @property
    def is_planned(self) -> bool:
        return isinstance(self.design, Planned)

    def graph(self, lag: int) -> Unrolled:
        return Unrolled(self.found, self.links, self.asked, self.order, lag, self.is_planned)

    @cached_property
    def first_lag(self) -> int:
        """The fewest steps that a possible path, or a shared hidden cause, takes. 0 where there is none."""
        asked = self.asked
        if asked.lag is not None or self.is_planned:
            return asked.lag or 0
        links = [link for link in self.links.possible if link.target != asked.cause]
        steps = {asked.cause: 0}
        for source, target, lag, marks, _ in self.links.all:
            ends = (source, target) if lag or source == asked.cause else (target, source)
            if marks == "<->" and ends == (asked.cause, asked.outcome):
                steps[asked.outcome] = min(lag, steps.get(asked.outcome, lag))
        for _ in self._after if any(link.lag for link in links) else ():  # Bellman and Ford
            for source, target, lag, *_ in links:
                if source in steps:
                    steps[target] = min(steps.get(target, LONGEST_LAG), steps[source] + lag)
        return steps.get(asked.outcome, 0)

    def estimate(self, lag: int, adjustment: Adjustment) -> Estimate:
        """Raises a CannotTellError where the rows do not allow it."""
        asked, table = self.asked, self.asked.table
        on_paths = (self._after & self.links.ancestors([asked.outcome], asked.cause)) | {asked.outcome}
        seasons = tuple(node for node in always_held(table, self._involved) if table.nodes[node].role == "season")
        regression = Regression(self._models, self.design, unharmed_rows(self.found, on_paths), seasons)
        if self.is_planned:
            return Estimator(asked, regression).estimate(lag, self._at_one_time(adjustment, lag))
        if table.nodes_with("factor") and not self.order.is_randomized:
            own = frozenset(term for term in adjustment.others if term[0] in (asked.cause, asked.outcome))
            adjustment = adjustment._replace(others=own)  # the others measure the factors
            held = {asked.cause, *(variable for variable, _ in adjustment.causes)}
            regression = replace(
                regression, proxies=find_proxies(self._models, self.links, on_paths, held, sorted({0, lag}))
            )
        # Over several steps, the noise holds the shocks in between, those of the cause among them.
        is_projection = (
            not asked.sustained and lag > 0 and (asked.outcome, 1) not in adjustment.causes | adjustment.others
        )
        if is_projection:
            regression = replace(regression, design=self._one_step_design)
        has_feedback = is_projection or self.links.feeds_back(on_paths, on_paths | {asked.cause})
        estimator = Estimator(asked, replace(regression, has_feedback=has_feedback))
        if asked.sustained:
            before = {variable for variable, steps in adjustment.causes | adjustment.others if steps == lag}
            return SteadyState(self.links, estimator).estimate(before)
        return estimator.estimate(lag, adjustment)

    @cached_property
    def _one_step_design(self) -> Design:
        """As fine as the outcome's own mechanism needs. The overlapping noise of a projection would pass for drift."""
        design, outcome = self.design, self.asked.outcome
        if not isinstance(design, FreeLevels) or design.breaks is None:
            return design
        regression = Regression(self._models, design, unharmed_rows(self.found, [outcome]))
        terms = Adjustment(frozenset({(outcome, 1), *self.found.terms(outcome)}))
        return replace(design, depth=regression.fit(outcome, regression.observe(outcome, {}, terms)).depth)

    def _at_one_time(self, adjustment: Adjustment, lag: int) -> Adjustment:
        """A step lasts, so the past of what it acts on is among its effects."""
        affected = self.links.descendants([self.asked.cause, self.asked.outcome], surely=True)
        terms = adjustment.causes | adjustment.others
        kept = {variable for variable, steps in terms if steps == lag} - affected
        return Adjustment(
            frozenset(term for term in adjustment.causes if term[0] in kept),
            frozenset(term for term in adjustment.others if term[0] in kept and term[1] == lag),
        )


def unharmed_rows(found: FittedGraph, variables: Collection[int]) -> Bools:
    """Those outside the experiments that acted on any of these variables, which may cut it off from its causes."""
    table = found.table
    harmed = [
        domain for domain, targets in acted_on(table, found.settings).items() if not targets.isdisjoint(variables)
    ]
    return ~np.isin(table.context.domain, harmed) if table.context and harmed else np.ones(table.rows, dtype=bool)
