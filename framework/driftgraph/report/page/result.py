"""report.html, and the shorter view that a notebook shows.

matplotlib takes some hundredths of a second for a chart, so a page has a bounded number of them however many
variables there are. What is left is in the overviews, and in tables as sparklines.
"""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterator
from typing import Any

from markupsafe import Markup

from driftgraph.findings import Findings
from driftgraph.findings.shifts import Course
from driftgraph.report.charts import factors, forces, graph, incidents, sweep
from driftgraph.report.charts.chart import NARROW, WIDE, Chart
from driftgraph.report.charts.drawing import Drawing, Group, Shape, to_svg
from driftgraph.report.charts.estimates import describe_estimate, estimate_charts
from driftgraph.report.charts.overviews import overview_charts
from driftgraph.report.exports.saved import spec_toml
from driftgraph.report.exports.tables import edge_rows
from driftgraph.report.page.charts import Charts
from driftgraph.report.page.effects import curve_sparkline, curves_by_edge, effect_values
from driftgraph.report.page.incidents import incident_values
from driftgraph.report.page.knowledge import knowledge_values
from driftgraph.report.page.rendering import render
from driftgraph.report.page.sparklines import timeline
from driftgraph.report.page.target import target_values
from driftgraph.report.text import shifts
from driftgraph.report.text.advice import next_step
from driftgraph.report.text.explain import Explainer
from driftgraph.report.text.summary import headlines, method, summary
from driftgraph.report.text.wording import (
    KINDS,
    TYPESET,
    calibrated,
    context_name,
    interval,
    most_changing_first,
    origin,
    shortened,
    source_name,
    strongest_first,
)

Captioned = tuple[str, Markup]

# How many get charts.
MOST_MECHANISMS, MOST_COURSES, MOST_CURVES, MOST_FACTORS, MOST_ESTIMATES = 4, 3, 2, 2, 12
MOST_ROWS = 200  # of the tables of changes, mechanisms and root causes, and of the edges that have a sparkline
MOST_VARIABLES_FOR_ALL_PAIRS = 30  # up to which the page also explains each absent edge
LONGEST_EXTRA = 2000  # characters
NOTEBOOK_COURSES, NOTEBOOK_EDGES = 1, 15


def report_html(findings: Findings) -> str:
    """A fault in drawing, such as a plugin's layout, must not cost the run: the page then holds only the summary."""
    try:
        return _full_report(findings)
    except Exception as error:
        fault = f"The report could not be drawn, so it has only the summary ({type(error).__name__}: {error})."
        warnings.warn(fault, RuntimeWarning, stacklevel=3)
        return render("result_plain.html", fault=fault, lines=summary(findings).split("\n"))


def notebook_html(findings: Findings) -> str:
    """No script and no style sheet, which a notebook would strip or apply to all its cells."""
    svg = Charts()
    values = _shared(findings, svg, NOTEBOOK_COURSES, NOTEBOOK_EDGES)
    overviews = svg(overview_charts(findings).values())
    return render(
        "result_notebook.html",
        **values,
        overviews=overviews,
        graph=to_svg(graph.graph_drawing(findings)),
        next_step=next_step(findings),
    )


def _full_report(findings: Findings) -> str:
    svg = Charts()
    explainer, values = Explainer(findings, TYPESET), _shared(findings, svg, MOST_COURSES, graph.MOST_EDGES)
    number, names = explainer.number, list(explainer.number)
    pairs = {tuple(sorted((number[edge["source"]], number[edge["target"]]))) for edge in values["edges"]}
    if len(names) <= MOST_VARIABLES_FOR_ALL_PAIRS:
        pairs |= {(a, b) for b in range(len(names)) for a in range(b)}
    evidence = {graph.key_of(index): explainer.variable(name) for name, index in number.items()}
    evidence |= {graph.key_of(a, b): explainer.pair(names[a], names[b]) for a, b in sorted(pairs)}
    curves = curves_by_edge(findings)
    for row in values["edges"][:MOST_ROWS]:
        if curve := curves.get((row["source"], row["target"], row["lag"])):
            row["curve"] = curve_sparkline(findings, curve)
    drawing = graph.graph_drawing(findings, with_legend=False)
    return render(
        "result.html",
        **values,
        **_estimates(findings, svg),
        **effect_values(findings, svg),
        **incident_values(findings),
        **target_values(findings),
        **knowledge_values(findings),
        busiest_period=shifts.busiest_period(findings),
        your_key=_key(*graph.supplied_entry()),
        number=number,
        evidence=evidence,
        degrees={name: len(explainer.edges_at[name]) for name in names},
        graph=to_svg(drawing),
        graph_size=(round(drawing.width), round(drawing.height)),
        legend=[_key(*entry) for entry in graph.legend(findings)],
        overviews=_overviews(findings, svg),
        changes=[
            (change, shifts.change_sentence(findings, change, in_full=True))
            for change in shifts.strongest_changes(findings)[:MOST_ROWS]
        ],
        other_mechanisms=dict(_sparklines(findings, _mechanisms(findings)[MOST_MECHANISMS:MOST_ROWS])),
        factors=[
            (
                shifts.factor_sentence(factor),
                svg(factors.factor_charts(findings, index) if index < MOST_FACTORS else []),
            )
            for index, factor in enumerate(findings.hidden_factors)
        ],
        ways={name: shifts.ways_of_changing(findings, name) for name in findings.changing},
        seasons={name: shifts.seasons_text(findings, periods) for name, periods in findings.seasons.items()},
        triples=sorted(findings.triples, key=lambda triple: triple.mark)[: graph.MOST_EDGES],  # the ambiguous first
        sweep=svg([sweep.sweep_chart(findings)] if findings.search and (findings.edges or findings.changing) else []),
        sweep_limits=sweep.LIMITS,
        extras=[
            (plugin, key, shortened(json.dumps(value, ensure_ascii=False), LONGEST_EXTRA))
            for plugin, extras in findings.extras.items()
            for key, value in extras.items()
        ][:MOST_ROWS],
        spec=spec_toml(findings).split("\n"),
    )


def _shared(findings: Findings, svg: Charts, most_courses: int, most_edges: int) -> dict[str, Any]:
    number = {variable.name: index for index, variable in enumerate(findings.variables)}
    edges, mechanisms = strongest_first(findings.edges)[:most_edges], _mechanisms(findings)
    rows = [
        row
        | {"from": source_name(edge), "key": graph.key_of(number[edge.source], number[edge.target])}
        | {"mark": TYPESET[edge.marks], "kind": KINDS[edge.marks], "confidence": calibrated(edge), "curve": ""}
        | {"interval": interval(edge.effect_low, edge.effect_high), "origin": origin(edge)}
        | {"rule": edge.oriented_by if edge.directed and calibrated(edge) is None and not edge.supplied else None}
        for edge, row in zip(edges, edge_rows(findings, edges), strict=True)
    ]
    return {
        "findings": findings,
        "names_with_backticks": [name for name in number if "`" in name],
        "source": _source(findings),
        "context": context_name(findings),
        "headlines": list(headlines(findings, TYPESET)),
        "method": list(method(findings)),
        "shares": svg([incidents.root_cause_chart(findings)] if findings.root_causes else []),
        "mechanisms": {name: _mechanism(findings, svg, name, most_courses) for name in mechanisms[:MOST_MECHANISMS]},
        "more_mechanisms": len(mechanisms[MOST_MECHANISMS:]),
        "edges": rows,
        "filled": {column for row in rows for column, value in row.items() if value not in (None, "")},
    }


def _key(symbol: list[Shape], caption: str) -> tuple[Markup, str]:
    return to_svg(Drawing(graph.KEY_WIDTH, graph.KEY_HEIGHT, [Group(symbol)], "")), caption


def _overviews(findings: Findings, svg: Charts) -> dict[str, tuple[Markup, Markup, bool]]:
    """`when` and `where`: for a page, for a phone if that differs, and whether the cells have texts."""
    wide, narrow = overview_charts(findings, WIDE), overview_charts(findings, NARROW)

    def parts(charts: dict[str, Chart], kind: str) -> Markup:
        return svg(chart for name, chart in charts.items() if name.startswith(kind))

    return {
        kind: (parts(wide, kind), parts(narrow if chart.width > NARROW else {}, kind), bool(cells.texts))
        for kind in ("when", "where")
        if (chart := wide.get(kind)) and (cells := chart.cells)
    }


def _mechanisms(findings: Findings) -> list[str]:
    with_courses = {name: own for name, own in findings.courses.items() if own}
    return most_changing_first(findings, {**findings.driving_forces, **with_courses})


def _mechanism(findings: Findings, svg: Charts, name: str, most_courses: int) -> tuple[Markup, list[Captioned]]:
    """Charts of its force and of what changed. What stayed steady over time gets only a sparkline."""
    charts, steady = [forces.force_chart(findings, name)] if name in findings.driving_forces else [], []
    for rank, course in enumerate(forces.ranked_courses(findings, name)[:most_courses]):
        if rank and forces.over_time(findings, course.context) and not forces.changes_in(findings, name, course):
            steady.append(_course_sparkline(findings, name, course))
        else:
            charts.append(forces.course_chart(findings, name, course))
    return svg(charts), steady


def _sparklines(findings: Findings, names: list[str]) -> Iterator[tuple[str, list[Captioned]]]:
    """Each mechanism's force and courses. Domains have no order to draw a line in."""
    for name in names if findings.context and findings.context.kind != "domain" else ():
        force, lines = findings.driving_forces.get(name), []
        if force and not force.domains:
            caption = f"Driving force; {shifts.jumps_text(findings, name, 3)}".removesuffix("; ")
            title = f"The driving force of {name}"
            lines.append((caption, timeline(findings, title, force.context, force.components[:1], force.change_points)))
        for course in forces.ranked_courses(findings, name)[:MOST_COURSES]:
            if forces.over_time(findings, course.context):
                lines.append(_course_sparkline(findings, name, course))
        if lines:
            yield name, lines


def _course_sparkline(findings: Findings, name: str, course: Course) -> Captioned:
    title = forces.course_name(name, course)
    line = timeline(findings, title, course.context, (course.values, course.low, course.high))
    return f"{title}: {interval(min(course.values), max(course.values))}", line


def _estimates(findings: Findings, svg: Charts) -> dict[str, Any]:
    estimates = findings.estimates
    known = [name for name, estimate in estimates.items() if estimate.get("status") != "unknown"]
    known.sort(key=lambda name: not estimates[name].get("parents"))
    charts = {name: svg(estimate_charts(name, estimates[name])[:MOST_CURVES]) for name in known[:MOST_ESTIMATES]}
    return {
        "estimates": [(*describe_estimate(name, estimates[name]), charts.get(name, "")) for name in known],
        "unknown": {name: estimate.get("reason") for name, estimate in estimates.items() if name not in known},
    }


def _source(findings: Findings) -> str:
    data = findings.spec.get("data")
    if isinstance(data, dict):
        return f"the built-in data set {data['builtin']}" if "builtin" in data else "a simulation"
    return "/".join(str(data).replace("\\", "/").split("/")[-2:]) if data else "a table"
