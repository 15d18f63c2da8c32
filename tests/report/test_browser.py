"""report.html in headless Chromium."""

import shutil

import pytest

import report_samples as samples
from driftgraph.report.text.wording import TYPESET

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
SIDES = (("x", "width"), ("y", "height"))
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("svg text")]
    .filter((text) => text.getBoundingClientRect().width).map((text) => [getComputedStyle(text), text.getScreenCTM()])
    .map(([style, scale]) => parseFloat(style.fontSize) * Math.hypot(scale.a, scale.b)))"""
CLIPPED = """[...document.querySelectorAll("article :is(td, th, svg, pre)")].filter((part) => part.checkVisibility())
    .filter((part) => part.getBoundingClientRect().right > document.documentElement.clientWidth + 1).length"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-component-update"])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's report. Afterwards: it loaded nothing else, raised nothing and opened no dialog."""
    address, pages, events = (tmp_path / "report.html").as_uri(), [], []

    def open_report(result, **device):
        pages.append(page := browser.new_page(**device))
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", lambda error: events.append(error))
        page.on("console", lambda message: events.append(message.text))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        result.save(tmp_path)
        page.goto(address)
        return page

    yield open_report
    pages[0].close()
    assert [event for event in events if not str(event).startswith("data:")] == [address]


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

    page.locator('#variable-table tr[data-key="1"]').press("Enter")
    page.locator('g[data-key="0"]').click(modifiers=["Shift"])
    assert "independent given rain and when" in evidence.inner_text()

    page.keyboard.press("Escape")
    assert evidence.inner_text().startswith("Select an edge")
    assert page.locator(".far, .selected").count() == 0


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


def test_estimates_and_triples_are_shown(opened):
    page = opened(samples.estimated())
    assert page.locator(".estimates h3").all_inner_texts() == [
        "P(level | dose), from 200 rows",
        "P(risk | dose, $g_$), from 200 rows",
    ]
    assert page.locator(".estimates svg").count() == 3
    assert page.locator("#triple-table td").all_inner_texts() == ["age", "dose", "risk", "ambiguous"]
    assert page.get_by_role("cell", name="Its edge to 'age' has no direction.").is_visible()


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
    page, keys = opened(samples.weather()), ["PageDown"] * 6
    while not page.evaluate("document.activeElement.matches('.canvas, #spec ~ * *')"):
        page.keyboard.press("Tab")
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
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(SMALLEST_TEXT) >= 9


def test_on_a_phone_the_evidence_leaves_the_tapped_part_clear_and_closes(opened):
    page = opened(samples.weather(), **PHONE)
    row, evidence = page.locator('#variable-table tr[data-key="1"]'), page.locator("#evidence")
    assert not evidence.is_visible()
    row.evaluate("(row) => row.scrollIntoView({block: 'end'})")
    row.locator("td").first.tap()
    assert row.bounding_box()["y"] + row.bounding_box()["height"] <= evidence.bounding_box()["y"]
    page.locator("#other").select_option(label="cloud")
    assert "independent given rain and when" in evidence.inner_text()
    page.locator("#close").tap()
    assert not evidence.is_visible()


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
    assert not page.locator("pre").is_visible()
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


def test_automatic_dark_mode_leaves_the_page_as_it_is(opened):
    page = opened(samples.result("ab"), color_scheme="dark")
    light = page.screenshot()
    page.context.new_cdp_session(page).send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    assert page.screenshot() == light
