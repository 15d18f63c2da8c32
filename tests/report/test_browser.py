"""report.html in headless Chromium and Firefox."""

import itertools
import pathlib

import pytest

import driftgraph
import report_samples as samples
from browsing import PHONE, tap
from driftgraph.report.comparison.page import comparison_page
from driftgraph.report.text.wording import TYPESET

SIDES = (("x", "width"), ("y", "height"))
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("svg text")]
    .filter((text) => text.getBoundingClientRect().width).map((text) => [getComputedStyle(text), text.getScreenCTM()])
    .map(([style, scale]) => parseFloat(style.fontSize) * Math.hypot(scale.a, scale.b)))"""
CLIPPED = """[...document.querySelectorAll("article :is(td, th, svg, pre)")].filter((part) => part.checkVisibility())
    .filter((part) => part.getBoundingClientRect().right > document.documentElement.clientWidth + 1).length"""


# For what a stock Firefox cannot be driven to do, and for what does not depend on the browser.
chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def column(page, title):
    number = page.locator("#edge-table th").all_inner_texts().index(title) + 1
    return page.locator(f"#edge-table tbody td:nth-child({number})").all_inner_texts()


def inside(inner, outer):
    return all(outer[at] <= inner[at] <= outer[at] + outer[size] - inner[size] for at, size in SIDES)


def tree(count, name="v{}".format):
    edges = [samples.edge(name(k // 2), name(k)) for k in range(1, count)]
    return samples.result([name(k) for k in range(count)], edges)


def test_selecting_shows_the_evidence(opened):
    page = opened(samples.weather())
    evidence = page.locator("#evidence")
    page.locator('g[data-key="0-2"]').click()
    assert evidence.locator("h3").all_inner_texts() == ["cloud → rain"]
    assert "strength 0.70" in evidence.inner_text()
    assert page.locator("tr.selected td").first.inner_text() == "cloud"
    assert sorted(page.locator("g[data-key]:not(.far) text").all_text_contents()) == ["cloud", "rain"]
    assert "Confidence" not in page.locator("#edge-table").inner_text()  # this result's are not calibrated

    page.locator('g[data-key="2"]').click()
    assert "It jumps at 2020-07-01." in evidence.inner_text()
    assert page.locator(evidence.locator("a").get_attribute("href")).count() == 1

    page.locator('#variable-table tr[data-key="0"]').press("ArrowDown")
    page.keyboard.press("Enter")
    page.locator('g[data-key="0"]').click(modifiers=["Shift"])
    assert "independent given rain and when" in evidence.inner_text()

    page.keyboard.press("Escape")
    assert evidence.inner_text().startswith("Select an edge")
    assert page.locator(".far, .selected").count() == 0


@chromium_only
def test_the_table_sorts_numbers_as_numbers_with_blanks_last(opened):
    page = opened(samples.weather())
    header = page.locator("#edge-table th")
    assert column(page, "Strength") == ["0.70", "0.50", "0.30", "0.20", "0.09"]
    header.nth(4).click()
    assert column(page, "p") == ["3e-10", "1e-05", "0.0002", "0.004", "0.02"]
    header.nth(5).click()
    assert column(page, "Oriented by") == ["colliders", "colliders", "meek", "time", ""]
    header.nth(5).click()
    assert column(page, "Oriented by") == ["time", "meek", "colliders", "colliders", ""]
    header.nth(0).press("Enter")
    assert column(page, "From") == ["cloud", "cloud", "rain", "rain[t-1]", "wind"]
    page.locator("#edge-table tbody tr").last.click()
    assert page.locator("#evidence h3").inner_text() == "wind → rain"


@chromium_only
def test_hostile_names_stay_text(opened):
    page = opened(samples.hostile())
    assert page.locator("script").count() == 2
    assert page.locator(".canvas g text").all_text_contents() == samples.HOSTILE
    assert column(page, "From") == samples.HOSTILE[:-1]
    assert page.locator(".warnings li").all_inner_texts() == samples.HOSTILE
    for number in (0, 9):
        page.locator(f'g[data-key="{number}"]').click()
        assert page.locator("#evidence h3").first.inner_text() == samples.HOSTILE[number]
    page.set_content(samples.hostile()._repr_html_())
    assert page.locator("script, style").count() == 0
    assert page.locator("g[data-key] text").all_text_contents() == samples.HOSTILE


@chromium_only
def test_estimates_and_triples_are_shown(opened):
    page = opened(samples.estimated())
    assert page.locator(".estimates h3").all_inner_texts() == [
        "P(level | dose), from 200 rows",
        "P(risk | dose, $g_$), from 200 rows",
    ]
    assert page.locator(".estimates svg").count() == 3
    assert page.locator("#triple-table td").all_inner_texts() == ["age", "dose", "risk", "ambiguous"]
    assert page.get_by_role("cell", name="Its edge to 'age' has no direction.").is_visible()


@chromium_only
def test_the_page_shows_how_sure_each_edge_is_and_what_a_plugin_added(opened):
    page = opened(samples.plant())
    assert page.locator("#edge-table .mark").all_inner_texts() == list(TYPESET.values())
    assert column(page, "Confidence") == ["0.97", "0.62", "0.04", "0.55", "0.48"]
    assert column(page, "Slope")[0].split("\n") == ["+2.5", "2.25 to 2.75"]
    page.locator("#edge-table tbody tr").first.click()
    assert "The mean of pressure goes from 1 to 6 as flow goes from 0 to 2." in page.locator("#evidence").inner_text()
    assert page.locator("#evidence svg").is_visible()
    assert page.get_by_role("cell", name='"<b>bold</b>"').is_visible()
    leading = str(samples.plant()).splitlines()[:7]
    assert page.locator(".findings li").all_inner_texts()[:7] == leading
    page.set_content(samples.plant()._repr_html_())
    assert page.locator("li").all_inner_texts()[:7] == leading


@chromium_only
def test_an_incident_shows_its_causes_and_what_did_not_change(opened):
    page = opened(samples.incident())
    assert page.locator("#cause-table tbody td:nth-child(2)").all_inner_texts() == [
        "82%\n70% to 90%",
        "18%\n10% to 30%",
        "0%",
    ]
    for chart in ("Shares of the shift in latency", "Level of db", "Course of the hidden factor"):
        assert page.get_by_role("img", name=chart).is_visible()
    assert "Spread of db: 2 to 2.1" in page.locator("p.brief").inner_text()
    assert page.get_by_role("cell", name="daily and weekly").count() == 2


def test_a_large_graph_zooms_pans_and_follows_a_search(opened):
    page = opened(tree(40))
    canvas, graph = page.locator(".canvas"), page.locator(".canvas svg")
    page.locator("#whole").click()
    width = graph.bounding_box()["width"]
    page.locator("#zoom").fill("4")
    assert graph.bounding_box()["width"] == pytest.approx(4 * width, rel=0.03)

    far = next(
        k
        for k in range(39, 9, -1)
        if not inside(page.locator(f'g[data-key="{k}"]').bounding_box(), canvas.bounding_box())
    )
    page.locator("#search").fill(f"V{far}")
    assert page.locator("#variable-table tbody tr:visible td:first-child").all_inner_texts() == [f"v{far}"]
    page.keyboard.press("Enter")
    assert page.locator("#evidence h3").first.inner_text() == f"v{far}"
    assert inside(page.locator("g.selected").bounding_box(), canvas.bounding_box())

    canvas.evaluate("(canvas) => canvas.scrollTo(300, 300)")
    canvas.hover()
    frame, before = canvas.bounding_box(), graph.bounding_box()["x"]
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] / 2 + 80, frame["y"] + frame["height"] / 2, steps=4)
    page.mouse.up()
    assert graph.bounding_box()["x"] == pytest.approx(before + 80, abs=3)
    assert page.locator("#evidence h3").first.inner_text() == f"v{far}"  # dragging selects nothing


def test_the_keyboard_alone_reaches_every_variable_and_pair(opened):
    page, keys = opened(samples.weather(), fresh=True), ["PageDown"] * 6
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # the link that skips to the graph
    heading = page.locator("#evidence h3").first
    assert [page.keyboard.press(key) or heading.inner_text() for key in keys] == [
        "cloud",
        "mud",
        "rain",
        "sun",
        "tide",
        "wind",
    ]
    places = [
        page.keyboard.press(key) or page.locator("g.selected").bounding_box()["x"]
        for key in ["ArrowLeft"] * 6 + ["ArrowRight"]
    ]
    assert places[:6] == sorted(places[:6], reverse=True)
    assert places[6] > places[5]
    page.keyboard.press("+")
    assert page.locator("#zoom").input_value() == "1.5"
    page.locator("#search").fill("tide")
    page.keyboard.press("Enter")
    page.locator("#other").press("ArrowDown")
    assert heading.inner_text() == "No edge between cloud and tide"


@pytest.mark.parametrize(
    "sample", [samples.plant, samples.incident, lambda: tree(31)], ids=["plant", "incident", "tree"]
)
def test_on_a_phone_text_is_legible_and_nothing_widens_the_page(opened, sample):
    page = opened(sample(), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(SMALLEST_TEXT) >= 9


def test_on_a_phone_the_evidence_leaves_the_tapped_part_clear_and_closes(opened):
    page = opened(samples.weather(), **PHONE)
    row, evidence = page.locator('#variable-table tr[data-key="1"]'), page.locator("#evidence")
    assert not evidence.is_visible()
    row.evaluate("(row) => row.scrollIntoView({block: 'end'})")
    tap(row.locator("td").first)
    assert row.bounding_box()["y"] + row.bounding_box()["height"] <= evidence.bounding_box()["y"]
    page.locator("#other").select_option(label="cloud")
    assert "independent given rain and when" in evidence.inner_text()
    tap(page.locator("#close"))
    assert not evidence.is_visible()


@chromium_only
def test_on_paper_nothing_is_clipped_folded_or_faded(opened):
    names = [f"{'temperature_' * 6}{k}{'_in_degrees' * 6}" for k in range(30)]
    edges = [
        samples.marked(names[0], name, "-->", 0.9, effect=-4.6e-7, effect_low=-5e-7, effect_high=-4e-7)
        for name in names[1:]
    ]
    page = opened(samples.result(names, edges))
    assert len(set(page.locator(".canvas g text").all_text_contents())) == 30
    assert page.evaluate(CLIPPED) == 0
    page.locator("#search").fill("_12_")
    page.keyboard.press("Enter")
    page.locator("#zoom").fill("3")
    page.evaluate(
        "addEventListener('beforeprint', () => (window.unfolded = document.querySelector('pre').checkVisibility()))"
    )
    page.pdf()
    assert page.evaluate("window.unfolded")
    assert not page.locator("article pre").is_visible()
    page.set_viewport_size({"width": 680, "height": 960})  # A4 within its margins
    page.emulate_media(media="print")
    assert page.evaluate(CLIPPED) == 0
    assert page.locator("#edge-table tbody tr:visible").count() == 29
    assert page.locator(".scroll, .canvas").evaluate_all(
        "(all) => all.every((p) => p.scrollHeight <= p.clientHeight + 1)"
    )
    assert set(page.locator("g[data-key]").evaluate_all("(all) => all.map((g) => getComputedStyle(g).opacity)")) == {
        "1"
    }


@chromium_only
def test_automatic_dark_mode_leaves_the_page_as_it_is(opened):
    page = opened(samples.result("ab"), color_scheme="dark")
    light = page.screenshot()
    page.context.new_cdp_session(page).send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    assert page.screenshot() == light


def many_changes(count=40):
    """A chain and a hub, so that some neighbours are drawn far apart. Every mechanism changes."""
    names = [f"v{k:02}" for k in range(count)]
    edges = [samples.edge(names[0], name) for name in names[1::7]] + list(map(samples.edge, names[1:], names[2:]))
    changes = [samples.change(name, "level", 1.0, 1.0, start="2020-07-01") for name in names]
    forces = {name: samples.force(change_points=["2020-07-01"]) for name in names}
    return samples.result(names, edges, "time", driving_forces=forces, changes=changes)


def test_a_search_shows_the_neighbours_and_leads_on_to_a_dated_force(opened):
    page = opened(many_changes(), fresh=True)
    presses = next(
        count
        for count in range(1, 99)
        if page.keyboard.press("Tab") or page.evaluate("document.activeElement.id == 'canvas'")
    )
    assert presses <= 15
    page.locator("#zoom").fill("6")
    page.locator("#search").fill("v00")
    page.keyboard.press("Enter")
    screen = {"x": 0, "y": 0, **page.viewport_size}
    for name in (0, *range(1, 40, 7)):
        box = page.locator(f'g[data-key="{name}"]').bounding_box()
        assert inside(box, page.locator(".canvas").bounding_box())
        assert inside(box, screen)
    page.locator("#search").fill("v30")
    page.keyboard.press("Enter")
    box = page.locator('g[data-key="31"]').bounding_box()  # a neighbour, whose row the search has hidden
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.get_by_text("See how its mechanism changes").click()
    force = page.get_by_role("img", name="The driving force of v31")
    assert inside(force.bounding_box(), screen)
    assert {"2020-01-01", "2020-12-01"} < set(force.locator("text").all_text_contents())


def test_on_a_phone_the_grid_keeps_its_numbers_apart_and_the_whole_graph_can_be_seen(opened):
    sites = [f"site {k}" for k in range(9)]
    changes = [samples.change("v0", "level", -0.00123 * k, k, domain=site) for k, site in enumerate(sites, 1)]
    edges = tree(40).findings.edges
    page = opened(
        samples.result([f"v{k}" for k in range(40)], edges, "domain", changing=["v0"], changes=changes), **PHONE
    )
    cells = [cell.bounding_box() for cell in page.locator("#where .on-narrow text", has_text="-0.0").all()]
    assert len(cells) == 9
    assert all(a["y"] != b["y"] or a["x"] + a["width"] + 2 < b["x"] for a, b in itertools.pairwise(cells))
    graph, canvas = page.locator(".canvas svg"), page.locator(".canvas")
    assert not inside(graph.bounding_box(), canvas.bounding_box())
    tap(page.locator("#whole"))
    assert canvas.evaluate("(all) => all.scrollWidth <= all.clientWidth && all.scrollHeight <= all.clientHeight")


def test_every_column_of_the_edges_fits_a_laptop_and_no_backtick_shows(opened):
    names = ["temperature_inside", "relative_humidity", "`quoted` name"]
    slope = {"effect": -0.000123, "effect_low": -0.000234, "effect_high": -0.0000123, "p_value": 1.2e-11}
    edges = [samples.marked(*names[:2], "-->", 0.9, lag=lag, **slope) for lag in (0, 12)]
    curves = [samples.banded([1, 2], source=names[0], target=names[1], at=[0, 1])]
    stability = {"resamples": 9, "edges": [], "changing": {}, "bands": {}}
    warnings = ["Set `types` for <b>it</b>.", "'`quoted` name' is odd."]
    page = opened(samples.result(names, edges, "time", effect_curves=curves, stability=stability, warnings=warnings))
    assert page.viewport_size["width"] == 1280
    assert page.locator(".scroll:has(#edge-table)").evaluate("(box) => box.scrollWidth <= box.clientWidth")
    assert page.locator(".warnings li").all_inner_texts() == ["Set types for <b>it</b>.", warnings[1]]
    assert page.locator(".warnings code").all_inner_texts() == ["types"]


@chromium_only
def test_the_bars_of_an_estimate_have_numbers_and_a_named_legend(opened):
    result = samples.estimated()
    result.findings.estimates["risk"]["axis"] = {"name": "risk", "values": ["low", "high"]}
    texts = opened(result).get_by_role("img", name="P(risk | dose").locator("text").all_text_contents()
    assert {"60%", "40%", "20%", "80%"} <= set(texts)
    assert sum(text.strip().startswith("dose: ") for text in texts) == 2


@pytest.fixture(scope="module")
def comparison():
    return comparison_page(driftgraph.load_comparison(pathlib.Path(__file__).parents[1] / "formats/comparisons/1"))


def test_on_a_phone_a_comparison_keeps_its_headers_in_view(opened, comparison):
    page = opened(comparison, viewport={"width": 390, "height": 240})
    box = page.locator(".wide").first
    box.evaluate("(box) => box.scrollTo(9999, 9999)")
    assert box.evaluate("(box) => box.scrollLeft > 0 && box.scrollTop > 0")
    for header in (box.locator("thead th").last, box.locator("th[scope=row]").last):
        middle = header.bounding_box()
        assert inside({"x": middle["x"] + 5, "y": middle["y"] + 5, "width": 9, "height": 9}, box.bounding_box())
    assert "`" not in page.locator("main").inner_text()


@chromium_only
def test_on_paper_the_charts_of_a_comparison_are_legible(opened, comparison):
    page = opened(comparison, viewport={"width": 680, "height": 960})
    page.emulate_media(media="print")
    assert page.evaluate(SMALLEST_TEXT) >= 8  # pixels, which is 6 points
