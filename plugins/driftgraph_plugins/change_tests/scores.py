"""The default test of change."""

from __future__ import annotations

from driftgraph.models.change import change_report
from driftgraph.plugin import ChangeTest, ChangeVerdict, Study

FIRST_ROWS = (1000, 50_000)  # the fewest and the most, of a first look at a quarter of the table
DECISIVE = 1e-7


class ByScores(ChangeTest):
    """Whether one fixed mechanism's level, spread or gains move more than its best steady model with memory allows."""

    name = "scores"

    def test(self, study: Study, variable: int, parents: frozenset[int]) -> ChangeVerdict:
        """A change that is beyond doubt in some of the rows needs no more."""
        report, context = None, study.table.context
        if (sample := study.table.rows // 4) >= FIRST_ROWS[0] and context and context.kind != "panel":
            report = change_report(study.models.thinned(min(sample, FIRST_ROWS[1])), variable, parents)
        if report is None or not report.verdict.p_value < DECISIVE:
            report = change_report(study.models, variable, parents)
        axes = {str(axis): verdict.p_value for axis, verdict in report.verdicts.items()}
        return ChangeVerdict(*report.verdict, report.rows, axes)
