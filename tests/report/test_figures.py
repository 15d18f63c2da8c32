"""The graph's layout and marks, and the charts."""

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
from driftgraph.report.charts import factors, fonts, forces, overviews, sweep
from driftgraph.report.charts import graph as graph_drawing
from driftgraph.report.charts.drawing import Box, Path, Text, to_svg
from driftgraph.report.charts.easel import Easel
from driftgraph.report.charts.figures import figure_bytes
from driftgraph.report.page.result import report_html
from driftgraph.report.text.wording import edge_name, labels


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
        (link,) = (group.shapes for group in drawing.groups if group.title == edge_name(edge) and "-" in group.key)
        line, *ends = link
        for mark, end, name in zip(edge.marks[::2], line.points[[0, -1]], (edge.source, edge.target), strict=True):
            if mark != "-":
                shape = ends.pop(0)
                assert isinstance(shape, Box if mark == "o" else Path)
                end = 2 * np.array([shape.x, shape.y]) - end if mark == "o" else shape.points[0]
            box = boxes[name]
            assert max(abs(end[0] - box.x) - box.width / 2, abs(end[1] - box.y) - box.height / 2) == pytest.approx(1.5)
        assert ends == []
        assert bool(line.dashes) != edge.directed
    assert set(labels(boxes, 28)) <= svg_texts(to_svg(drawing))


@given(samples.results())
def test_boxes_never_overlap_and_edges_run_from_source_to_target(result):
    check_graph(result)


@pytest.mark.parametrize("hub", [False, True])
def test_that_holds_at_a_hundred_variables(hub):
    names, rng = [f"v{k}" for k in range(100)], np.random.default_rng(0)
    pairs = {(0 if hub else int(rng.integers(k)), k) for k in range(1, 90) for _ in range(2)}
    check_graph(samples.result(names, [samples.edge(names[a], names[b]) for a, b in sorted(pairs)]))


def test_confidence_signs_and_changes_show_even_in_black_and_white():
    groups = {group.key: group.shapes for group in graph_drawing.graph_drawing(samples.plant().findings).groups}
    texts = {key: [shape.text for shape in found if isinstance(shape, Text)] for key, found in groups.items()}
    assert [texts[key] for key in ("0-3", "0-4", "1-2", "1-5")] == [["97%", "+"], ["62%", "\N{MINUS SIGN}"], ["±"], []]
    assert [groups[key][-3].fill == "#fff" for key in ("0-3", "0-4")] == [False, True]  # only an arrow's head is solid
    assert groups["1"][0].border > groups["0"][0].border
    assert {"perhaps a hidden cause of both", "direction unknown"} < set(texts[""])
    edges = [samples.marked("a", "b", "-->", 0.99), samples.marked("b", "c", "-->", 0.8), samples.edge("c", "d")]
    drawing = graph_drawing.graph_drawing(samples.result("abcd", edges).findings)
    links = {group.key: group.shapes for group in drawing.groups}
    assert links["0-1"][0].opacity > links["1-2"][0].opacity
    assert not any(isinstance(shape, Text) for shape in links["2-3"])  # its confidence is not calibrated


def test_a_graph_past_the_limit_keeps_its_strongest_edges_and_says_so():
    lags = [samples.edge("a", "b", lag=lag, strength=0.5) for lag in range(1, 1500)]  # which are quick to lay out
    edges = [samples.edge("c", "d", strength=0.1), *lags, samples.edge("b", "c", strength=0.2)]
    drawing = graph_drawing.graph_drawing(samples.result("abcd", edges, "time").findings)
    assert {group.key for group in drawing.groups if "-" in group.key} == {"0-1", "1-2"}
    assert any("strongest 1,500 of 1,501 edges" in text.text for text in shapes(drawing, Text))


def test_charts_that_share_axes_equal_charts_on_fresh_ones():
    plant, incident, weather = (sample().findings for sample in (samples.plant, samples.incident, samples.weather))
    charts = [
        forces.force_chart(weather, "rain"),
        forces.course_chart(incident, "db", incident.courses["db"][0]),
        *factors.factor_charts(incident, 0),
        forces.force_chart(plant, "heat"),
        forces.course_chart(plant, "pressure", plant.courses["pressure"][0]),
        sweep.sweep_chart(weather),
        sweep.sweep_chart(plant),
        forces.force_chart(weather, "rain"),
    ]
    easel = Easel()
    assert [chart.title for chart in charts if easel.svg(chart) != Easel().svg(chart)] == []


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
def test_awkward_forces_are_drawn_small_and_without_a_warning(kind, force):
    findings = samples.result(["a"], context=kind, driving_forces={"a": force}).findings
    with warnings.catch_warnings(action="error"):
        drawn = [
            Easel().svg(c) for c in (forces.force_chart(findings, "a"), *overviews.overview_charts(findings).values())
        ]
    assert "P(a)" in svg_texts(drawn[0])
    assert max(map(len, drawn)) < 30_000


def test_an_outlier_leaves_the_other_cells_their_colour():
    strengths = [0.5, 0.8, 1.0, 400.0]
    changes = [samples.change("a", "level", size, size, domain=f"site {size}") for size in strengths]
    image = samples.result("a", context="domain", changing=["a"], changes=changes).plot_changes().axes[0].images[0]
    assert image.norm(1.0) > 0.6
    assert image.colorbar.extend == "both"


def test_the_picture_over_time_has_dated_changes_and_smooth_drifts_on_one_scale():
    times = list(range(100))
    drift = samples.force(times, components=[(np.arange(100) > 70).cumsum().tolist()])
    result = samples.result(
        "abc",
        context="time",
        driving_forces={"a": drift, "b": samples.force(times, change_points=[50])},
        changes=[samples.change(name, "spread", 3.0, 2.0, start=50, end=74) for name in "bc"],
        change_tests={"a": {"strength": 0.5}},
        busiest_period={"start": 50, "end": 72, "variables": ["a", "b"]},
    )
    axes = result.plot_changes().axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["b", "a"]
    dated, smooth = axes.images[0].get_array()[:, [60, 150, 239]].tolist()
    assert (dated, smooth) == ([0, 2, 0], [0, 0, 0.5])
    assert axes.lines[0].get_xydata().tolist() == [[50, 0]]
    assert (axes.patches[0].get_x(), axes.patches[0].get_width()) == (50, 22)


def test_the_grid_has_mechanisms_by_domain_on_one_scale_strongest_first():
    axes = samples.plant().plot_changes().axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["Lyon", "Metz", "Nice", "Lille"]
    assert axes.images[0].get_array().tolist() == [[0.64, -0.3, 0, 0], [0, 0, 0.06, 0]]
    assert [text.get_text() for text in axes.texts] == ["+3.2", "slope", "\N{MULTIPLICATION SIGN}2"]


def test_a_large_panel_names_the_units_that_stand_out_on_a_small_page():
    result = samples.panel(20_000)
    legend = [series.label for series in forces.force_chart(result.findings, "income").legend]
    assert legend == ["30 of 19,998 other units", "u7", "u3"]
    unlocated = result.findings.model_copy(update={"changes": []})
    assert forces.force_chart(unlocated, "income").legend[1].label == "u7"
    assert len(report_html(result.findings)) < 100_000


def test_courses_effects_root_causes_and_factors_are_plotted_in_the_users_units():
    plant, incident = samples.plant(), samples.incident()
    level, gain = plant.plot_course("pressure").axes
    assert level.lines[1].get_xydata().tolist() == [[13.2, 1]]  # the site that differs has a dot of its own
    assert gain.get_title("left") == "Slope of pressure on flow"
    assert plant.plot_effect("flow", "pressure").axes[0].lines[0].get_xydata().tolist() == [[0, 1], [1, 3], [2, 6]]
    assert [bar.get_width() for bar in incident.plot_root_causes().axes[0].patches] == [0.82, 0.18]
    course, loadings = incident.plot_hidden_factor().axes
    assert course.lines[0].get_ydata()[-1] == 2
    assert [bar.get_width() for bar in loadings.patches] == [0.8, -0.6, 0.02]


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("plot_changes", (), "no changing mechanism"),
        ("plot_course", ("a",), "no course"),
        ("plot_effect", ("b", "a"), "has a curve"),
        ("plot_effect", ("a", "c"), "no variable 'c'"),
        ("plot_root_causes", (), "`incident`"),
        ("plot_hidden_factor", (), "has 0"),
    ],
)
def test_what_a_result_lacks_is_not_plotted(method, arguments, message):
    with pytest.raises(SpecError, match=message):
        getattr(samples.result("ab"), method)(*arguments)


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
    assert [text.get_text().strip() for text in by_group.get_legend().get_texts()] == ["$g_$: _a", "$g_$: $b^$"]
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
    assert sorted(path.name for path in paths) == [
        "alpha-sweep.svg",
        "force-1-up.svg",
        "force-2.svg",
        "graph.svg",
        "when.svg",
    ]
    assert set(names) <= svg_texts((tmp_path / "graph.svg").read_bytes())
    with pytest.raises(OutputError, match="already holds"):
        samples.result(names).save_figures(tmp_path, "svg")
    with pytest.raises(SpecError, match="png, svg or pdf"):
        result.save_figures(tmp_path, "../gif")
