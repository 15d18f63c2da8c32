"""One question put to one graph: the rows, the design and the controls that each of its regressions takes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from driftgraph.models import Models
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
        self._on_paths = (self._after & self.links.ancestors([asked.outcome], avoiding=asked.cause)) | {asked.outcome}

    @cached_property
    def design(self) -> Design:
        asked, found = self.asked, self.found
        if design := planned(asked.table, asked.cause):
            return design
        if not self._involved & found.changing:
            return FreeLevels(asked.table.context, None)
        jumping = self.links.ancestors([asked.outcome], avoiding=asked.cause) & found.changing
        return FreeLevels(asked.table.context, tuple(sorted({at for each in jumping for at in found.breaks(each)})))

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
        asked = self.asked
        usable = unharmed_rows(self.found, self._on_paths)
        regression = Regression(self._models, self.design, usable, tuple(self._involved))
        if self.is_planned:
            adjustment = self._at_one_time(adjustment, lag)
        else:
            regression, adjustment = self._with_factors(regression, adjustment, lag)
            regression = self._with_feedback(regression, adjustment, lag)
        if self.builds_up:
            before = {variable for variable, steps in adjustment.causes | adjustment.others if steps == lag}
            return SteadyState(self.links, Estimator(asked, regression)).estimate(before)
        return Estimator(asked, regression).estimate(lag, adjustment)

    @cached_property
    def builds_up(self) -> bool:
        """Whether the answer is a steady state. A step is a lasting change already, unless memory delays its effect."""
        if not (self.asked.sustained and isinstance(self.design, Planned)):
            return self.asked.sustained
        has_memory = any(link.lag and link.target in self._on_paths for link in self.links.possible)
        return has_memory and self.design.kind != "between"

    def _with_factors(self, regression: Regression, adjustment: Adjustment, lag: int) -> tuple[Regression, Adjustment]:
        """The variables that would only be held in case of a missed edge measure the hidden factors instead."""
        asked = self.asked
        if not asked.table.nodes_with("factor") or self.order.is_randomized:
            return regression, adjustment
        own = frozenset(term for term in adjustment.others if term[0] in (asked.cause, asked.outcome))
        held = {asked.cause, *(variable for variable, _ in adjustment.causes)}
        proxies = find_proxies(self._models, self.links, self._on_paths, held, sorted({0, lag}))
        return replace(regression, proxies=proxies), adjustment._replace(others=own)

    def _with_feedback(self, regression: Regression, adjustment: Adjustment, lag: int) -> Regression:
        """Over several steps, the noise holds the shocks in between, and those of the cause act on later inputs."""
        asked = self.asked
        if lag and not asked.sustained and (asked.outcome, 1) not in adjustment.causes | adjustment.others:
            return replace(regression, design=self._one_step_design, has_feedback=True)
        return replace(regression, has_feedback=self.links.feeds_back(self._on_paths, self._on_paths | {asked.cause}))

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
