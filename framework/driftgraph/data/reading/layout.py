"""Where the table lies in a text file or a sheet: its header, and the lines and columns that are not data."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np
import pandas as pd

from driftgraph.data.reading import limits
from driftgraph.data.reading.columns import Cleaner, Wanted, numbered_names
from driftgraph.data.reading.dates import is_date
from driftgraph.data.reading.long import widened
from driftgraph.data.reading.numbers import is_missing_word, is_number
from driftgraph.data.reading.options import ReadOptions
from driftgraph.data.reading.text import whole_as_integers
from driftgraph.data.tidying.layouts import MATRIX, times_among
from driftgraph.errors import DataError

Rows = dict[int, list[str]]  # the stripped cells of the lines that are not blank, by line number from 1

MOST_LEVELS = 5  # of a header
_NOTE = re.compile(r"[#*].*|[^\d\s].*(:.*| \S+ \S.*)", re.DOTALL)
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|mean|average)\s*:?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    names: list[str]  # one for each cell of a line; "" where the header has none
    header: int  # the last line before the data
    has_row_names: bool = False  # R leaves their cell out of the header


def filled_rows(rows: Iterable[Iterable[object]], skip: Collection[int]) -> Rows:
    stripped = ([str(cell).strip() for cell in row] for row in rows)
    return {line: cells for line, cells in enumerate(stripped, 1) if any(cells) and line not in skip}


def without_comments(rows: Rows) -> Rows:
    """Without the opening lines that begin with #, however many cells they have, if a line of names follows them."""
    comments = len(list(takewhile(lambda cells: cells[0].startswith("#"), rows.values())))
    rest = list(rows.items())[comments:]
    has_values = [any(map(_is_value, cells)) for _, cells in rest[:4]] if comments else []
    return dict(rest) if any(has_values) and not has_values[0] else rows


def usual_width(rows: Rows) -> tuple[int, int]:
    """The commonest number of cells above one, and how many lines have it."""
    widths = Counter(len(cells) for cells in reversed(rows.values()) if len(cells) > 1)
    return widths.most_common(1)[0] if widths.total() > 1 else (max(widths, default=1), 0)


def find_layout(rows: Rows, header: int | None) -> Layout:
    """`rows` are the first lines, and `header` is the user's word on where the names are."""
    if not rows:
        raise DataError("The file is empty.")
    if (
        len(counts := [sum(map(bool, cells)) for cells in rows.values()]) > 4
        and counts[0] == 1
        and counts[2:] == list(range(1, len(counts) - 1))
    ):
        raise DataError(MATRIX)  # Tetrad's: the sample size, the names and a triangle
    width, _ = usual_width(rows)
    if header == 0:
        return Layout(numbered_names(width), 0)
    if header and header not in rows:
        raise DataError(f"read.header names line {header}, which is blank or past the end.")
    line = header or _first_full_line(rows, width)
    if stacked := _stacked_header(rows, line, width):
        return stacked
    names, body = rows[line], [cells for number, cells in rows.items() if number > line][:30]
    if not header and _looks_like_data(names, body) and not times_among(names):
        if not _cannot_be_names(names) or any(not rows[above][0].startswith("#") for above in rows if above < line):
            raise DataError(
                f"Line {line} could be column names or data. Set read.header to the line of the names, or 0 for none."
            )
        return Layout(numbered_names(width), line - 1)
    names = [re.sub(r"^Unnamed: 0$|^# ", "", names[0]), *names[1:]]
    if len(names) == width - 1 and any(cells[-1] for cells in body if len(cells) == width):
        return Layout(["", *names], line, has_row_names=True)
    while len(names) > width and not names[-1]:
        names.pop()
    return Layout(names + [""] * (width - len(names)), line)


def _stacked_header(rows: Rows, line: int, width: int) -> Layout | None:
    """A header of several lines around `line`, as pandas writes columns with levels. Its names are joined by "_".

    It shows by a last line that holds only the index's names, or by names that repeat until the lines are joined.
    """
    lines = [n for n, cells in rows.items() if len(cells) == width and abs(n - line) <= MOST_LEVELS]
    below = [(n, rows[above]) for above, n in pairwise(lines) if n > line]
    # A level may hold numbers, such as years, so a dated line under the index's name is the surer start of the data.
    starts = [n for n, above in below if _is_value(rows[n][0]) and not any(above[1:])]
    starts += [n for n, _ in below if any(map(_is_value, rows[n]))]
    lines = [n for n in lines if starts and n < starts[0]]
    levels = [rows[n] for n in lines]
    if len(levels) < 2 or any(_is_value(cells[0]) for cells in levels):
        return None
    index = list(takewhile(bool, levels[-1]))
    if len(index) == width or any(levels[-1][len(index) :]):
        index = []
    levels = [cells[len(index) :] for cells in levels if any(cells[len(index) or 1 :])]
    repeats = len(set(filter(None, rows[line]))) < sum(map(bool, rows[line]))
    if (
        len(levels) < 2
        or not (repeats or (index and all(levels[-1])))
        or any(map(is_missing_word, filter(None, levels[-1])))
    ):
        return None
    spans = [
        pd.Series([cell or None for cell in cells], dtype="string").ffill().fillna("") for cells in levels[:-1]
    ]  # merged cells
    names = index + ["_".join(filter(None, parts)) for parts in zip(*spans, levels[-1], strict=True)]
    names = [name if any(rows[n][i] for n in lines) else "" for i, name in enumerate(names)]
    return Layout(names, lines[-1]) if len(set(filter(None, names))) == sum(map(bool, names)) else None


def _first_full_line(rows: Rows, width: int) -> int:
    """Titles fill few of the columns that the lines at the end use."""
    full = [cells for cells in rows.values() if len(cells) == width]
    used = [i for i in range(width) if any(cells[i] for cells in full[len(full) // 2 :])]
    has_values = bool(full) and any(map(_is_value, full[-1]))
    for (line, cells), below in zip(rows.items(), [*list(rows.values())[1:], []], strict=True):
        filled = sum(map(bool, cells))
        # A line of another width is the header, and no title with commas in it, only if data follow at once.
        fits = len(cells) == width or (len(below) == width and any(map(_is_value, below)) == has_values)
        over_row_names = filled == len(used) - 1 and not cells[used[0] % len(cells)]
        if fits and (filled > len(used) / 2 or over_row_names):
            return line
    return next(iter(rows))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _looks_like_data(names: list[str], body: list[list[str]]) -> bool:
    """Whether most columns of numbers or dates have no word above them."""
    if len(names) > 2 and [name for name in names if name] == [str(i) for i in range(sum(map(bool, names)))]:
        return False  # pandas' default names
    columns = zip(names, *(cells for cells in body if len(cells) == len(names)), strict=False)
    tops = [name for name, *cells in columns if any(map(_is_value, cells)) and not is_missing_word(name)]
    return sum(map(_is_value, tops)) > len(tops) / 2


def _cannot_be_names(cells: list[str]) -> bool:
    """Years, doses and wavelengths can name columns, but those are distinct, and whole or in order."""
    values = pd.to_numeric(pd.Series(cells), errors="coerce").dropna()
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return not values.is_unique or (not in_order and not all(value.is_integer() for value in values.astype(float)))


def is_note(cell: object) -> bool:
    """Whether a cell that is alone on a closing line is a remark, such as "Source: ..."."""
    return isinstance(cell, str) and bool(_NOTE.fullmatch(cell.strip()))


def finish_table(
    body: pd.DataFrame,
    layout: Layout,
    options: ReadOptions,
    wanted: Wanted,
    mark: str | None,
    place: str,
) -> pd.DataFrame:
    """`body` has all that follows the header, indexed by line, with columns 0, 1, ... and NaN in empty cells."""
    limits.check_shape(*body.shape)
    # The parser leaves each column in a block of its own. A copy joins them, which speeds up a wide table.
    body, dtypes = _data_lines(body.copy(), layout.names), body.dtypes.tolist()
    needed = range(len(layout.names)) if options.long or not wanted.only else [0] * ("index" in wanted.only)
    names = {
        i: name or (_name_for_unnamed(body[i], layout) if i in needed else "") for i, name in enumerate(layout.names)
    }
    named = [i for i, name in names.items() if name]
    kept = [named[i] for i in (Wanted() if options.long else wanted).positions([names[i] for i in named])]
    frame = body[kept].set_axis([names[i] for i in kept], axis=1)
    _refuse_labelled_total(body[[i for i in named if dtypes[i].kind == "O"]], place)
    frame = frame.rename_axis(place)
    cleaner = Cleaner(frame, options, wanted, mark)
    if options.long:
        return widened(frame, options.long, cleaner)
    frame = cleaner.frame(frame)
    _refuse_sums(frame, f"{place} {body.index[-1]}")
    # A blank line, or a sheet's one kind of number, has turned integers into floats.
    floats = frame.head(8).select_dtypes("float")
    for name in floats.columns[(floats.to_numpy() == np.trunc(floats.to_numpy())).all(axis=0)]:
        frame[name] = whole_as_integers(frame[name].to_numpy())
    return frame


def _data_lines(body: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Without blank lines, repeats of the header and closing notes."""
    filled = body.notna().to_numpy()
    counts = filled.sum(axis=1)
    keep = counts > 0
    if all(body[i].dtype.kind == "O" for i, name in enumerate(names) if name):
        keep &= ~np.all([body[i].astype(str).str.strip() == name for i, name in enumerate(names) if name], axis=0)
    for row in np.flatnonzero(keep)[::-1] if len(names) > 1 else ():
        column = body[filled[row].argmax()]
        if counts[row] > 1 or not is_note(column.iloc[row]) or (column == column.iloc[row]).sum() > 1:
            break
        keep[row] = False
    return body if keep.all() else body[keep]


def _name_for_unnamed(column: pd.Series, layout: Layout) -> str:
    """Nothing for an empty column or row numbers, and "index" for other row names, such as dates or years."""
    if column.isna().all():
        return ""
    if column.name == 0:
        values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        counts_rows = column.is_unique or (np.diff(values) == 1).mean() > 0.5  # joined frames count up again
        if counts_rows and whole_as_integers(values) is not values:
            return "index" if values.min() >= 1500 and values.max() <= 2200 else ""
        if np.isnan(values).all() and (column.is_unique or not layout.has_row_names):
            return "index"
    if layout.has_row_names:
        raise DataError(f"Line {layout.header} has one name fewer than the lines below have cells. Name each column.")
    raise DataError(
        f"Column {column.name + 1} has no name on line {layout.header}, but line {column.first_valid_index()} has "
        "a cell in it. Name the column, or set read.header to the line of the names."
    )


def _refuse_labelled_total(texts: pd.DataFrame, place: str) -> None:
    for _, column in texts.items():
        for line, cell in column.iloc[-3:].items():
            if isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()) and (column == cell).sum() == 1:
                raise DataError(
                    f"The cell {cell!r} on {place} {line} marks a summary. Leave it out with read.skip = [{line}], "
                    "or rename it if it is data."
                )


def _refuse_sums(frame: pd.DataFrame, place: str) -> None:
    """A closing line of totals with no label would be one huge outlier."""
    matches = 0
    for name in frame.select_dtypes("number"):
        above, last = frame[name].to_numpy(dtype=float)[:-1], float(frame[name].iloc[-1])
        if np.isfinite(last):
            with np.errstate(over="ignore"):
                if not np.isclose(above[np.isfinite(above)].sum(), last, rtol=1e-4, atol=0):
                    return
            matches += bool(last and np.count_nonzero(above) >= 4)
    if matches > 1:
        raise DataError(f"The numbers on {place} are the totals of their columns. Leave it out with read.skip.")
