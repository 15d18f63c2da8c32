"""Text files. The csv module looks at the first lines and explains faults; pandas' C parser reads the body."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from driftgraph.data.reading import limits, numbers
from driftgraph.data.reading.columns import Wanted
from driftgraph.data.reading.dates import to_times
from driftgraph.data.reading.layout import (
    Layout,
    Rows,
    filled_rows,
    find_layout,
    finish_table,
    is_note,
    usual_width,
    without_comments,
)
from driftgraph.data.reading.options import ReadOptions
from driftgraph.errors import DataError

_SEPARATORS = "\t;|, "  # the earlier wins a tie: commas and blanks also occur inside cells
_DECLARATION = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_NO_MARK = "\x01"  # as the decimal mark, it leaves all but integers as text


@dataclass(frozen=True)
class _TextFile:
    path: Path
    options: ReadOptions

    def open(self) -> TextIO:
        encoding = "utf-8-sig" if self.options.encoding.lower() in ("utf-8", "utf8") else self.options.encoding
        return self.path.open(encoding=encoding)

    def first_lines(self) -> list[str]:
        with self.open() as stream:
            return [*islice(stream, (self.options.header or 0) + 40), *stream.readlines(2**15)]

    def check(self, columns: int, header: int) -> None:
        """One quick pass, which stops at a limit or at binary data."""
        lines, is_wide = 0, b"\0" in "a".encode(self.options.encoding)
        with self.open() as stream:
            while block := stream.buffer.read(2**18):
                if b"\0" in block and not is_wide:
                    raise UnicodeError
                lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                limits.check_shape(lines - header, columns)


def read_delimited(path: Path, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    file = _TextFile(path, options)
    try:
        separator, rows = _split_first_lines(file.first_lines(), options)
        layout = find_layout(rows, options.header)
        file.check(len(layout.names), layout.header)
        sample = [cells for line, cells in rows.items() if line > layout.header][: 3 + 500 // len(layout.names)]
        unlabelled = [i for i, name in enumerate(layout.names) if name not in wanted.labels]
        columns = {i: [cells[i] for cells in sample if i < len(cells)] for i in unlabelled}
        numeric = {i for i, cells in columns.items() if _holds_numbers(cells, options)}
        amounts = [cell for i in numeric for cell in columns[i]]
        mark = options.decimal or numbers.sole_mark(amounts) or _conventional_mark(amounts, separator)
        verbatim = set(range(len(layout.names))) - (numeric if options.date_format else set(columns))
        body = _read_body(file, separator, layout, numeric, verbatim, mark)
    except UnicodeError:
        raise DataError(
            f"The file is not {options.encoding} text. Save it as UTF-8, or set read.encoding: "
            'Windows programs often write "cp1252" or "utf-16".'
        ) from None
    return finish_table(body, layout, options, wanted, mark, "line")


def _holds_numbers(cells: list[str], options: ReadOptions) -> bool:
    """Judged from a column's first cells. The user's format may make dates of numbers such as 20200131."""
    values = [cell for cell in cells if not numbers.is_missing_word(cell) and cell not in options.missing]
    if not values or (options.date_format and pd.notna(to_times(values, options.date_format).instants).all()):
        return False
    return all(map(numbers.is_number, values))


def _conventional_mark(amounts: list[str], separator: str) -> str | None:
    """Between commas, a bare 1.234 is a decimal by the format's own convention."""
    return "." if separator == "," and {".", ","}.intersection("".join(amounts)) == {"."} else None


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split_first_lines(lines: list[str], options: ReadOptions) -> tuple[str, Rows]:
    """The separator that gives the most lines one width, and the lines split by it."""
    declared = _DECLARATION.fullmatch(lines[0]) if lines else None
    skip = {*options.skip, 1} if declared else set(options.skip)
    candidates = options.separator or (declared[1] if declared else _SEPARATORS)
    splits = {separator: filled_rows(_records(lines, separator), skip) for separator in candidates}
    if not options.header:
        splits = {separator: without_comments(rows) for separator, rows in splits.items()}

    def score(separator: str) -> float:
        rows = {line: cells for line, cells in splits[separator].items() if not cells[0].startswith("#")}
        rows = rows or splits[separator]
        if separator == " ":  # blanks are the last resort, for lines that show no other separator
            rows = {line: cells for line, cells in rows.items() if not any(map(_shows_separator, cells))}
        width, lines = usual_width(rows)
        return lines or (width > 1) / 2

    separator = max([c for c in candidates if c != " "] or " ", key=score)
    if " " in splits and score(separator) < len(splits[" "]) and score(" ") > score(separator):
        separator = " "
    rows = splits[separator]
    if separator == " ":  # numpy writes its header as a comment
        comments = [line for line, cells in rows.items() if cells[0] == "#"]
        width = usual_width({line: cells for line, cells in rows.items() if line not in comments})[0]
        header = [line for line in comments[-1:] if len(rows[line]) == width + 1]
        rows = {line: cells[line in header :] for line, cells in rows.items() if line in header or line not in comments}
    return separator, rows


def _shows_separator(cell: str) -> bool:
    return any(separator in cell for separator in ",;|") and not numbers.is_number(cell)


def _read_body(
    file: _TextFile, separator: str, layout: Layout, numeric: set[int], verbatim: set[int], mark: str | None
) -> pd.DataFrame:
    """Each column as numbers or as its text. Only in the `numeric` ones may a word such as "None" mean missing."""
    width, skip = len(layout.names), {line for line in file.options.skip if line > layout.header}
    words = numbers.MISSING_AMONG_VALUES
    missing = [*numbers.MISSING_ANYWHERE, *words, *map(str.upper, words), *map(str.title, words)]

    def parse(**arguments: Any) -> pd.DataFrame:
        with file.open() as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are read again as text
            warnings.simplefilter("error", pd.errors.ParserWarning)  # or surplus cells would be dropped
            for _ in islice(_records(stream, separator), layout.header):
                pass
            return pd.read_csv(
                stream,
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                index_col=False,
                skiprows=[line - layout.header - 1 for line in skip] or None,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                **arguments,
            )

    try:
        body = parse(
            dtype=dict.fromkeys(verbatim, str),
            na_values=missing
            if len(numeric) == width
            else {i: missing if i in numeric else [""] for i in range(width)},
            decimal=mark or _NO_MARK,
        )
        others = (i for i, dtype in enumerate(body.dtypes) if dtype.kind not in "biuf")
        if surprises := [i for i in others if i in numeric or pd.api.types.infer_dtype(body[i]) != "string"]:
            body[surprises] = parse(dtype=str, na_values=[""], usecols=surprises)
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        if "out of memory" in str(error):
            raise MemoryError from error
        _check_widths(file, separator, layout)
        raise DataError(f"A quote below line {layout.header} is never closed, or the file is cut short.") from error
    if body[width - 1].hasnans:  # pandas pads short lines without a word
        _check_widths(file, separator, layout)
    lines = pd.RangeIndex(layout.header + 1, layout.header + 1 + len(body) + len(skip))
    return body.set_axis((lines.difference(list(skip)) if skip else lines)[: len(body)])


def _check_widths(file: _TextFile, separator: str, layout: Layout) -> None:
    """Refuse the first line with too many or too few cells. Closing notes and unnamed last columns are let off."""
    width = len(layout.names)
    least = max((i + 1 for i, name in enumerate(layout.names) if name), default=width)
    fault = None
    with file.open() as stream:
        for line, cells in islice(enumerate(_records(stream, separator), 1), layout.header, None):
            if not least <= len(cells) <= width:
                if line in file.options.skip or (len(cells) < width and not "".join(cells).strip()):
                    continue
                fault = fault or (line, cells)
                if len(cells) == 1 and is_note(cells[0]):
                    continue
            elif not fault or not any(cells):
                continue
            line, cells = fault or (line, cells)
            raise DataError(
                f"Line {line} has {len(cells)} cells where {width} are expected: {separator.join(cells)[:60]!r}. "
                f"Correct it, or leave it out with read.skip = [{line}]. If the whole table is misread, "
                "set read.separator or read.header."
            )
