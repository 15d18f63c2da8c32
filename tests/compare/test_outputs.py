"""A comparison's folder, opened again: LaTeX, figures and the page."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import driftgraph
from compare_helpers import invented
from driftgraph.cli import app
from driftgraph.report.comparison.page import comparison_page

FIRST_FORMAT = Path(__file__).parents[1] / "formats" / "comparisons" / "1"
ODD = r"[x] \input{a} 5% $_^&#~"


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIRST_FORMAT, tmp_path / "old")


@pytest.fixture(scope="module")
def result():
    """Invented scores of a real plan. The second variant is better and slower, and one of its runs failed."""

    def scores(variant, rows, seed):
        odd = variant == ODD
        own = {"skeleton_f1": 0.5 + odd * (0.3 + seed / 100), "seconds": 1 + odd * (2 + seed / 10)}
        return None if odd and not seed else own

    return invented(scores, 5, ("plain", ODD), (50, 100, 200))


def test_a_comparison_of_the_first_format_opens_whole_and_exports(old):
    loaded = driftgraph.load_comparison(old)
    for table, name in ((loaded.runs, "runs.csv"), (loaded.summary, "summary.csv")):
        numbers = (saved := pd.read_csv(old / name)).select_dtypes("number").columns.drop("message", errors="ignore")
        assert set(saved) <= set(table)
        pd.testing.assert_frame_equal(table[numbers].astype(float), saved[numbers].astype(float))
    assert list(loaded.runs["variant"].unique()) == ["=kci", "fisher-z"]
    assert list(loaded.summary["data.rows"].unique()) == [100, 200, 400]
    assert "against fisher-z" in str(loaded)
    latex = CliRunner().invoke(app, ["export", str(old), "--format", "latex"], catch_exceptions=False).output
    f1 = pd.read_csv(old / "runs.csv")["skeleton_f1"][:3]
    assert rf"\textbf{{{f1.mean():.3f}}}\,{{\scriptsize $\pm${f1.std():.3f}}}" in latex
    CliRunner().invoke(app, ["figures", str(old), "--format", "pdf"], catch_exceptions=False)
    assert (old / "figures" / "skeleton_f1.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(driftgraph.DataError, match="No graph was kept"):
        loaded.findings("paper rows=100", "=kci")


@pytest.mark.parametrize("name", ["2", "2-stages", "2-study"])
def test_a_comparison_of_the_second_format_opens_whole(name, tmp_path):
    folder = shutil.copytree(FIRST_FORMAT.with_name(name), tmp_path / name)
    loaded, saved = driftgraph.load_comparison(folder), pd.read_csv(folder / "summary.csv")
    numbers = saved.select_dtypes("number").columns
    pd.testing.assert_frame_equal(loaded.summary[numbers].astype(float), saved[numbers].astype(float))
    if name != "2-study":
        assert loaded.findings("paper", "test=kci").edges


def test_a_rerun_does_not_lose_a_comparison_of_the_first_format(old):
    before = {path: path.read_bytes() for path in old.rglob("*.*")}
    with pytest.raises(driftgraph.OutputError, match="18 of its 18 runs differ in data, spec or code"):
        driftgraph.run_comparison(old / "spec.toml", old)
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("runs.csv", None, "runs.csv: No such file"),
        ("comparison.json", "[1", "not a whole"),
        ("comparison.json", json.dumps({"format_version": 3}), "a later release"),
        ("comparison.json", json.dumps({"runs": []}), "do not belong together"),
        ("summary.csv", "a,b\n1,2", "not a whole"),
    ],
)
def test_a_damaged_folder_is_explained(old, name, text, message):
    (old / name).write_text(text) if text else (old / name).unlink()
    with pytest.raises(driftgraph.DataError, match=message):
        driftgraph.load_comparison(old)


def test_the_page_explains_itself_on_a_phone_and_on_paper(result):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 390, "height": 800}
        )
        page.set_content(comparison_page(result))
        text = page.inner_text("main")
        assert "The baseline is plain." in text
        assert "50 rows of 4 variables. Drawn anew for each seed by the simulator linear" in text
        assert result.outline.measures["skeleton_f1"].definition in text
        row = page.locator(".glance tr", has_text=ODD).first.inner_text()
        assert re.findall(r"\d of 5 runs|better|worse", row) == ["4 of 5 runs", "better", "4 of 5 runs", "worse"]
        assert page.inner_text(".lead li").startswith(f"Skeleton F1, on all data sets: {ODD} ranks first of 2")
        table = page.locator(".glance").first
        for first in ("plain", ODD):
            table.get_by_text("Skeleton F1").click()
            assert table.locator("tbody th").first.inner_text().startswith(first)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        heights = page.locator("svg text").evaluate_all("all => all.map(text => text.getBoundingClientRect().height)")
        assert min(heights) >= 9
        page.set_viewport_size({"width": 700, "height": 1000})
        page.emulate_media(media="print")
        assert page.locator(".glance td").evaluate_all(
            "all => all.every(td => td.getBoundingClientRect().right <= 700)"
        )
