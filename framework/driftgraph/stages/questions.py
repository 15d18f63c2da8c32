"""A spec's `incident`, `outcome` and `effects`, which the engine answers after any algorithm."""

from __future__ import annotations

from driftgraph.data import Table
from driftgraph.mechanisms.discovered import Discovered
from driftgraph.plugin import Discovery, Study
from driftgraph.plugin.contracts.questions import Questions
from driftgraph.stages.effects.direct import with_effects
from driftgraph.stages.effects.total import question, total_effect
from driftgraph.stages.root_causes.rows import split_rows
from driftgraph.stages.root_causes.stage import outcome_named, with_root_causes


def check_questions(table: Table, asked: Questions) -> None:
    """Refuse a bad date, label or name, before any search."""
    if asked.incident is not None:
        split = split_rows(table, asked.incident)
        if asked.outcome is not None:
            outcome_named(table, asked.outcome, split)
    for cause, outcome in asked.effects:
        question(table, cause, outcome)


def with_answers(study: Study, discovery: Discovery) -> Discovery:
    """Whoever asks for an effect also gets those of the edges, where the algorithm gives none by itself."""
    if pairs := study.settings.effects:
        if "effect_curves" not in discovery.findings:
            discovery = with_effects(study, discovery)
        found = Discovered(study, discovery)
        discovery = discovery.with_findings(total_effects=[total_effect(found, *pair) for pair in pairs])
    return with_root_causes(study, discovery)
