"""report.html, and the shorter view that a notebook shows."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from driftgraph.findings import Findings
from driftgraph.report.charts import sweep
from driftgraph.report.charts.chart import Chart
from driftgraph.report.charts.chart_drawing import chart_drawing
from driftgraph.report.charts.drawing import to_svg
from driftgraph.report.charts.estimates import describe_estimate, estimate_charts
from driftgraph.report.charts.forces import force_charts, jumps_chart
from driftgraph.report.charts.graph import MOST_EDGES, graph_drawing, key_of
from driftgraph.report.exports.saved import spec_toml
from driftgraph.report.exports.tables import edge_rows
from driftgraph.report.page.rendering import render
from driftgraph.report.text.explain import Explainer
from driftgraph.report.text.summary import headlines, method, summary
from driftgraph.report.text.wording import TYPESET, context_name, most_changing_first, source_name, strongest_first

MOST_CHARTED = 100  # forces, and estimates
MOST_VARIABLES_FOR_ALL_PAIRS = 30  # up to which the page also explains each absent edge
NOTEBOOK_FORCES, NOTEBOOK_EDGES = 4, 15


def report_html(findings: Findings) -> str:
    """A fault in drawing, such as a plugin's layout, must not cost the run: the page then holds only the summary."""
    try:
        return _full_report(findings)
    except Exception as error:
        fault = f"The report could not be drawn, so it has only the summary ({type(error).__name__}: {error})."
        warnings.warn(fault, RuntimeWarning, stacklevel=3)
        return render("result_plain.html", fault=fault, lines=summary(findings).split("\n"))


def _full_report(findings: Findings) -> str:
    explainer = Explainer(findings, TYPESET)
    number, names = explainer.number, list(explainer.number)
    values = _shared(findings, MOST_CHARTED, MOST_EDGES)
    pairs = {tuple(sorted((number[edge["source"]], number[edge["target"]]))) for edge in values["edges"]}
    if all_pairs := len(names) <= MOST_VARIABLES_FOR_ALL_PAIRS:
        pairs |= {(a, b) for b in range(len(names)) for a in range(b)}
    evidence = {key_of(index): explainer.variable(name) for name, index in number.items()}
    evidence |= {key_of(a, b): explainer.pair(names[a], names[b]) for a, b in sorted(pairs)}
    known = [name for name, estimate in findings.estimates.items() if estimate.get("status") != "unknown"]
    known.sort(key=lambda name: not findings.estimates[name].get("parents"))
    jumps = jumps_chart(findings)
    return render(
        "result.html",
        **values,
        number=number,
        evidence=evidence,
        all_pairs=all_pairs,
        degrees={name: len(explainer.edges_at[name]) for name in names},
        jumps=_svg([jumps] if jumps else []),
        estimates=[
            (*describe_estimate(name, findings.estimates[name]), _svg(estimate_charts(name, findings.estimates[name])))
            for name in known[:MOST_CHARTED]
        ],
        triples=sorted(findings.triples, key=lambda triple: triple.mark)[:MOST_EDGES],  # the ambiguous come first
        more_estimates=len(known[MOST_CHARTED:]),
        unknown={name: estimate.get("reason") for name, estimate in findings.estimates.items() if name not in known},
        sweep=_svg([sweep.sweep_chart(findings)] if findings.search else []),
        sweep_limits=sweep.LIMITS,
        spec=spec_toml(findings).split("\n"),
    )


def notebook_html(findings: Findings) -> str:
    """No script and no style sheet, which a notebook would strip or apply to all its cells."""
    return render("result_notebook.html", **_shared(findings, NOTEBOOK_FORCES, NOTEBOOK_EDGES))


def _shared(findings: Findings, most_forces: int, most_edges: int) -> dict[str, Any]:
    number = {variable.name: index for index, variable in enumerate(findings.variables)}
    edges, forces = strongest_first(findings.edges)[:most_edges], most_changing_first(findings, findings.driving_forces)
    return {
        "findings": findings,
        "source": _source(findings),
        "context": context_name(findings),
        "headlines": list(headlines(findings, TYPESET)),
        "method": list(method(findings)),
        "graph": to_svg(graph_drawing(findings)),
        "forces": {name: _svg(force_charts(findings, name)) for name in forces[:most_forces]},
        "edges": [
            row
            | {
                "from": source_name(edge),
                "mark": TYPESET[edge.marks],
                "key": key_of(number[edge.source], number[edge.target]),
            }
            for edge, row in zip(edges, edge_rows(findings, edges), strict=True)
        ],
    }


def _source(findings: Findings) -> str:
    data = findings.spec.get("data")
    if isinstance(data, dict):
        return f"the built-in data set {data['builtin']}" if "builtin" in data else "a simulation"
    return "/".join(str(data).replace("\\", "/").split("/")[-2:]) if data else "a table"


def _svg(charts: Iterable[Chart]) -> Markup:
    return Markup().join(to_svg(chart_drawing(chart)) for chart in charts)
