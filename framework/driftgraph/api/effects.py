"""What `result.effect` returns."""

from __future__ import annotations

from pydantic import Field

from driftgraph.findings import Findings
from driftgraph.findings.effects import TotalEffect
from driftgraph.plugin.contracts.questions import EffectQuestion, Questions
from driftgraph.report.text.effects import total_effect_sentences
from driftgraph.report.text.wording import harmless


class Effect(TotalEffect):
    """A total effect that prints as a sentence."""

    others: list[TotalEffect] = Field([], exclude=True)  # the further rows, as for each further arm of a trial

    @classmethod
    def of(cls, rows: list[TotalEffect]) -> Effect:
        first, *others = (row.model_copy(update={"question": None}) for row in rows)
        return cls(**dict(first), others=others)

    def __str__(self) -> str:
        return "\n".join(map(harmless, total_effect_sentences([self, *self.others])))

    __repr__ = __str__


def answered(findings: Findings, question: EffectQuestion) -> list[TotalEffect]:
    """The rows with which the run answered this question, if its spec asked it."""
    asked = Questions(effects=findings.spec.get("effects", ())).effect_questions
    place = asked.index(question) if question in asked else -1
    is_plain = question.values is None and not question.sustained  # as all were before format 3
    return [
        row
        for row in findings.total_effects
        if row.question == place
        or (row.question is None and is_plain and (row.cause, row.outcome) == (question.cause, question.outcome))
    ]
