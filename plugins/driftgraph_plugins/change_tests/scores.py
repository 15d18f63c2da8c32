"""The default test of change."""

from __future__ import annotations

from driftgraph.models.change import change_report
from driftgraph.plugin import ChangeTest, ChangeVerdict, Study

FIRST_ROWS = (1000, 50_000)  # the fewest and the most, of a first look at a quarter of the table
DECISIVE = 1e-7
MOST_ROWS = 300_000  # these show a shift of a hundredth of the noise, where the error of a fit takes over


class ByScores(ChangeTest):
    """Whether one fixed mechanism's level, spread or gains move more than its best steady model with memory allows."""

    name = "scores"

    def test(self, study: Study, variable: int, parents: frozenset[int]) -> ChangeVerdict:
        """A change that is beyond doubt in some of the rows needs no more."""
        report, context = None, study.table.context
        may_thin = context is not None and context.kind != "panel"
        if (sample := study.table.rows // 4) >= FIRST_ROWS[0] and may_thin:
            report = change_report(study.models.thinned(min(sample, FIRST_ROWS[1])), variable, parents)
        if report is None or not report.verdict.p_value < DECISIVE:
            report = change_report(study.models.thinned(MOST_ROWS) if may_thin else study.models, variable, parents)
        axes = {str(axis): verdict.p_value for axis, verdict in report.verdicts.items()}
        return ChangeVerdict(*report.verdict, report.rows, axes)
