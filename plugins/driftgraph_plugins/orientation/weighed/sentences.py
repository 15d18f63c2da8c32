"""In plain words: what speaks for and against an arrow, and what would settle an open edge."""

from __future__ import annotations

from collections.abc import Iterator
from math import isnan

from driftgraph_plugins.orientation.colliders import collider_sentence
from driftgraph_plugins.orientation.weighed.at_once import AtOnce
from driftgraph_plugins.orientation.weighed.model import Model, Signs, Verdict
from driftgraph_plugins.orientation.weighed.survey import Survey

NOTABLE = 0.3  # log odds
MOST_REASONS = 3
LIKELY = 0.15  # the probability of a hidden cause from which its signs are given

COLLIDER, CHAIN = "(names a collider)", "(names a non-collider)"
FITS = (
    "The rows fit better with {cause} as the cause of {effect}, and the rest of the graph to match, than the other way."
)
MIXES = "{effect} goes with variables of which {cause} is independent, as an effect would and a cause could not."
STEADY = "With {cause} as the cause, fewer mechanisms have to change with the context."
FIRST = "Changes in {cause} come before those in {effect}."
# For each vote, where it favours `cause`.
VOTES = {
    "fits better": FITS,
    "fits far better": FITS,
    "fits better for so weak a link": FITS,
    "needs simpler mechanisms": "With {cause} as the cause, the two mechanisms are simpler.",
    "needs fewer changes": STEADY,
    "needs fewer changes at its ends": STEADY,
    "leaves more independent noise": "The noise of {effect} depends less on {cause} than the other way round.",
    "leads with the tests counted in": FITS,
    "agrees with the triples": "With {cause} as the cause, the graph agrees with more of the tests for colliders.",
    "colliders": COLLIDER,
    "collider with the past": COLLIDER,
    "collider with the context": COLLIDER,
    "passes on the past": CHAIN,
    "passes on the context": CHAIN,
    "screens off a neighbour": CHAIN,
    "feeds other colliders": "{cause} is an input to colliders elsewhere, which hints that it comes early.",
    "mixes independent variables": MIXES,
    "mixes many": MIXES,
    "goes with more variables": "{effect} goes with more of the other variables than {cause} does, as effects tend to.",
    "agrees": "A score search over causal orders, which uses no test, also has {cause} -> {effect}.",
    "interventions": "With {cause} as the cause, the known interventions disturb fewer other mechanisms.",
    "is a category": "{cause} is a category, and those are more often causes.",
    "has few values": "{cause} takes few values, as settings and traits often do.",
    "has more neighbours": "{cause} is linked to more variables, as a cause of many is.",
    "is evenly spread": "{cause} is evenly spread, as settings often are.",
    "has more memory": "{effect} is the more persistent series, as effects tend to be.",
    "acts with a lag": FIRST,
    "moves first": FIRST,
    "its noise moves first": FIRST,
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
        has_collider = max(survey.best.score.triples[effect][cause].values(), default=0) > 0.5
        for template in dict.fromkeys([COLLIDER] * has_collider + weightiest):
            names_a_triple = template in (COLLIDER, CHAIN)
            sentence = (
                _triple(survey, cause, effect, template == COLLIDER) if names_a_triple else template.format(**names)
            )
            yield f"{side}: {sentence}"
    if max(map(abs, totals.values())) < NOTABLE:
        yield "Nothing in the data tells one direction from the other."
    elif model.distrust["fit"].probability(case.troubles) > 0.6 and (
        troubles := _weightiest(model.distrust["fit"].terms(case.troubles))
    ):
        yield f"The fit counts for less here: {'; '.join(troubles)}."


def on_doubts(verdict: Verdict, lagged: bool) -> Iterator[str]:
    if (1 - verdict.confidence if lagged else verdict.hidden) >= LIKELY and (signs := _weightiest(verdict.doubts)):
        yield f"{'Against' if lagged else 'For a hidden cause'}: {'; '.join(signs)}."


def on_settling(survey: Survey, verdict: Verdict) -> str:
    source, target = survey.table.names(verdict.ends)
    experiment = f"An experiment on {source}, added as a domain and listed under `interventions`, would settle it."
    if verdict.hidden > verdict.reverse:
        return f"{experiment} So would a column for whatever drives both {source} and {target}."
    return f"{experiment} So would a column that acts on only one of the two, or `knowledge` of which comes first."


def _weightiest(terms: Signs) -> list[str]:
    return sorted((name for name in terms if terms[name] >= NOTABLE), key=lambda name: -terms[name])[:MOST_REASONS]


def _triple(survey: Survey, cause: int, effect: int, collides: bool) -> str:
    """The clearest collider at the effect, or non-collider at the cause."""
    middle, end = (effect, cause) if collides else (cause, effect)
    thirds = survey.best.score.triples[middle][end]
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
