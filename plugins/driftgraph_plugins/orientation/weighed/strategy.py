"""The strategy: read the signs at each edge, weigh them, and give the marks that they support."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.graph import EdgeMarks
from driftgraph.plugin import Pattern, Proposal, Study
from driftgraph.search import apply_strategies
from driftgraph_plugins.orientation.colliders import Colliders
from driftgraph_plugins.orientation.likelihood import ByLikelihood
from driftgraph_plugins.orientation.meek import Meek
from driftgraph_plugins.orientation.weighed.at_once import AtOnce, at_once
from driftgraph_plugins.orientation.weighed.lagged import Lagged, lagged
from driftgraph_plugins.orientation.weighed.likeliest import Likeliest
from driftgraph_plugins.orientation.weighed.model import Verdict, shipped_model
from driftgraph_plugins.orientation.weighed.sentences import on_direction, on_doubts
from driftgraph_plugins.orientation.weighed.survey import Survey

HEAD = 0.8  # odds of 4 to 1

RANDOMIZED = "The spec's knowledge says that the source was randomized, so nothing else can account for the link."
REQUIRED = "The spec's knowledge requires this arrow."
RULED_OUT = "The reverse is ruled out by the spec's knowledge, or would close a cycle with arrows that are drawn."


class Weighed(ByLikelihood):
    """Weighs the tests, the changes and the fit of each direction, and gives every edge a calibrated probability."""

    name = "weighed"
    calibrated = True

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal]:
        """The score is the log odds of the direction, if either end acts on the other. An oracle needs no odds."""
        if study.tester.test.capabilities.oracle:
            certain = apply_strategies(study, pattern, [Colliders(), Meek()])
            yield from (certain.reasons[arrow] for arrow in sorted(certain.graph.arrows - pattern.graph.arrows))
            return
        survey = self.survey(study, pattern)
        for case in cases_of(survey):
            for proposal in _lagged(survey, case) if isinstance(case, Lagged) else [self._at_once(survey, case)]:
                yield _with_knowledge(study, proposal)

    def survey(self, study: Study, pattern: Pattern) -> Survey:
        return Survey(Likeliest(study, pattern, self.likelihood(study, pattern)))

    def _at_once(self, survey: Survey, case: AtOnce) -> Proposal:
        model = shipped_model()
        verdict = case.verdict(model)
        if case.is_settled:
            rule = self.name if case.ends in survey.best.rivals else "knowledge"
            return _proposal(survey, verdict, rule, None, RULED_OUT, *on_doubts(verdict, lagged=False))
        why = *on_direction(survey, case, verdict, model), *on_doubts(verdict, lagged=False)
        return _proposal(survey, verdict, self.name, abs(case.log_odds(model)), *why)


def cases_of(survey: Survey) -> list[AtOnce | Lagged]:
    """The lines, the arrows that knowledge drew, and the lagged edges. Those of earlier strategies stay theirs."""
    best, variables = survey.best, survey.table.variables
    known = [(a, b) for (a, b), reason in best.pattern.reasons.items() if reason.rule == "knowledge" and a in variables]
    within_rows = [at_once(survey, *arrow) for arrow in [*best.rivals, *sorted(known)]]
    return [*within_rows, *(lagged(survey, *pair) for pair in survey.lagged)]


def marks_of(verdict: Verdict, least_confidence: float, lagged: bool) -> EdgeMarks:
    """A single head needs odds of its own: a likely hidden cause also makes the reverse unlikely, but at both ends."""
    if verdict.hidden >= (0.5 if verdict.is_opposed else least_confidence):
        return "<->"
    if verdict.confidence >= (0.5 if verdict.is_settled else least_confidence):
        return "-->"
    least_share = max(least_confidence, HEAD)
    has_head = lagged or verdict.is_settled or verdict.confidence >= least_share * (1 - verdict.hidden)
    return "o->" if has_head else "o-o"


def _with_knowledge(study: Study, proposal: Proposal) -> Proposal:
    source, target = proposal[:2]
    if (source, target) in study.knowledge.required:
        return Proposal(source, target, 1.0, "knowledge", why=(REQUIRED,), hidden=0.0)
    cause = study.table.variable_of(source)
    if cause in study.knowledge.randomized and cause != target:
        return Proposal(source, target, 1.0, "knowledge", why=(RANDOMIZED,), hidden=0.0)
    return proposal


def _lagged(survey: Survey, case: Lagged) -> list[Proposal]:
    verdict = case.verdict(shipped_model())
    source, target = survey.table.names(case.ends)
    why = f"For: the past of {source} helps to predict {target}, beyond its other causes."
    proposal = _proposal(survey, verdict, "time", None, why, *on_doubts(verdict, lagged=True))
    return [proposal._replace(source=node) for node in case.nodes]


def _proposal(survey: Survey, verdict: Verdict, rule: str, score: float | None, *why: str) -> Proposal:
    marks = marks_of(verdict, survey.best.study.settings.least_confidence, lagged=rule == "time")
    return Proposal(*verdict.ends, verdict.confidence, rule, score, why, verdict.hidden, marks)
