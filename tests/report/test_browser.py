"""report.html in headless Chromium."""

import shutil

import pytest

import report_samples as samples

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-component-update"])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's report. Afterwards: it loaded nothing else, raised nothing and opened no dialog."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", lambda error: events.append(error))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    address = (tmp_path / "report.html").as_uri()

    def open_report(result):
        result.save(tmp_path)
        page.goto(address)
        return page

    yield open_report
    page.close()
    assert events == [address]


def column(page, number):
    return page.locator(f"#edge-table tbody td:nth-child({number})").all_inner_texts()


def test_selecting_shows_the_evidence(opened):
    page = opened(samples.weather())
    evidence = page.locator("#evidence")
    page.locator('g[data-key="0-2"]').click()
    assert evidence.locator("h3").all_inner_texts() == ["cloud → rain"]
    assert "strength 0.70" in evidence.inner_text()
    assert page.locator("tr.selected td").first.inner_text() == "cloud"
    assert sorted(page.locator("g[data-key]:not(.far) text").all_text_contents()) == ["cloud", "rain"]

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
    assert column(page, 4) == ["0.70", "0.50", "0.30", "0.20", "0.09"]
    header.nth(4).click()
    assert column(page, 5) == ["3e-10", "1e-05", "0.0002", "0.004", "0.02"]
    header.nth(6).click()
    assert column(page, 7) == ["0.90", "0.98", "0.98", "1.00", ""]
    header.nth(6).click()
    assert column(page, 7) == ["1.00", "0.98", "0.98", "0.90", ""]
    header.nth(0).press("Enter")
    assert column(page, 1) == ["cloud", "cloud", "rain", "rain[t-1]", "wind"]
    page.locator("#edge-table tbody tr").last.click()
    assert page.locator("#evidence h3").inner_text() == "wind → rain"


def test_hostile_names_stay_text(opened):
    page = opened(samples.hostile())
    assert page.locator("script").count() == 1
    assert page.locator(".canvas g text").all_text_contents() == samples.HOSTILE
    assert column(page, 1) == samples.HOSTILE[:-1]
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


def test_a_large_graph_zooms(opened):
    names = [f"v{k}" for k in range(40)]
    page = opened(samples.result(names, [samples.edge(names[k // 2], names[k]) for k in range(1, 40)]))
    page.locator("#zoom").fill("3")
    canvas, graph = (page.locator(part).bounding_box()["width"] for part in (".canvas", ".canvas svg"))
    assert graph == pytest.approx(3 * canvas, rel=0.03)
