"""The layout, the page's own SVG, and the same figures in matplotlib."""

import warnings
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from matplotlib import dates
from matplotlib.figure import Figure

import report_samples as samples
from driftgraph.errors import OutputError, SpecError
from driftgraph.report.charts import fonts
from driftgraph.report.charts import graph as graph_drawing
from driftgraph.report.charts.chart_drawing import chart_drawing
from driftgraph.report.charts.drawing import Box, Path, Text, to_svg
from driftgraph.report.charts.figures import figure_bytes
from driftgraph.report.charts.forces import force_charts, jumps_chart
from driftgraph.report.text.wording import shortened


def shapes(drawing, kind):
    return [shape for group in drawing.groups for shape in group.shapes if isinstance(shape, kind)]


def svg_texts(svg):
    return {element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")}


def check_graph(result):
    drawing = graph_drawing.graph_drawing(result.findings)
    boxes = {group.title: group.shapes[0] for group in drawing.groups if group.key.isdigit()}
    assert set(boxes) == {variable.name for variable in result.findings.variables}
    for a, b in combinations(boxes.values(), 2):
        assert abs(a.x - b.x) > (a.width + b.width) / 2 or abs(a.y - b.y) > (a.height + b.height) / 2
    points = np.vstack(
        [[(0, 0)], *(path.points for path in shapes(drawing, Path)), *((b.x, b.y) for b in boxes.values())]
    )
    assert (points >= 0).all()
    assert (points <= (drawing.width, drawing.height)).all()
    for edge in (edge for edge in result.findings.edges if not edge.lag):
        title = f"{edge.source} {'->' if edge.directed else '--'} {edge.target}"
        (link,) = (group.shapes for group in drawing.groups if group.title == title and "-" in group.key)
        assert len(link) == 1 + edge.directed  # only an arrow has a head
        tip = link[1].points[0] if edge.directed else link[0].points[-1]
        for (x, y), box in ((link[0].points[0], boxes[edge.source]), (tip, boxes[edge.target])):
            assert max(abs(x - box.x) - box.width / 2, abs(y - box.y) - box.height / 2) == pytest.approx(1.5)
    assert {shortened(name, 28) for name in boxes} <= svg_texts(to_svg(drawing))


@given(samples.results())
def test_boxes_never_overlap_and_edges_run_from_source_to_target(result):
    check_graph(result)


@pytest.mark.parametrize("hub", [False, True])
def test_that_holds_at_a_hundred_variables(hub):
    names, rng = [f"v{k}" for k in range(100)], np.random.default_rng(0)
    pairs = {(0 if hub else int(rng.integers(k)), k) for k in range(1, 90) for _ in range(2)}
    check_graph(samples.result(names, [samples.edge(names[a], names[b]) for a, b in sorted(pairs)]))


def test_each_kind_of_edge_and_variable_looks_different():
    names = "abcde"
    edges = [
        samples.edge("a", "b"),
        samples.edge("b", "c", False),
        samples.edge("c", "d", False),
        samples.edge("d", "e", lag=2),
    ]
    result = samples.result(names, edges, "time", changing=["a"], conflicts=[{"nodes": ["c", "d"], "reason": ""}])
    groups = {group.key: group.shapes for group in graph_drawing.graph_drawing(result.findings).groups}
    # Even in black and white.
    assert len({(groups[key][0].dashes, len(groups[key]) > 1) for key in ("0-1", "1-2", "2-3", "3-4")}) == 4
    assert groups["0"][0].border > groups["1"][0].border


def test_a_graph_past_the_limit_keeps_its_strongest_edges_and_says_so(monkeypatch):
    monkeypatch.setattr(graph_drawing, "MOST_EDGES", 2)
    drawing = graph_drawing.graph_drawing(samples.weather().findings)
    assert {group.title for group in drawing.groups if "-" in group.key} == {"cloud -> rain", "rain -> mud"}
    assert any("strongest 2 of 5 edges" in text.text for text in shapes(drawing, Text))


def test_a_jump_is_drawn_at_its_date_on_the_page():
    drawing = chart_drawing(force_charts(samples.weather().findings, "rain")[0])
    (rule,) = (path for path in shapes(drawing, Path) if path.dashes)
    line = next(path for path in shapes(drawing, Path) if len(path.points) == 12)
    labels = {text.text: text.x for text in shapes(drawing, Text)}
    assert rule.points[0, 0] == pytest.approx(line.points[6, 0]) == labels["Jul"]
    assert labels["2020-07-01"] == pytest.approx(labels["Jul"])
    assert np.corrcoef(line.points[:, 1], samples.force()["components"][0])[0, 1] == pytest.approx(-1)


@pytest.mark.parametrize(
    ("kind", "force"),
    [
        ("time", samples.force([1, 2], components=[[0, 0]], eigenvalues=[0], explained=[0])),
        ("time", samples.force([1e18, 1e18 + 256])),
        ("time", samples.force(["0001-01-01", "9999-12-31"])),
        ("time", samples.force(["2020-01-01T00:00:00.001", "2020-01-01T00:00:00.009"])),
        ("time", samples.force(["2020-01-01T00:00:00.000000001", "2020-01-01T00:00:00.000000009"])),
        ("time", samples.force(["2020-01-01T23:00:00", "2020-01-02T04:00:00"])),
        ("domain", samples.force([True, False])),
        ("domain", samples.force(list(range(3000)))),
        ("panel", samples.force([1, 2] * 100, domains=[k // 2 for k in range(200)])),
        ("panel", samples.force([1, 2, 1], domains=["a", "a", "b"])),
    ],
)
def test_awkward_forces_stay_inside_their_charts(kind, force):
    result = samples.result(["a"], context=kind, driving_forces={"a": force})
    with warnings.catch_warnings(action="error"):
        for drawing in map(chart_drawing, force_charts(result.findings, "a")):
            points = np.vstack(
                [*(p.points for p in shapes(drawing, Path)), *((b.x, b.y) for b in shapes(drawing, Box))]
            )
            assert ((points >= 0) & (points <= (drawing.width, drawing.height))).all()
            assert len(to_svg(drawing)) < 30_000
        assert b"P(a)" in figure_bytes(result.plot_force("a"), "svg")


def test_the_overview_counts_the_variables_that_jump_together():
    forces = {name: samples.force(change_points=["2020-03-01" if name == "a" else "2020-09-01"]) for name in "abcdef"}
    (bars,) = jumps_chart(samples.result("abcdef", context="time", driving_forces=forces).findings).series
    assert [count for count in bars.y if count] == [1, 5]


def test_a_force_in_matplotlib_has_its_data_on_real_axes():
    result, axes = samples.weather(), Figure().add_subplot()
    force_axes, eigenvalue_axes = result.plot_force("rain").axes
    days, values = force_axes.lines[0].get_data()
    assert [day.date().isoformat() for day in dates.num2date(days)] == samples.DATES
    assert values.tolist() == result.driving_forces["rain"].component_1.tolist()
    assert [bar.get_height() for bar in eigenvalue_axes.patches] == [3, 1]
    assert len(force_axes.collections) == 1  # the band
    assert result.plot_force("rain", axes) is axes.figure
    with pytest.raises(SpecError, match="These have one: 'rain'"):
        result.plot_force("mud")


def test_estimates_are_plotted_in_the_users_units():
    result = samples.estimated()
    assert result.plot_estimate("level").axes[0].lines[0].get_xydata().tolist() == [[0, 1], [3, -5]]
    by_dose, by_group = result.plot_estimate("risk").axes
    assert by_dose.get_xlabel() == "risk, at $g_$ = $b^$"
    assert by_dose.lines[0].get_xydata() == pytest.approx(np.array([[0, 0.6], [1, 0.6], [1, 0.1], [5, 0.1]]))
    assert [text.get_text().strip() for text in by_group.get_legend().get_texts()] == ["_a", "$b^$"]
    assert by_dose.figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(SpecError, match="has no direction"):
        result.plot_estimate("dose")


@pytest.mark.parametrize("installed", [True, False])
def test_hostile_names_are_neither_mathematics_nor_empty_boxes(installed, monkeypatch):
    if not installed:
        monkeypatch.setattr(fonts, "_family_with", lambda letter: None)
    result = samples.hostile()
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each box
        for figure in (result.plot_graph(), result.plot_force("$x^$")):
            assert figure_bytes(figure, "png", dpi=30).startswith(b"\x89PNG")
            texts = svg_texts(figure_bytes(figure, "svg"))
            assert {"$x^$", 'a"b', "=1+1", "温度" if fonts._family_with("温") else r"\u6e29\u5ea6"} <= texts


def test_figure_files_have_safe_names_and_real_text(tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "_family_with", lambda letter: None)
    names = ["../up", "温度"]
    result = samples.result(names, context="time", driving_forces={name: samples.force() for name in names})
    paths = result.save_figures(tmp_path, "svg")
    assert sorted(path.name for path in paths) == ["alpha-sweep.svg", "force-1-up.svg", "force-2.svg", "graph.svg"]
    assert set(names) <= svg_texts((tmp_path / "graph.svg").read_bytes())
    with pytest.raises(OutputError, match="already holds"):
        samples.result(names).save_figures(tmp_path, "svg")
    with pytest.raises(SpecError, match="png, svg or pdf"):
        result.save_figures(tmp_path, "../gif")
