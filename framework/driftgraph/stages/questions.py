"""A spec's `incident`, `outcome` and `effects`, which the engine answers after any algorithm."""

from __future__ import annotations

from driftgraph.data import Table
from driftgraph.plugin import Discovery, Study
from driftgraph.plugin.contracts.questions import Questions
from driftgraph.stages.effects.question import resolve
from driftgraph.stages.effects.total import total_effects
from driftgraph.stages.fitted_graph import FittedGraph
from driftgraph.stages.root_causes.rows import split_rows
from driftgraph.stages.root_causes.stage import outcome_named


def check_questions(table: Table, asked: Questions) -> None:
    """Refuse a bad date, label or name, before any search."""
    if asked.incident is not None:
        split = split_rows(table, asked.incident)
        if asked.outcome is not None:
            outcome_named(table, asked.outcome, split)
    for question in asked.effect_questions:
        resolve(table, question)


def with_total_effects(study: Study, discovery: Discovery) -> Discovery:
    found = FittedGraph(study, discovery)
    effects = [
        effect.model_copy(update={"question": place})
        for place, question in enumerate(study.settings.effect_questions)
        for effect in total_effects(found, question)
    ]
    return discovery.with_findings(total_effects=effects)
