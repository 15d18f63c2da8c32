"""What other levels of alpha would make of the tests that were run."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from numbers import Real
from textwrap import fill

import numpy as np
import pandas as pd

from driftgraph.errors import SpecError
from driftgraph.findings import Findings
from driftgraph.findings.knowledge import NamedKnowledge
from driftgraph.findings.separations import pair_place
from driftgraph.numerics.arrays import Floats
from driftgraph.report.charts.chart import Axis, Chart, Series
from driftgraph.report.page.rendering import PALETTE
from driftgraph.report.text.wording import edge_name, harmless, joined

LOWEST_ALPHA = 1e-6  # below it, the search keeps the test with the weakest effect, not the largest p-value
USUAL_ALPHAS = (1e-6, 1e-5, 1e-4, 0.001, 0.005, 0.01, 0.05, 0.1)
LIMITS = (
    "No test is repeated. An edge or a change is lost at a stricter alpha once its largest p-value exceeds it. "
    "At a looser one, a pair is reopened if the test that separated it would now reject; another set might still "
    "separate it. A real run at that alpha would try other sets, and could point arrows otherwise."
)


def alpha_sweep(findings: Findings, alphas: Iterable[float] | None = None) -> pd.DataFrame:
    own = _own_alpha(findings)
    levels = [*USUAL_ALPHAS, own] if alphas is None else list(alphas)
    for alpha in levels:
        if not isinstance(alpha, Real) or not min(LOWEST_ALPHA, own) <= alpha < 1:
            raise SpecError(
                f"alpha: {alpha!r} is outside what the recorded tests can answer, {LOWEST_ALPHA:g} up to 1."
            )
    tests, knowledge = findings.change_tests, NamedKnowledge(findings)
    found = [
        (edge_name(edge), None if knowledge.requires(edge.source, edge.target, edge.lag) else edge.p_value)
        for edge in findings.edges
    ]
    found += [(f"change of {name}", tests[name].p_value if name in tests else None) for name in findings.changing]
    # What is required or untested stays at every level. What passed a looser level of its own is the first to go.
    p_values = np.array([min(p or 0, own) for _, p in found])
    absent, count = np.sort(_separating_p_values(findings)), len(findings.edges)
    rows = []
    for looser, alpha in pairwise([1.0, *sorted(set(levels), reverse=True)]):
        kept = p_values <= alpha
        lost = [found[index][0] for index in np.flatnonzero(~kept & (p_values <= looser))]
        reopened = int(np.searchsorted(absent, alpha, side="right")) if alpha > own else 0
        rows.append((alpha, int(kept[:count].sum()), int(kept[count:].sum()), reopened, lost))
    return pd.DataFrame(rows, columns=["alpha", "edges", "changing", "reopened", "lost"]).set_index("alpha")


def sweep_text(findings: Findings, alphas: Iterable[float] | None = None) -> str:
    lines = [f"{'alpha':>9}  edges  changing  reopened  lost since the line above"]
    for alpha, edges, changing, reopened, lost in alpha_sweep(findings, alphas).itertuples():
        remark = "(this run)" if alpha == _own_alpha(findings) else harmless(joined(lost, 4))
        lines.append(f"{alpha:9.3g}  {edges:5}  {changing:8}  {reopened:8}  {remark}".rstrip())
    return "\n".join([*lines, "", fill(LIMITS, 100)])


def sweep_chart(findings: Findings) -> Chart:
    own = _own_alpha(findings)
    table = alpha_sweep(
        findings, np.clip(np.geomspace(min(LOWEST_ALPHA, own), own, 120), min(LOWEST_ALPHA, own), own).tolist()
    )
    series = [Series("line", table.index, table.edges, label="edges")]
    if findings.changing:
        series.append(Series("line", table.index, table.changing, colour=PALETTE[4], label="changing mechanisms"))
    axes = Axis("alpha", "log"), Axis("count", "count", from_zero=True)
    return Chart("What survives a stricter alpha", *axes, series, [(own, "this run")])


def _separating_p_values(findings: Findings) -> Floats:
    """For each pair that a test separated, that test's p-value."""
    number = {variable.name: index for index, variable in enumerate(findings.variables)}
    first = np.array(findings.first_tests.p_values, dtype=float)
    later = [item.nodes for item in findings.separating_sets] + [
        (e.source, e.target) for e in findings.edges if not e.lag
    ]
    if len(first):
        first[[pair_place(number[a], number[b], len(number)) for a, b in later if a in number and b in number]] = np.nan
    p_values = np.concatenate([first, np.array([item.p_value for item in findings.separating_sets], dtype=float)])
    return p_values[p_values > _own_alpha(findings)]


def _own_alpha(findings: Findings) -> float:
    if findings.search is None:
        raise SpecError("This run's algorithm runs no test, so there is no alpha to vary.")
    return findings.search.alpha
