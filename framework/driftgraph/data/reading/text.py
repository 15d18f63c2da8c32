"""A column of text to what it spells: numbers, dates, truth values or labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from driftgraph.data import calendar
from driftgraph.data.kinds import FEW_VALUES
from driftgraph.data.reading import dates, numbers, units
from driftgraph.data.reading.options import ReadOptions
from driftgraph.data.times import Times
from driftgraph.errors import DataError

NO_ZONE = "names no zone, and other times do. Give a UTC offset for all of them, or for none."
_BLANKS = re.compile("[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]+")
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # from full width, as East Asian keyboards type
_OPEN_END = re.compile(r"\d+\+|(\d+ ?(or )?)?more", re.IGNORECASE)
_BRACKET = re.compile(rf"<?\d+( ?- ?\d+)?|{_OPEN_END.pattern}", re.IGNORECASE)
_PLAIN_INTEGER = re.compile(r"0|-?[1-9]\d{0,14}")


@dataclass(frozen=True)
class Cells:
    """A column by its distinct values, so that each is parsed once."""

    column: pd.Series  # its index names each row for messages
    codes: np.ndarray  # for each row, a position in `texts`, or -1 where the cell is missing
    texts: list[str]
    native: np.ndarray  # for each of `texts`, the number that it already was, or NaN

    @classmethod
    def of(cls, column: pd.Series, missing: Collection[str]) -> "Cells":
        codes, distinct = pd.factorize(column)
        values = distinct.tolist()
        native = np.array([value if type(value) in (int, float) else np.nan for value in values], dtype=float)
        texts = [str(value).strip() for value in values]
        return cls(column, codes, texts, native).without([text in missing for text in texts])

    def without(self, dropped: list[bool]) -> "Cells":
        kept = np.flatnonzero(~np.array(dropped, dtype=bool))
        position = np.full(len(self.texts) + 1, -1)
        position[kept] = np.arange(len(kept))
        return Cells(self.column, position[self.codes], [self.texts[i] for i in kept.tolist()], self.native[kept])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One value for each of `texts` to one for each row."""
        return pd.api.extensions.take(values, self.codes, allow_fill=True)

    def mostly(self, chosen: np.ndarray) -> bool:
        """Whether the chosen texts fill half of the rows, or are most of the distinct ones."""
        return bool(chosen.mean() > 0.5 or chosen[self.codes[self.codes >= 0]].mean() >= 0.5)

    def mostly_pass(self, test: Callable[[str], bool]) -> bool:
        """Thousands of labels are not all tried, where none passes in a sample of the texts and of the rows."""
        rows = self.codes[self.codes >= 0]
        sample = {*range(0, len(self.texts), len(self.texts) // 50 + 1), *rows[:: len(rows) // 50 + 1].tolist()}
        return any(test(self.texts[i]) for i in sample) and self.mostly(np.array([test(text) for text in self.texts]))

    def refuse(self, faulty: np.ndarray, fault: str) -> NoReturn:
        first, index = int(faulty.argmax()), self.column.index
        place = f"{index.name} {index[(self.codes == first).argmax()]}"
        raise DataError(f"Column {self.column.name!r}, {place}: {self.texts[first][:80]!r} {fault}")


def read_text(column: pd.Series, options: ReadOptions, table_mark: str | None, first_years: dict[str, int]) -> Any:
    """`table_mark` is the decimal mark that the other columns show. Two-digit years add to `first_years`."""
    if not (options.date_format or options.missing) and (iso := dates.plain_iso(column)) is not None:
        return iso.as_column()
    words = Cells.of(column, numbers.MISSING_ANYWHERE.union(options.missing))
    cells = words.without([numbers.is_missing_word(text) for text in words.texts])
    cells = replace(cells, texts=[text if text.isascii() else text.translate(_NARROW) for text in cells.texts])
    if not cells.texts:
        return as_labels(words) if len(words.texts) > 1 else np.full(len(column), np.nan)
    if {text.lower() for text in cells.texts} <= {"true", "false"}:
        truth = np.array([text.lower() == "true" for text in cells.texts])
        return cells.spread(truth if (cells.codes >= 0).all() else truth.astype(float))
    if (seconds := dates.clock_seconds(cells.texts)) is not None:
        return cells.spread(seconds)
    if options.date_format:
        reading = _in_format(cells, options.date_format)
        unread = np.isnat(reading.times.instants)
        if cells.mostly(~unread):
            if unread.any():
                cells.refuse(unread, f"does not fit read.date_format. {_ways_out(cells)}")
            return _dated(cells, reading, options.first_year, first_years)
    if _are_brackets(cells.texts):
        return as_labels(cells)
    if cells.mostly_pass(lambda text: bool(units.split(text)[1])):
        cells = _without_unit(cells)
    if cells.mostly_pass(numbers.is_number):
        return whole_as_integers(cells.spread(_as_numbers(cells, options.decimal, table_mark)))
    if cells.mostly_pass(dates.is_date):
        return _dated(cells, _as_dates(cells), options.first_year, first_years)
    return as_labels(words)


def read_labels(column: pd.Series, options: ReadOptions) -> np.ndarray:
    """Labels keep their spelling, so "01" is not "1". Only plain integers become numbers, as in a frame.

    Among numbered labels, what programs write for a missing cell is one.
    """
    words = Cells.of(column, {"", *options.missing})
    cells = words.without([text in numbers.MISSING_ANYWHERE or text in ("NA", "NULL") for text in words.texts])
    if not cells.texts or not all(map(numbers.is_number, cells.texts)):
        return as_labels(words)
    if all(map(_PLAIN_INTEGER.fullmatch, cells.texts)):
        return whole_as_integers(cells.spread(np.array(cells.texts, dtype=float)))
    return as_labels(cells)


def whole_as_integers(values: np.ndarray) -> np.ndarray:
    whole = ((np.abs(values) <= 2**53) & (values == np.trunc(values))).all()
    return values.astype(np.int64) if whole else values


def _are_brackets(texts: list[str]) -> bool:
    """A survey's few answers, such as 0, 1, 2 and 3+. An open end tells them from dates and from slips."""
    return len(texts) <= FEW_VALUES and all(map(_BRACKET.fullmatch, texts)) and any(map(_OPEN_END.fullmatch, texts))


def as_labels(cells: Cells) -> np.ndarray:
    """What looks the same is the same: one Unicode form, and one blank between words."""
    labels = [unicodedata.normalize("NFC", _BLANKS.sub(" ", text)) for text in cells.texts]
    return cells.spread(np.array(labels, dtype=object))


def _in_format(cells: Cells, spelling: str) -> dates.Reading:
    """The format is for typed dates. A spreadsheet's real ones need none."""
    real = {str(cell) for cell in cells.column if isinstance(cell, date)}
    is_real = np.array([text in real for text in cells.texts])
    times = dates.to_times(cells.texts, spelling)
    if real:
        times = times._replace(instants=np.where(is_real, dates.to_times(cells.texts).instants, times.instants))
    return dates.Reading(times, ~is_real & ("%y" in spelling))


def _without_unit(cells: Cells) -> Cells:
    """Measurements as bare numbers. Labels that only look like them stay."""
    parts = [units.split(text) for text in cells.texts]
    if not units.are_measurements(parts):
        return cells
    endings = [unit.strip() for _, unit in parts]
    usual = Counter(filter(None, endings)).most_common(1)[0][0]
    is_odd = [
        ending != usual and numbers.is_number(number) and bool(re.search("[1-9]", number))  # zero needs no unit
        for (number, _), ending in zip(parts, endings, strict=True)
    ]
    if any(is_odd):
        cells.refuse(
            np.array(is_odd),
            f"is not in the same unit as the rest, {usual!r}. Write the whole column in one unit, or declare it "
            "categorical under types.",
        )
    return replace(cells, texts=[number for number, _ in parts])


def _as_numbers(cells: Cells, mark: str | None, table_mark: str | None) -> np.ndarray:
    written = np.isnan(cells.native)
    texts = [text if is_text else "0" for text, is_text in zip(cells.texts, written, strict=True)]
    if not mark:
        shown = numbers.decimal_marks(texts[:1000]) or numbers.decimal_marks(texts)
        mark = max(shown, key=shown.__getitem__, default=table_mark)
    values, odd_unit = numbers.parse_numbers(texts, mark or ".")
    if np.isnan(values).any():
        cells.refuse(np.isnan(values), f"is not a number like the rest. {_ways_out(cells)}")
    if odd_unit.any():
        cells.refuse(odd_unit, "is not in the same unit as the rest. Write the whole column in one unit.")
    if not mark and (differs := values != numbers.parse_numbers(texts, ",")[0]).any():
        cells.refuse(differs, 'could have a decimal mark or a thousands separator. Set read.decimal to "." or ",".')
    return np.where(written, values, cells.native)


def _as_dates(cells: Cells) -> dates.Reading:
    readings = dates.date_readings(cells.texts)
    first, *others = readings.values()
    if (unread := np.isnat(first.times.instants)).any():
        old = f" {dates.OLD_DATES}" * bool(re.search(r"\b1[0-6]\d\d\b", cells.texts[unread.argmax()]))
        cells.refuse(unread, f"is not a full, valid date.{old} Set read.date_format if it is. {_ways_out(cells)}")
    for other in others:
        if (differs := first.times.instants != other.times.instants).any():
            formats = " or ".join(f'"{dates.format_of(cells.texts[differs.argmax()], order)}"' for order in readings)
            cells.refuse(differs, f"is ambiguous: which part is the day? Set read.date_format to {formats}.")
    return first


def _dated(cells: Cells, reading: dates.Reading, first_year: int | None, first_years: dict[str, int]) -> Any:
    times, is_short = reading
    if times.lacks_zone.any():
        cells.refuse(times.lacks_zone, NO_ZONE)
    if is_short.any():
        first_year = first_year or calendar.first_year_of(times.local[is_short], times.local[~is_short])
        if first_year is None:
            cells.refuse(
                is_short, "has a two-digit year, and the years do not show where they begin. Set read.first_year."
            )
        first_years[cells.column.name] = first_year
        instants = times.instants.astype("M8[us]")
        moved = instants + (calendar.in_century(times.local, first_year) - times.local.astype("M8[us]"))
        times = times._replace(instants=np.where(is_short, moved, instants))
    offsets = None if times.offsets is None else cells.spread(times.offsets)
    return Times(cells.spread(times.instants), offsets).as_column()


def _ways_out(cells: Cells) -> str:
    skip = "" if cells.column.index.name == "row" else " leave its row out with read.skip,"
    return f"Correct it, list it in read.missing,{skip} or declare the column categorical under types."
