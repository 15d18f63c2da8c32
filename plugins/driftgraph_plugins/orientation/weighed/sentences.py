"""In plain words: what speaks for and against an arrow."""

from __future__ import annotations

from collections.abc import Iterator
from math import exp, floor, isnan, log

from driftgraph_plugins.orientation.colliders import collider_sentence
from driftgraph_plugins.orientation.weighed.at_once import CLEAR, AtOnce
from driftgraph_plugins.orientation.weighed.model import Model, Signs, Verdict
from driftgraph_plugins.orientation.weighed.survey import Survey

NOTABLE = 0.3  # log odds
MOST_REASONS = 3
LIKELY = 0.15  # the probability of a hidden cause from which its signs are given
EVEN, MOST_ODDS = 1.5, 100  # the odds that are stated. Past the second, too few edges tell how well they hold

COLLIDER, CHAIN = "(names a collider)", "(names a non-collider)"
FITS = "The rows fit better with {cause} as the cause of {effect}, and the rest of the graph to match."
FIRST = "Changes in {cause} come before those in {effect}."
# For each vote, where it favours `cause`.
VOTES = {
    "leads with the tests counted in": FITS,
    "interventions": "With {cause} as the cause, the known interventions disturb fewer other mechanisms.",
    "passes on an intervention": "The experiments on these two move them as they would with {cause} as the cause.",
    "acts with a lag": FIRST,
    "has light tails": "{cause} is more evenly spread than {effect}, as settings often are.",
    "is less skewed": "{effect} is more skewed than {cause}, as outcomes often are.",
    "fits better": FITS,
    "fits better for so weak a link": FITS,
    "needs simpler mechanisms": "With {cause} as the cause, the two mechanisms are simpler.",
    "colliders": COLLIDER,
    "screens off a neighbour": CHAIN,
    "score search": "A score search over causal orders, which uses no test, also has {cause} -> {effect}.",
    "mixes independent variables": COLLIDER,
    "its noise moves first": FIRST,
    "has ties": "{cause} often repeats a value, as settings and traits do.",
    "is a category": "{cause} is a category, and those are more often causes.",
    "has fewer values": "{cause} takes fewer values than {effect}, as settings and traits often do.",
    "is balanced": "The values of {cause} are more evenly used than those of {effect}, as a trait's often are.",
    "goes less with the others": "{effect} goes with the other variables more than {cause} does, as effects tend to.",
    "feeds other colliders": "{cause} is an input to colliders elsewhere, which hints that it comes early.",
}


def on_direction(survey: Survey, case: AtOnce, verdict: Verdict, model: Model) -> Iterator[str]:
    """The weightiest votes each way. Those that have the same sentence count together."""
    totals: Signs = {}
    for vote, term in model.weighed(case.votes, case.troubles).items():
        totals[VOTES[vote]] = totals.get(VOTES[vote], 0) + (term if verdict.ends == case.ends else -term)
    for side, sign, (cause, effect) in (("For", 1, verdict.ends), ("Against", -1, verdict.ends[::-1])):
        names = dict(zip(("cause", "effect"), survey.table.names((cause, effect)), strict=True))
        weightiest = _weightiest({template: sign * total for template, total in totals.items()})
        # A collider also shows in the fit and the correlations, which then take much of its weight.
        has_collider = max(survey.best.triples[effect][cause].values(), default=0) > CLEAR
        for template in dict.fromkeys([COLLIDER] * has_collider + weightiest):
            names_a_triple = template in (COLLIDER, CHAIN)
            sentence = (
                _triple(survey, cause, effect, template == COLLIDER) if names_a_triple else template.format(**names)
            )
            yield f"{side}: {sentence}"
    if max(map(abs, totals.values())) < NOTABLE:
        yield "Nothing in the data tells one direction from the other."
        return
    if model.untidiness.probability(case.troubles) > 0.5:
        troubles = "; ".join(_weightiest(model.untidiness.terms(case.troubles))) or "the table is untidy"
        yield f"The fit and the tests count for less here, and rules of thumb for more: {troubles}."
    yield _on_odds(survey.table.names(verdict.ends), abs(case.log_odds(model)))


def on_doubts(verdict: Verdict, lagged: bool) -> Iterator[str]:
    if (1 - verdict.confidence if lagged else verdict.hidden) >= LIKELY and (signs := _weightiest(verdict.doubts)):
        yield f"{'Against' if lagged else 'For a hidden cause'}: {'; '.join(signs)}."


def _on_odds(names: list[str], log_odds: float) -> str:
    cause, effect = names
    odds = exp(min(log_odds, log(MOST_ODDS)))
    if odds < EVEN:
        return "On balance, the two directions are about equally likely."
    stated = f"{floor(10 * odds) / 10:g}" if odds < 10 else f"{odds:.0f}"  # 3.97 must not read as the 4 of a head
    bound = "at least " if log_odds >= log(MOST_ODDS) else ""
    return f"If either acts on the other, the odds are {bound}{stated} to 1 that {cause} acts on {effect}."


def _weightiest(terms: Signs) -> list[str]:
    return sorted((name for name in terms if terms[name] >= NOTABLE), key=lambda name: -terms[name])[:MOST_REASONS]


def _triple(survey: Survey, cause: int, effect: int, collides: bool) -> str:
    """The clearest collider at the effect, or non-collider at the cause."""
    middle, end = (effect, cause) if collides else (cause, effect)
    thirds = survey.best.triples[middle][end]
    third = (max if collides else min)(sorted(thirds), key=thirds.__getitem__)
    test = survey.best.pattern.skeleton.triples[min(end, third), middle, max(end, third)]
    names = survey.table.names((end, middle, third))
    if collides:
        return collider_sentence(names, test.p_without, test.p_with)
    tests = (
        ""
        if isnan(test.p_with + test.p_without)
        else f" (p = {test.p_with:.2g} with it held, {test.p_without:.2g} without)"
    )
    return f"{names[2]} goes with {names[0]} only through {names[1]}{tests}, as it would if that were the cause."
