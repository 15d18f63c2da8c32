"""Total effects and the slopes of edges, as sentences in the data's units."""

from __future__ import annotations

from driftgraph.findings import Edge
from driftgraph.findings.effects import EffectCurve, TotalEffect
from driftgraph.report.text.wording import (
    amount,
    counted,
    in_brackets,
    joined,
    source_name,
)


def total_effect_sentence(effect: TotalEffect) -> str:
    if effect.status != "estimated" or effect.value is None:
        return f"The data can't tell the effect of {effect.cause} on {effect.outcome}. {effect.reason or ''}".strip()
    cause = f"one unit more of {effect.cause}"
    if len(effect.cause_levels) == 2:
        cause = f"moving {effect.cause} from {effect.cause_levels[0]} to {effect.cause_levels[1]}"
    outcome = effect.outcome if effect.category is None else f"the share of {effect.category} in {effect.outcome}"
    moved = _moves(outcome, effect.value, *((None, None) if effect.low == effect.high else (effect.low, effect.high)))
    after = f" after {counted(effect.lag, 'time step')}" if effect.lag else ""
    held = f", adjusted for {joined(effect.adjusted_for, 4)}" if effect.adjusted_for else ""
    steps = joined(f"{amount(later.value, signed=True)} after {later.lag}" for later in effect.later[:4])
    further = [f"Later: {steps} steps." if steps else "", effect.reason]
    return " ".join([f"Over all paths, {cause} {moved}{after}{held}.", *filter(None, further)])


def effect_sentence(edge: Edge) -> str | None:
    """Only an arrow has an effect. Another edge has a slope, which a hidden cause or the reverse arrow could give."""
    if edge.effect is None:
        return None
    source, moved = source_name(edge), _moves(edge.target, edge.effect, edge.effect_low, edge.effect_high)
    curved = " That is a mean: the curve rises in places and falls in others." if edge.sign == 0 else ""
    if edge.directed:
        return f"With the other causes held, one unit more of {source} {moved}.{curved}"
    bounds = in_brackets(edge.effect_low, edge.effect_high)
    caveat = f"That is an effect only if {source} is the cause"
    return f"The slope of {edge.target} on {source} is {amount(edge.effect)}{bounds}. {caveat}.{curved}"


def curve_target(curve: EffectCurve) -> str:
    return curve.target if curve.category is None else f"share of {curve.category} in {curve.target}"


def _moves(target: str, size: float, low: float | None, high: float | None) -> str:
    return f"changes {target} by {amount(size, signed=True)}{in_brackets(low, high)}"
