"""Numbers as people write them, and the words that stand in for a missing one."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import nan

import numpy as np

# What programs write for a missing cell. No one names a category so.
MISSING_ANYWHERE = frozenset(
    {"", "NaN", "nan", "<NA>", "NaT", "\\N"} | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# Missing, in any case, among numbers or dates. Among words they may be categories: "None", or Namibia's "NA".
MISSING_AMONG_VALUES = frozenset(
    {"na", "n/a", "n.a.", "n.a", "nan", "-nan", "null", "none", "nil", "missing", "unknown", "not available", "(blank)"}
    | {"?", ".", "..", "...", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}
)

_UNIT = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺%]|°[CF]?|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_GAP = "[ '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}]"
_MINUS = "\\-\N{MINUS SIGN}\N{EN DASH}"
_NUMBER = {
    mark: re.compile(
        rf"(?P<bracket>\()?(?P<sign>[+{_MINUS}])?(?:(?P<before>{_UNIT})\s?(?P<inner>[{_MINUS}])?)?(?=[{mark}]?\d)"
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?:(?:[{group}]|{_GAP})\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})"
        rf"(?:[{mark}](?P<fraction>\d*))?(?:[eE](?P<power>[+{_MINUS}]?\d{{1,3}}))?"
        rf"(?(sign)|(?P<trailing>[{_MINUS}])?)(?:\s?(?P<after>{_UNIT}))?(?(bracket)\))"
    )
    for mark, group in (".,", ",.")
}
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


def is_missing_word(cell: str) -> bool:
    return cell in MISSING_ANYWHERE or cell.lower() in MISSING_AMONG_VALUES


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell) or _INFINITY.fullmatch(cell))


def decimal_marks(cells: Iterable[str]) -> Counter[str]:
    """How many cells can only be read with each decimal mark. "1.234" and "12" count for neither."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    fits = ([mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)] for cell in marked)
    return Counter(marks[0] for marks in fits if len(marks) == 1)


def sole_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells show, unless they show none or both."""
    marks = decimal_marks(cells)
    return next(iter(marks)) if len(marks) == 1 else None


def parse_numbers(cells: Sequence[str], mark: str) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's value (NaN where it is no number), and whether its unit differs from that of the rest."""
    parsed = [_parse(cell, _NUMBER[mark]) for cell in cells]
    units = Counter(unit for value, unit in parsed if value == value and value != 0)
    if "%" not in units:
        del units[""]  # a bare amount among prices is a price, but 12 among percentages could be 12% or 1200%
    usual = max(units, key=units.__getitem__, default="")
    odd = [unit in units and unit != usual and value != 0 for value, unit in parsed]
    return np.array([value for value, _ in parsed], dtype=float), np.array(odd, dtype=bool)


def _parse(cell: str, pattern: re.Pattern[str]) -> tuple[float, str]:
    if not (match := pattern.fullmatch(cell)):
        return (float(cell) if _INFINITY.fullmatch(cell) else nan), ""
    bracket, sign, before, inner, whole, fraction, power, trailing, after = match.groups("")
    digits = whole if whole.isdigit() else "".join(filter(str.isdigit, whole))
    exponent = int(re.sub(f"[{_MINUS}]", "-", power)) if power else 0
    value = float(f"{digits}.{fraction}e{exponent - 2 * (before + after == '%')}")
    return (-value if bracket or inner or trailing or sign not in ("", "+") else value), before + after
