"""A paper's table and figures."""

import shutil
import subprocess

import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

import driftgraph
from compare_helpers import invented
from driftgraph.cli import app
from driftgraph.engine.store.files import write_files
from driftgraph.report.comparison.figures import paper_figures
from driftgraph.report.comparison.files import comparison_files
from driftgraph.report.comparison.latex import escaped

ODD = r"[x] \input{a} 5% $_^&#~"


@pytest.fixture(scope="module")
def result():
    def scores(variant, rows, seed):
        if variant == "lost" or (variant, seed) == (ODD, 0):
            return None
        return {"skeleton_f1": {"plain": 0.8, ODD: 0.5}[variant] + seed / 100, "shd": 3 + (variant == "plain")}

    return invented(scores, variants=("plain", ODD, "lost"), headline=["skeleton_f1", "shd"])


def test_one_table_has_methods_as_columns_and_the_best_in_bold(result):
    latex = result.to_latex(caption="F1 & more.", label="tab:main")
    assert latex.count(r"\begin{table}") == 1
    assert r"\caption{F1 \& more. Means of 10 runs $\pm$ standard deviations. The best is in bold." in latex
    assert r"\label{tab:main}" in latex
    f1, shd = (
        [c.strip() for c in line.split(" & ")] for line in latex.splitlines() if line.startswith("linear rows=50")
    )
    assert f1[1] == r"\textbf{0.845}\,{\scriptsize $\pm$0.030}"
    assert all(part in f1[2] for part in ("0.550$^{*}$", "$n=9$"))
    assert f1[3].startswith("failed")
    assert (r"\textbf" in shd[1], r"\textbf" in shd[2]) == (False, True)
    assert "Mean rank" in latex
    assert "[0.823, 0.867]" in result.to_latex(spread="interval")


def test_no_name_runs_as_latex(result):
    assert r"\input" not in result.to_latex(caption=ODD)
    assert escaped(ODD) == r"{[}x{]} \textbackslash{}input\{a\} 5\% \$\_\textasciicircum{}\&\#\textasciitilde{}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX, with the package booktabs")
def test_small_and_large_tables_compile_and_fit_the_page(result, tmp_path):
    def scores(variant, rows, seed):
        return {"skeleton_f1": (len(variant) + seed) / 40, "shd": len(variant) * 9 + seed, "seconds": rows / 1e4 + seed}

    names = ["default", "PC", "DirectLiNGAM", "var-sort-regress", "r2-sort-regress", "GES", "FCI", "PCMCI+", "ninth"]
    large = invented(scores, 2, names, range(50, 62))
    tables = [result.to_latex(), result.to_latex(spread="interval"), large.select(names[:8]).to_latex(label="eight")]
    tables += [large.to_latex(spread="interval", label="nine"), large.select(names[:4]).to_latex(label="four")]
    body = r"\clearpage ".join(tables)
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Overfull" in done.stdout, "too large" in done.stdout) == (0, False, False), done.stdout


def test_a_selection_orders_and_renames(result):
    labels = {ODD: "Ours", "linear": "Linear", "shd": "SHD", "rows": "n"}
    part = result.select([ODD, "plain"], "linear rows=100", labels)
    assert list(part.runs["variant"].unique()) == ["Ours", "plain"]
    assert set(part.summary["dataset"]) == {"Linear rows=100"}
    assert set(part.summary["baseline"].dropna()) == {"plain"}
    assert all(words in part.to_latex("shd") for words in (" & Ours & plain", "SHD"))
    assert len(result.select(datasets="linear").runs) == len(result.runs)


def test_the_commands_take_a_size_a_selection_and_labels(result, tmp_path):
    write_files(tmp_path, comparison_files(result.select(["plain", ODD])), overwrite=True)

    def command(*words):
        options = ["--metric", "shd", "--variant", ODD, "--rename", f"{ODD}=Ours"]
        return CliRunner().invoke(app, [words[0], str(tmp_path), *words[1:], *options], catch_exceptions=False).output

    latex = command("export", "--format", "latex", "--caption", "Mine.", "--label", "tab:x")
    assert [words in latex for words in ("Ours", "Mine.", "{tab:x}", "plain", "Skeleton")] == [1, 1, 1, 0, 0]
    assert command("figures", "--size", "3.25", "2").split() == [str(file := tmp_path / "figures" / "shd.png")]
    assert imread(file).shape[:2] == (400, 650)


def test_a_sized_figure_keeps_its_text_inside(result):
    ((_, figure),) = paper_figures(result, ["skeleton_f1"], (3.25, 2.4))
    drawn = figure.get_tightbbox()
    assert min(drawn.x0, drawn.y0, 3.25 - drawn.x1, 2.4 - drawn.y1) >= 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda result, _: result.to_latex("second"), "Did you mean 'seconds'"),
        (lambda result, _: result.to_latex(label="a}\\b"), "label: "),
        (lambda result, _: result.to_latex(spread="sd"), "spread: "),
        (lambda result, _: result.select("plane"), "Did you mean 'plain'"),
        (lambda result, _: result.select(labels={"lost": "plain"}), "more than one variant"),
        (lambda result, folder: result.save_figures(folder, size=(1, 1)), "needs at least"),
        (lambda result, folder: result.save_figures(folder, size=3), "a width and a height"),
    ],
)
def test_a_wrong_request_is_explained(result, tmp_path, call, words):
    with pytest.raises(driftgraph.SpecError, match=words):
        call(result, tmp_path)
