"""The user's knowledge, given on the page."""

import shlex
import tomllib

from typer.testing import CliRunner

import driftgraph
import report_samples as samples
from browsing import PHONE, tap
from driftgraph.cli import app

# For each of the user's arrows: the names in the boxes nearest to its tail and to its head.
YOURS = """[...document.querySelectorAll(".yours")].map((line) => [0, line.getTotalLength()].map((length) => {
    const end = line.getPointAtLength(length);
    const gap = ({ x, y, width, height }) => Math.max(x - end.x, end.x - x - width, y - end.y, end.y - y - height);
    const boxes = [...document.querySelectorAll("g[data-key]:not([data-key*='-'])")];
    return boxes.sort((a, b) => gap(a.getBBox()) - gap(b.getBBox()))[0].querySelector("title").textContent;
}))"""


def survey(context=None):
    edges = [samples.marked(name, "pay", "o-o", 0.5) for name in ("age", "job", "mood")]
    edges += [samples.marked("age", "job", "o-o", 0.5), samples.marked("mood", "sleep", "-->", 0.95, 0.02)]
    return samples.result(["age", "job", "mood", "pay", "sleep"], edges, context)


def yours(page):
    return sorted(map(tuple, page.evaluate(YOURS)))


def answer(page, name, value):
    return page.get_by_role("radiogroup", name=f"{name}, against pay").get_by_label(value)


def test_by_mouse_the_answers_are_drawn_and_the_file_and_its_command_apply_them(opened, tmp_path, monkeypatch):
    page = opened(survey())
    assert page.locator("h1 + *").inner_text().startswith("Next step. 4 edges are open")
    page.get_by_text("Answer on this page").click()
    answer(page, "age", "before").click()
    answer(page, "mood", "after").click()
    answer(page, "job", "after").click()
    answer(page, "job", "don't know").click()
    page.locator('#edge-table tr[data-key="0-1"]').click()
    page.get_by_role("button", name="age → job").click()
    said = [("age", "job"), ("age", "pay"), ("pay", "mood")]
    assert yours(page) == said
    page.get_by_text("Apply what you said").click()
    with page.expect_download() as download:
        page.locator("#download").click()
    survey().save(folder := tmp_path / "out")
    download.value.save_as(folder / download.value.suggested_filename)
    monkeypatch.chdir(folder)
    CliRunner().invoke(app, shlex.split(page.locator("#command").inner_text())[1:], catch_exceptions=False)
    assert (
        sorted((edge.source, edge.target) for edge in driftgraph.load(folder).findings.edges if edge.supplied) == said
    )


def test_by_touch_the_graph_stays_in_view_and_variables_are_put_in_order(opened):
    page = opened(survey("time"), **PHONE)
    tap(page.get_by_text("Answer on this page"))
    tap(page.get_by_text("Put variables in order"))
    for name in ("pay", "age", "every other variable"):
        page.locator("#unplaced").select_option(label=name)
        tap(page.locator("#place"))
    for _ in range(2):  # beside pay, and then before it
        tap(page.get_by_label("Move age earlier"))
    assert yours(page) == [("age", "job"), ("age", "pay"), ("pay", "job"), ("pay", "mood")]
    graph, sheet = page.locator(".canvas").bounding_box(), page.locator("#knowledge").bounding_box()
    assert 0 <= graph["y"] < graph["y"] + graph["height"] <= sheet["y"]
    tiers = tomllib.loads(page.locator("#file").text_content())["knowledge"]["tiers"]
    assert tiers == [["age[t-0]"], ["pay[t-0]"], ["job[t-0]", "mood[t-0]", "sleep[t-0]"]]


def test_by_keyboard_alone(opened):
    page = opened(survey(), fresh=True)

    def tab_to(selector):
        assert any(page.keyboard.press("Tab") or page.locator(f"{selector}:focus").count() for _ in range(30))

    tab_to(".next button")
    page.keyboard.press("Enter")
    tab_to("input[type=radio]")
    page.keyboard.press("ArrowLeft")
    assert yours(page) == [("pay", "age")]
    tab_to("#ordering summary")
    page.keyboard.press("Enter")
    tab_to("#place")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert "These go in a circle" not in page.locator("#status").inner_text()
    assert yours(page) == [("age", "job"), ("pay", "age")]
    page.keyboard.press("Escape")
    tab_to("#edge-table tbody tr")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")  # from a row that is selected, on to its evidence
    page.keyboard.press("Enter")
    assert ("job", "pay") in yours(page)


def test_contradictions_are_named_and_what_the_data_deny_is_marked(opened):
    page = opened(survey())
    status = page.locator("#directing .status")
    for key, arrow in (("2-4", "sleep → mood"), ("0-1", "age → job"), ("1-3", "job → pay"), ("0-3", "pay → age")):
        page.locator(f'#edge-table tr[data-key="{key}"]').click()
        page.get_by_role("button", name=arrow).click()
    assert "The data point against sleep → mood." in status.inner_text()
    assert "These go in a circle" in status.inner_text()
    assert page.locator(".yours.denied").count() == 1
    assert page.locator("#outcome").get_attribute("hidden") is not None
    page.get_by_role("button", name="pay → age").click()
    assert "circle" not in status.inner_text()
    assert page.locator("#outcome").get_attribute("hidden") is None


def test_what_was_supplied_does_not_look_like_a_finding(opened):
    page = opened(survey().with_knowledge({"required": [["age", "sleep"]], "forbidden": [["pay", "job"]]}))
    found, supplied, denied = (page.locator(f'g[data-key="{key}"]') for key in ("2-4", "1-3", "0-4"))
    assert len({each.locator("path").first.get_attribute("stroke") for each in (found, supplied, denied)}) == 3
    assert [each.locator("text").all_text_contents() for each in (found, supplied, denied)] == [
        ["95%"],
        [],
        ["data deny"],
    ]
    page.locator("#edge-table tr", has_text="supplied, denied").click()
    assert "the data show no such dependence" in page.locator("#said").inner_text()
    assert not page.locator("#directing").is_visible()


def test_hostile_names_reach_the_file_as_they_are(opened):
    names = [*samples.HOSTILE, "it's\n\x7f"]
    page = opened(samples.result(names, [samples.marked(names[0], name, "---") for name in names[1:]]))
    page.get_by_text("Answer on this page").click()
    page.locator("[value=before]").evaluate_all("(all) => all.forEach((radio) => radio.click())")
    forbidden = tomllib.loads(page.locator("#file").text_content())["knowledge"]["forbidden"]
    assert forbidden == [[names[0], name] for name in names[1:]]
