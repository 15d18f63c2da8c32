"""The default test of change."""

from __future__ import annotations

from driftgraph.models.change import change_report
from driftgraph.plugin import ChangeTest, ChangeVerdict, Study


class ByScores(ChangeTest):
    """Whether one fixed mechanism's level, spread or gains move more than its best steady model with memory allows."""

    name = "scores"

    def test(self, study: Study, variable: int, parents: frozenset[int]) -> ChangeVerdict:
        report = change_report(study.models, variable, parents)
        axes = {str(axis): verdict.p_value for axis, verdict in report.verdicts.items()}
        return ChangeVerdict(*report.verdict, report.rows, axes)
