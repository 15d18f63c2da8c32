"""Charts on a page, drawn only once there is one."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from markupsafe import Markup

from driftgraph.report.charts.chart import Chart

if TYPE_CHECKING:
    from driftgraph.report.charts.easel import Easel


class Charts:
    """Draws charts side by side. matplotlib, which is slow to import, waits for the first."""

    @cached_property
    def _easel(self) -> Easel:
        from driftgraph.report.charts.easel import Easel

        return Easel()

    def __call__(self, charts: Iterable[Chart]) -> Markup:
        return Markup().join(self._easel.svg(chart) for chart in charts)
