"""A comparison as LaTeX tables, with intervals. They need the package booktabs."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

from driftgraph.compare.tables import ComparisonTables
from driftgraph.report.comparison.cells import Cell, baselines_of, cells_of, nouns
from driftgraph.report.text.wording import harmless, joined

MOST_ROWS, MOST_COLUMNS = 20, 4  # of numbers, which fit a page of an article
LABELS = 32  # the characters beside them
MARKS = {"better": r"$^{+}$", "worse": r"$^{-}$", "too high": r"$^{!}$", "level too high": r"$^{!}$", "": ""}
ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': r"\texttt{\char34}"}
    | {"`": r"\textasciigrave{}"}
)

Row = tuple[list[str], list[Cell | None]]  # its labels, and its numbers


def comparison_latex(outcome: ComparisonTables, metrics: Sequence[str]) -> str:
    """A comparison has a column for each metric. A study has a table for each, with a column for each test."""
    outline, cells = outcome.outline, cells_of(outcome)
    variants, titles = list(outline.variants), [outline.measures[name].title for name in metrics]
    tables: list[str] = []
    if outline.kind == "study":
        for metric, title in zip(metrics, titles, strict=True):
            rows = [([name], [cells.get((name, each, metric)) for each in variants]) for name in outline.datasets]
            tables += _tables(outcome, f"{title}. {outline.measures[metric].definition} ", ["Data set"], variants, rows)
    else:
        pairs = dict.fromkeys(key[:2] for key in cells)
        rows = [([*pair], [cells.get((*pair, metric)) for metric in metrics]) for pair in pairs]
        tables += _tables(outcome, "", ["Data set", "Variant"], titles, rows)
    return "\n".join(["% Needs \\usepackage{booktabs}.", *tables])


def escaped(text: str) -> str:
    """Users' text as LaTeX that prints it, and does nothing else."""
    return re.sub("-(?=-)", "-{}", harmless(text).translate(ESCAPES))  # or they would join into a dash


def _tables(
    outcome: ComparisonTables, about: str, labels: list[str], titles: list[str], rows: list[Row]
) -> Iterator[str]:
    width = -(-len(titles) // -(-len(titles) // MOST_COLUMNS)) if titles else 1  # the same in each part
    for left in range(0, len(titles), width):
        columns = slice(left, left + width)
        filled = [(names, cells[columns]) for names, cells in rows if any(cells[columns])]
        for top in range(0, len(filled), MOST_ROWS):
            yield _table(outcome, about, labels, titles[columns], filled[top : top + MOST_ROWS])


def _table(outcome: ComparisonTables, about: str, labels: list[str], titles: list[str], rows: list[Row]) -> str:
    shown = [cell for _, cells in rows for cell in cells if cell]
    planned = max(cell.planned for cell in shown)
    lines, last = [], None
    for names, cells in rows:
        grouped = len(names) > 1  # the data set is then named once
        lines += [r"\midrule"] if last is None or (grouped and names[0] != last) else []
        first, last = "" if grouped and names[0] == last else names[0], names[0]
        heads = [_wrapped(name, LABELS // len(names)) for name in (first, *names[1:])]
        lines.append(" & ".join([*heads, *map(_number, cells)]) + r" \\")
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{escaped(about)}{_caption(outcome, planned, shown, {names[0] for names, _ in rows})}}}",
            rf"\begin{{tabular}}{{{'l' * len(labels)}{'c' * len(titles)}}}",
            r"\toprule",
            " & ".join(_wrapped(title, 12, "c") for title in (*labels, *titles)) + r" \\",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )


def _caption(outcome: ComparisonTables, planned: int, cells: list[Cell], datasets: set[str]) -> str:
    repeated, verdicts = nouns(outcome)[1], {cell.verdict for cell in cells}
    sentences = [f"Means of {planned:,} {repeated}{'s' * (planned > 1)}"]
    sentences[0] += r", with 95\% intervals." if any(cell.interval for cell in cells) else "."
    if any(cell.runs < cell.planned for cell in cells):
        sentences.append(f"Where fewer {repeated}s have a value, $n$ counts them.")
    if verdicts & {"better", "worse"}:
        baseline = joined(dict.fromkeys(name for each, name in baselines_of(outcome).items() if each in datasets))
        sentences.append(
            rf"{MARKS['better']}Better or {MARKS['worse']}worse than {escaped(baseline)}: the 95\% interval of the "
            "difference, paired by seed, excludes 0."
        )
    if "too high" in verdicts:
        sentences.append(f"{MARKS['too high']}The whole interval is above the nominal level.")
    if "level too high" in verdicts:
        sentences.append(f"{MARKS['too high']}The test does not keep its level at this setting.")
    return " ".join(sentences)


def _number(cell: Cell | None) -> str:
    if cell is None or not cell.runs:
        return "--" if cell is None else "failed"
    small = [_minus(cell.interval), f"$n={cell.runs}$" * (cell.runs < cell.planned)]
    lines = [_minus(cell.value) + MARKS[cell.verdict], *(rf"{{\scriptsize {line}}}" for line in small if line)]
    return _stacked(lines, "c")


def _minus(number: str) -> str:
    return number.replace("-", "$-$")


def _wrapped(text: str, width: int, align: str = "l") -> str:
    lines = textwrap.wrap(harmless(text), width, break_long_words=False, break_on_hyphens=False)
    return _stacked(list(map(escaped, lines)), align)


def _stacked(lines: list[str], align: str) -> str:
    body = r" \\ ".join(lines)
    return body if len(lines) < 2 else rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{body}\end{{tabular}}"
