"""Total effects and the slopes of edges, as sentences in the data's units."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from driftgraph.findings import Edge
from driftgraph.findings.effects import EffectCurve, TotalEffect
from driftgraph.report.text.wording import amount, counted, in_brackets, interval, joined, percent, source_name

UNCONFOUNDED = "if nothing unmeasured acts on both"


def total_effect_sentences(effects: Iterable[TotalEffect]) -> Iterator[str]:
    """The rows of one question share their assumption, so only the last of them states it."""
    for _, group in groupby(effects, lambda effect: (effect.cause, effect.outcome, effect.assumes)):
        *first, last = group
        yield from (total_effect_sentence(effect.model_copy(update={"assumes": None})) for effect in first)
        yield total_effect_sentence(last)


def total_effect_sentence(effect: TotalEffect) -> str:
    """The number, and beside it what it rests on."""
    outcome = effect.outcome if effect.category is None else f"the share of {effect.category} in {effect.outcome}"
    if effect.status != "estimated" or effect.value is None:
        cause = _change(effect) if effect.cause_levels or effect.sustained else effect.cause
        bounds = (
            f"Either way, it lies from {interval(min(effect.bounds), max(effect.bounds))}." if effect.bounds else None
        )
        parts = [f"The data can't tell the effect of {cause} on {outcome}.", effect.reason, bounds]
    elif effect.low == effect.high == 0:
        parts = [f"There is no effect of {effect.cause} on {outcome}.", effect.reason]
    else:
        moved = _moves(outcome, effect.value, effect.low, effect.high)
        after = f" after {counted(effect.lag, 'time step')}" if effect.lag else ""
        held = f", adjusted for {joined(effect.adjusted_for, 4)}" if effect.adjusted_for else ""
        parts = [f"Over all paths, {_change(effect)} {moved}{after}{held}."]
    if steps := joined(f"{amount(later.value, signed=True)} after {later.lag}" for later in effect.later[:4]):
        parts.append(f"Later: {steps} steps.")
    return " ".join(filter(None, [*parts, effect.assumes, _robustness(effect)]))


def _change(effect: TotalEffect) -> str:
    if len(effect.cause_levels) != 2:
        return (
            f"a lasting rise of {effect.cause} by one unit" if effect.sustained else f"one unit more of {effect.cause}"
        )
    move = f"{effect.cause} from {effect.cause_levels[0]} to {effect.cause_levels[1]}"
    return f"a lasting move of {move}" if effect.sustained else f"moving {move}"


def _robustness(effect: TotalEffect) -> str | None:
    if effect.robustness is None or effect.low is None or effect.high is None:
        return None
    if effect.low <= 0 <= effect.high:
        return "The interval includes zero, so there may be no effect."
    share = percent(min(max(effect.robustness, 0.01), 0.99))
    return f"To undo it, a hidden cause would have to explain {share} of what is left of the variance of both."


def effect_sentence(edge: Edge) -> str | None:
    """Only an arrow has an effect. Another edge has a slope, which a hidden cause or the reverse arrow could give."""
    if edge.effect is None:
        return None
    source, moved = source_name(edge), _moves(edge.target, edge.effect, edge.effect_low, edge.effect_high)
    curved = " That is a mean: the curve rises in places and falls in others." if edge.sign == 0 else ""
    if edge.directed:
        return f"With the other causes held, one unit more of {source} {moved}, {UNCONFOUNDED}.{curved}"
    bounds = in_brackets(edge.effect_low, edge.effect_high)
    caveat = f"That is an effect only if {source} is the cause"
    return f"The slope of {edge.target} on {source} is {amount(edge.effect)}{bounds}. {caveat}.{curved}"


def curve_target(curve: EffectCurve) -> str:
    return curve.target if curve.category is None else f"share of {curve.category} in {curve.target}"


def _moves(target: str, size: float, low: float | None, high: float | None) -> str:
    return f"changes {target} by {amount(size, signed=True)}{in_brackets(low, high)}"
