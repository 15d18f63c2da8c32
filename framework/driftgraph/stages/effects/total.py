"""The total effect of one variable on another: one interval over all readings of the graph, or why there is none."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

from driftgraph.data.names import lagged_name
from driftgraph.errors import listing
from driftgraph.findings.effects import LaterEffect, TotalEffect
from driftgraph.models.mechanism.inputs import Term, column_labels
from driftgraph.plugin.contracts.questions import EffectQuestion
from driftgraph.stages.effects.adjustment import Reading, Unrolled
from driftgraph.stages.effects.assumptions import assumptions, robustness_value
from driftgraph.stages.effects.common import CannotTellError
from driftgraph.stages.effects.designs import Planned
from driftgraph.stages.effects.estimator import MOST_CATEGORIES, Estimate
from driftgraph.stages.effects.inquiry import Inquiry
from driftgraph.stages.effects.question import resolve
from driftgraph.stages.fitted_graph import FittedGraph

Fields = dict[str, Any]  # of a TotalEffect

LATER_LAGS = 5  # beyond the first, and beside those of the pair's own edges
ROUNDING = 1e-6  # of a value, within which exact fits agree
SETTLE = "If you know which comes first, say so in `knowledge`."


class Alternative(NamedTuple):
    condition: str  # that ends "It is 2 if ..."
    estimate: Estimate | None  # None: exactly zero

    def interval(self, answer: int) -> tuple[float, float]:
        """Its middle, and half its width."""
        if self.estimate is None:
            return 0.0, 0.0
        value = float(self.estimate.values[answer])
        return value, float(self.estimate.reaches[answer]) + ROUNDING * abs(value)


def total_effects(found: FittedGraph, question: EffectQuestion) -> list[TotalEffect]:
    """One for each move of the cause, and for each category of an outcome that has more than two."""
    asked = resolve(found.table, question)
    inquiry = Inquiry(found, asked)
    named: Fields = {"cause": question.cause, "outcome": question.outcome, "sustained": asked.sustained}
    if len(asked.moves) >= MOST_CATEGORIES:
        reason = f"{question.cause!r} has over {MOST_CATEGORIES} categories. Name two of them in `values`."
        return [TotalEffect(**named, status="can't tell", reason=reason)]
    rows = list(
        product(map(asked.labels, asked.moves) if asked.moves else [[]], column_labels(asked.table, asked.outcome))
    )
    first = _at_lag(inquiry, inquiry.first_lag, len(rows))
    later = {lag: _at_lag(inquiry, lag, len(rows)) for lag in _later_lags(inquiry)}
    effects = []
    for place, (levels, category) in enumerate(rows):
        known = [
            LaterEffect(lag=lag, **{key: answers[place][key] for key in ("value", "low", "high")})
            for lag, answers in later.items()
            if answers[place]["status"] == "estimated" and "reason" not in answers[place]
        ]
        lag = 0 if asked.sustained else inquiry.first_lag
        effects.append(
            TotalEffect(**named, **first[place], cause_levels=levels, category=category, lag=lag, later=known)
        )
    return effects


def _later_lags(inquiry: Inquiry) -> list[int]:
    asked, first, links = inquiry.asked, inquiry.first_lag, inquiry.links.all
    if asked.lag is not None or asked.sustained or inquiry.is_planned or not any(link.lag for link in links):
        return []
    direct = {link.lag for link in links if link[:2] == (asked.cause, asked.outcome)}
    return sorted(lag for lag in {*range(first + LATER_LAGS + 1), *direct} if lag > first)


def _at_lag(inquiry: Inquiry, lag: int, count: int) -> list[Fields]:
    asked, order = inquiry.asked, inquiry.order
    if asked.outcome not in (order.ever if lag or asked.sustained else order.at_once):
        cause, outcome = _names(inquiry, [(asked.cause, lag), (asked.outcome, 0)])
        reason = f"The knowledge rules out every path from {cause!r} to {outcome!r}."
        return [{"status": "estimated", "value": 0.0, "low": 0.0, "high": 0.0, "reason": reason}] * count
    graph = inquiry.graph(lag)
    try:
        _refuse_hidden_causes(inquiry, graph, graph.shares_hidden_cause)
        # Over time, the outcome of one step is only one more variable at the cause's side.
        read = inquiry.graph(1) if inquiry.builds_up and not lag else graph
        alternatives = _alternatives(inquiry, read, read.readings())
        _refuse_failed_instruments(inquiry, graph, alternatives[0].estimate)
    except CannotTellError as error:
        return [{"status": "can't tell", "reason": str(error)}] * count
    return [_verdict(inquiry, graph, alternatives, answer) for answer in range(count)]


def _alternatives(inquiry: Inquiry, graph: Unrolled, readings: list[Reading]) -> list[Alternative]:
    """The first has an estimate: that of the likeliest reading in which the cause comes before the outcome."""
    cause, outcome = _quoted(inquiry, graph, [graph.cause]), _quoted(inquiry, graph, [graph.outcome])
    estimate = cache(partial(inquiry.estimate, graph.lag))
    doubtful = frozenset().union(*(reading.causes for reading in readings)) - {graph.outcome}
    alternatives = []
    for reading in readings:
        if reading.adjustment is None:
            continue
        _refuse_hidden_causes(inquiry, graph, reading.confounded)
        sides = (("follows", reading.causes), ("comes before", doubtful - reading.causes))
        places = " and ".join(f"{side} {_quoted(inquiry, graph, sorted(nodes))}" for side, nodes in sides if nodes)
        alternatives.append(Alternative(f"{cause} {places}" if places else "", estimate(reading.adjustment)))
        if reading.unordered:
            others = listing(_names(inquiry, sorted(reading.unordered)), most=4)
            condition = f"{cause} also acts on {others}"
            alternatives.append(Alternative(condition, estimate(reading.adjustment.without(reading.unordered))))
    if not alternatives:
        raise CannotTellError(
            f"The graph has {outcome} before {cause}. If that is right there is no effect, but only `knowledge` can "
            "make it certain."
        )
    if any(reading.may_be_zero for reading in readings):
        alternatives.append(Alternative(f"{outcome} comes first", None))
    return alternatives


def _verdict(inquiry: Inquiry, graph: Unrolled, alternatives: list[Alternative], answer: int) -> Fields:
    """Readings that differ by less than their sampling error share one interval."""
    intervals = [alternative.interval(answer) for alternative in alternatives]
    (value, reach), main = intervals[0], alternatives[0].estimate
    assert main
    low = min(middle - half for middle, half in intervals)
    high = max(middle + half for middle, half in intervals)
    assumes = assumptions(inquiry)
    apart = [place for place, (other, half) in enumerate(intervals) if abs(other - value) > max(reach, half)]
    if graph.outcome in graph.open and not inquiry.asked.sustained:  # however near zero the slope is
        apart += [place for place, alternative in enumerate(alternatives) if alternative.estimate is None]
    unverified = [] if inquiry.is_planned else graph.unverified
    if apart and graph.open.issuperset(unverified):
        place = max(apart, key=lambda place: abs(intervals[place][0] - value))
        other = f"{intervals[place][0]:.3g} if {alternatives[place].condition}"
        first = alternatives[0].condition
        reason = f"It is {value:.3g} if {first}, and {other}." if first else f"It is {other}, and {value:.3g} if not."
        bounded = {"bounds": [low, high], "assumes": assumes} if graph.is_fully_read else {}
        return {"status": "can't tell", "reason": f"{reason} {SETTLE}", **bounded}
    if unverified:
        pair = f"{_quoted(inquiry, graph, [graph.cause])} and {_quoted(inquiry, graph, unverified)}"
        otherwise = "" if apart else f" If nothing does, it is {value:.3g}."
        return {
            "status": "can't tell",
            "reason": f"The marks allow that something unmeasured acts on both {pair}.{otherwise}",
        }
    return {
        "status": "estimated",
        "value": value,
        "low": low,
        "high": high,
        "adjusted_for": _names(inquiry, main.held) + _context_held(inquiry),
        "assumes": assumes,
        "robustness": robustness_value(float(main.t_values[answer]), main.freedom),
    }


def _refuse_hidden_causes(inquiry: Inquiry, graph: Unrolled, nodes: Iterable[int]) -> None:
    if nodes := sorted(nodes):
        chances = [hidden for node in nodes if (hidden := graph.hidden_chance(node)) is not None]
        odds = f", with a probability of {min(max(chances), 0.99):.2f}" if chances else ""
        pair = f"{_quoted(inquiry, graph, [graph.cause])} and {_quoted(inquiry, graph, nodes)}"
        raise CannotTellError(f"Something unmeasured may act on both {pair}: the graph links them so{odds}.")


def _refuse_failed_instruments(inquiry: Inquiry, graph: Unrolled, main: Estimate | None) -> None:
    """Given the cause, an instrument goes with the outcome only if the cause is a collider with something hidden."""
    assert main
    mechanism = main.mechanism
    held = [node for node in graph.instruments if graph.term(node) in mechanism.inputs.places]
    if failed := [node for node in held if mechanism.depends_on(graph.term(node))]:
        cause, outcome = _quoted(inquiry, graph, [graph.cause]), _quoted(inquiry, graph, [graph.outcome])
        raise CannotTellError(
            f"By the knowledge, {_quoted(inquiry, graph, failed)} can reach {outcome} only through {cause}, yet goes "
            f"with it while {cause} is held. So something unmeasured acts on both, or that knowledge is wrong."
        )


def _context_held(inquiry: Inquiry) -> list[str]:
    table, design = inquiry.asked.table, inquiry.design
    factors = [] if inquiry.is_planned or inquiry.order.is_randomized else table.names(table.nodes_with("factor"))
    if table.context is None or (isinstance(design, Planned) and design.kind == "between"):
        return factors
    return [*factors, *table.context.columns]


def _names(inquiry: Inquiry, terms: Iterable[Term]) -> list[str]:
    return [lagged_name(inquiry.asked.table.nodes[node].name, lag) for node, lag in terms]


def _quoted(inquiry: Inquiry, graph: Unrolled, nodes: Iterable[int]) -> str:
    return listing(_names(inquiry, map(graph.term, nodes)))
