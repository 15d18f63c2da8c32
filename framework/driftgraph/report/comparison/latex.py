"""A comparison as a paper's table: a column for each method, and the best in bold. It needs the package booktabs."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from driftgraph.compare.conclusions import ALPHA, EVERY_DATASET, mean_ranks, paired_tests
from driftgraph.compare.tables import ComparisonTables
from driftgraph.errors import SpecError
from driftgraph.report.comparison.cells import Cell, cells_of, nouns
from driftgraph.report.text.wording import harmless

Spread = Literal["deviation", "interval"]

PAGE_LINES = 50
BEATEN, INVALID = "*", "!"
ARROWS = {True: r"~$\uparrow$", False: r"~$\downarrow$", None: ""}
ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': r"\texttt{\char34}"}
    | {"`": r"\textasciigrave{}"}
)


class Layout(NamedTuple):
    font: str
    characters: int  # that fit across a page of an article
    beside: bool  # whether a mean's spread stands beside it, or under it
    row_name: int  # characters, after which it wraps
    column_name: int


LAYOUTS = (
    Layout("footnotesize", 78, True, 28, 16),
    Layout("footnotesize", 78, False, 18, 9),
    Layout("scriptsize", 85, False, 18, 9),
)


class Entry(NamedTuple):
    cell: Cell
    is_best: bool
    mark: str = ""


class Row(NamedTuple):
    group: str  # in LaTeX
    name: str
    entries: dict[str, Entry]  # by variant


def comparison_latex(
    outcome: ComparisonTables, metrics: Sequence[str], caption: str | None, label: str, spread: Spread
) -> str:
    """One table, with a group of rows for each metric. What no page could hold goes on in further tables."""
    if not re.fullmatch(r"[A-Za-z0-9:.-]+", label.replace("_", "-")):
        raise SpecError(f"label: {label!r} may hold only letters, digits and the signs : . - _")
    variants, rows = list(outcome.outline.variants), list(_rows(outcome, metrics))
    layout, parts = _fitted(variants, rows, spread)
    tables: list[str] = []
    for shown in parts:
        filled = [row._replace(entries={v: row.entries[v] for v in shown if v in row.entries}) for row in rows]
        for page in _pages([row for row in filled if row.entries], layout):
            about = "Continued." if tables else escaped(caption or _subject(outcome))
            own = f"{label}-{len(tables) + 1}" if tables else label
            tables.append(_table(page, shown, f"{about} {_legend(outcome, page, spread)}", own, spread, layout))
    return "\n".join(["% Needs \\usepackage{booktabs}.", *tables])


def escaped(text: str) -> str:
    """Users' text as LaTeX that prints it, and does nothing else."""
    return re.sub("-(?=-)", "-{}", harmless(text).translate(ESCAPES))  # or they would join into a dash


def _rows(outcome: ComparisonTables, metrics: Sequence[str]) -> Iterator[Row]:
    outline, cells = outcome.outline, cells_of(outcome)
    ranks, pairs = mean_ranks(outcome, metrics), paired_tests(outcome, metrics)
    wins = {(row.metric, row.datasets, row.better, v) for row in pairs.itertuples() for v in (row.variant, row.other)}
    failed = outcome.summary.loc[outcome.summary["runs"] == 0, ["dataset", "variant"]].itertuples(index=False)
    lost = {(dataset, variant): cells[dataset, variant, "seconds"] for dataset, variant in failed}

    def entries(metric: str, datasets: str, own: dict[str, Cell], higher: bool | None) -> dict[str, Entry]:
        invalid = {variant for variant, cell in own.items() if cell.verdict.endswith("too high")}
        ranked = {variant: cell for variant, cell in own.items() if cell.runs and variant not in invalid}
        best = None
        if higher is not None and ranked and len(own) > 1:
            best = (max if higher else min)(ranked, key=lambda variant: ranked[variant].number)
        beaten = {variant for variant in own if variant != best and (metric, datasets, best, variant) in wins}
        return {
            variant: Entry(
                cell,
                is_best=best is not None and variant in ranked and cell.value == own[best].value,
                mark=INVALID if variant in invalid else BEATEN * (variant in beaten),
            )
            for variant, cell in own.items()
        }

    for metric in metrics:
        measure = outline.measures[metric]
        group = rf"\textit{{{escaped(measure.title)}}}{ARROWS[measure.higher_is_better]}"
        for dataset in outline.datasets:
            found = {v: cells.get((dataset, v, metric)) or lost.get((dataset, v)) for v in outline.variants}
            if any(cell and cell.runs for cell in found.values()):
                own = {variant: cell for variant, cell in found.items() if cell}
                yield Row(group, dataset, entries(metric, dataset, own, measure.higher_is_better))
        contests = ranks[(ranks["metric"] == metric) & ~ranks["datasets"].isin(list(outline.datasets))]
        for datasets, part in contests.groupby("datasets", sort=False):
            own = {row.variant: Cell.plain(row.mean_rank, ".1f") for row in part.itertuples()}
            is_plain = datasets == EVERY_DATASET or contests["datasets"].nunique() == 1
            name = "Mean rank" if is_plain else f"Mean rank on {datasets}"
            yield Row(group, name, entries(metric, str(datasets), own, higher=False))


def _fitted(variants: list[str], rows: list[Row], spread: Spread) -> tuple[Layout, list[list[str]]]:
    """The roomiest layout that holds every column, or else the tightest with the columns in even parts."""

    def width(variant: str, layout: Layout) -> int:
        cells = [row.entries[variant].cell for row in rows if variant in row.entries]
        pairs = [
            (len(c.value) + 1, len(c.interval if spread == "interval" else f"+{c.deviation}")) for c in cells if c.runs
        ]
        return 1 + max(
            len("failed"), *map(sum if layout.beside else max, pairs), *map(len, _lines(variant, layout.column_name))
        )

    def fits(shown: list[str], layout: Layout) -> bool:
        names = max((len(line) for row in rows for line in _lines(row.name, layout.row_name)), default=0)
        return names + sum(width(variant, layout) for variant in shown) <= layout.characters

    for layout in LAYOUTS:
        if fits(variants, layout):
            return layout, [variants]
    for size in (-(-len(variants) // count) for count in range(1, len(variants) + 1)):
        parts = [variants[left : left + size] for left in range(0, len(variants), size)]
        if all(fits(part, layout) for part in parts):
            break
    return layout, parts


def _pages(rows: list[Row], layout: Layout) -> Iterator[list[Row]]:
    page, used = list[Row](), 0
    for row in rows:
        cells = [entry.cell for entry in row.entries.values()]
        numbers = (
            1 + (not layout.beside and any(c.deviation for c in cells)) + any(0 < c.runs < c.planned for c in cells)
        )
        lines = max(len(_lines(row.name, layout.row_name)), numbers) + 2 * (not page or page[-1].group != row.group)
        if page and used + lines > PAGE_LINES:
            yield page
            page, used = [], 0
        page.append(row)
        used += lines
    if page:
        yield page


def _table(rows: list[Row], variants: list[str], caption: str, label: str, spread: Spread, layout: Layout) -> str:
    lines = [" & ".join(["", *(_name(_lines(name, layout.column_name), "c", "b") for name in variants)]) + r" \\"]
    for group, own in groupby(rows, key=lambda row: row.group):
        lines += [r"\midrule", rf"\multicolumn{{{len(variants) + 1}}}{{l}}{{{group}}} \\"]
        for row in own:
            numbers = (_number(row.entries.get(variant), spread, layout.beside) for variant in variants)
            lines.append(" & ".join([_name(_lines(row.name, layout.row_name), "l", "t"), *numbers]) + r" \\")
    return "\n".join(
        [
            r"\begin{table}[tbp]",
            rf"\centering\{layout.font}\setlength{{\tabcolsep}}{{2.5pt}}",
            rf"\caption{{{caption}}}",
            rf"\label{{{label}}}\smallskip",
            rf"\begin{{tabular}}{{l{'c' * len(variants)}}}",
            r"\toprule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )


def _subject(outcome: ComparisonTables) -> str:
    if outcome.outline.kind == "study":
        return f"The tests at a nominal level of {outcome.outline.measures['level'].limit:g}."
    return "The methods on each data set."


def _legend(outcome: ComparisonTables, rows: list[Row], spread: Spread) -> str:
    entries = [entry for row in rows for entry in row.entries.values()]
    repeated, planned = nouns(outcome)[1], max(entry.cell.planned for entry in entries)
    sentence = f"Means of {planned:,} {repeated}{'s' * (planned > 1)}"
    if any(entry.cell.interval for entry in entries):
        errors = "errors" if outcome.outline.kind == "study" else "deviations"
        sentence += r", with 95\% intervals" if spread == "interval" else rf" $\pm$ standard {errors}"
    sentences = [f"{sentence}."]
    if any(entry.is_best for entry in entries):
        sentences.append("The best is in bold.")
    if any(entry.mark == BEATEN for entry in entries):
        sentences.append(
            f"$^{{{BEATEN}}}$Worse than the best at $p \\le {ALPHA}$, by Wilcoxon's signed-rank test with Holm's "
            "correction for all pairs."
        )
    if any(entry.mark == INVALID for entry in entries):
        sentences.append(f"$^{{{INVALID}}}$The test does not keep its level at this setting.")
    if any(0 < entry.cell.runs < entry.cell.planned for entry in entries):
        sentences.append(f"Where fewer {repeated}s have a value, $n$ counts them.")
    return " ".join(sentences)


def _number(entry: Entry | None, spread: Spread, beside: bool) -> str:
    if entry is None or not entry.cell.runs:
        return "--" if entry is None else "failed"
    cell = entry.cell
    mean = rf"\textbf{{{_minus(cell.value)}}}" if entry.is_best else _minus(cell.value)
    mean += f"$^{{{entry.mark}}}$" if entry.mark else ""
    around = _minus(cell.interval) if spread == "interval" else cell.deviation and rf"$\pm${_minus(cell.deviation)}"
    small = [rf"{{\scriptsize {text}}}" for text in (around, f"$n={cell.runs}$" * (cell.runs < cell.planned)) if text]
    return _stacked([rf"{mean}\,{small[0]}", *small[1:]] if beside and around else [mean, *small], "c")


def _minus(number: str) -> str:
    return number.replace("-", "$-$")


def _lines(text: str, width: int) -> list[str]:
    return textwrap.wrap(harmless(text), width, break_long_words=False)


def _name(lines: list[str], align: str, anchor: str) -> str:
    return _stacked(list(map(escaped, lines)), align, anchor)


def _stacked(lines: list[str], align: str, anchor: str = "t") -> str:
    body = r" \\ ".join(lines)
    return body if len(lines) < 2 else rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}{body}\end{{tabular}}"
