"""Dates as people write them. Each is respelled as ISO 8601, which pandas then reads."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from itertools import takewhile

import numpy as np
import pandas as pd

# Not from `calendar`, whose names follow the locale.
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: i for i, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, None)}
_MONTH = "|".join(MONTHS)
_DAY, _YEAR, _GAP = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)", r"[-/., ]{0,2}"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})[-/.年](?P<m>\d\d?)[-/.月](?P<d>\d\d?)日?",
        r"(?P<y>[12]\d{3})(?P<m>\d\d)(?P<d>\d\d)",
        r"(?P<y>[12]\d{3})[-/m年](?P<m>\d\d?)月?",
        r"(?P<m>\d\d?)[-/](?P<y>[12]\d{3})",
        r"(?P<y>\d{4})[-/: ]?q(?P<q>[1-4])",
        r"(?P<y>[12]\d{3})-?w(?P<w>0[1-9]|[1-4]\d|5[0-3])",
        r"q(?P<q>[1-4])[-/ ]?(?P<y>\d{4})",
        rf"(?P<m>{_MONTH}){_GAP}(?P<y>\d{{4}})",
        rf"(?P<y>\d{{4}}){_GAP}(?P<m>{_MONTH})(?:{_GAP}{_DAY})?",
        rf"{_DAY}{_GAP}(?P<m>{_MONTH}){_GAP}{_YEAR}",
        rf"(?P<m>{_MONTH}){_GAP}{_DAY}[-/., ]{{1,2}}{_YEAR}",
    )
]
_IN_ANY_ORDER = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_YEAR_OR_DAY = re.compile(rf"(?:{_MONTH})[-/ ]\d\d|\d\d?[-/ ](?:{_MONTH})")  # "Jan-20"
_STAMP = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?P<date>.{5,30}?)"
    r"(?:(?:t|,? +| at )(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?P<zone>[+-]\d\d(?::?\d\d)?|[a-z]{3,4})?)?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_YEAR_LAST = re.compile(r"( \d\d:\d\d:\d\d(?: [a-z]{3})?)( \d{4})$")  # "Mon Jan  6 10:00:00 2020"
_CLOCK = re.compile(r"(\d+)([:.])([0-5]\d)(?:\2([0-5]\d(?:\.\d+)?))? ?([ap]m)?", re.IGNORECASE)
_FIRST_YEAR = 1950  # of the hundred that two digits can stand for
OLD_DATES = "Dates before 1677 need pandas 3."
_ORDERS = ("dmy", "mdy", "ymd")


def to_stamps(values: Sequence[object] | pd.Series, spelling: str = "ISO8601") -> np.ndarray:
    """Naive times, in UTC where a zone is given, and NaT for whatever is not one."""
    stamps = pd.to_datetime(pd.Series(values), format=spelling, errors="coerce", utc=True)
    if "%y" in spelling:  # strptime's own century starts later
        stamps = stamps.mask(stamps.dt.year >= _FIRST_YEAR + 100, stamps - pd.DateOffset(years=100))
    return stamps.dt.tz_convert(None).to_numpy()


def plain_iso(column: pd.Series) -> np.ndarray | None:
    """The fast path for a column of text that holds ISO dates and nothing else."""
    if not all(isinstance(cell, str) and _ISO.fullmatch(cell) for cell in column.iloc[:5]):
        return None
    stamps = to_stamps(column)
    # pandas also takes "now" and a bare year for dates, and those are shorter.
    complete = (np.isnat(stamps) == column.isna()).all() and column.str.len().min() >= len("2020-01-31")
    return stamps if complete else None


def clock_seconds(cells: Sequence[str]) -> np.ndarray | None:
    """Times of day or durations, unless some cell is none, or all could be numbers, dates or ratios such as 1:20."""
    matches = list(takewhile(bool, map(_CLOCK.fullmatch, cells)))
    parts = [match.groups("") for match in matches if match and (match[2] == ":" or match[4] or match[5])]
    if len(parts) < len(cells):
        return None
    hours, marks, minutes, seconds, halves = zip(*parts, strict=True)
    if "." in marks and "00" not in minutes and max(minutes) <= "31" and not any(halves):
        return None
    if not (any(seconds) or any(halves)) and (
        max(map(int, hours)) > 29 or (max(map(len, hours)) < 2 and "00" not in minutes)
    ):
        return None
    clock = [
        int(h) % 12 + 12 * (half.lower() == "pm") if half else int(h) for h, half in zip(hours, halves, strict=True)
    ]
    return np.array([3600, 60, 1]) @ np.array([clock, minutes, [second or 0 for second in seconds]], dtype=float)


def is_date(cell: str) -> bool:
    """Whether it is written like a date, be it a valid one or not."""
    return bool(_respelled(cell, "dmy"))


def date_readings(cells: Sequence[str]) -> dict[str, np.ndarray]:
    """The cells as dates under each order of day, month and year that reads the most of them."""
    orders = _ORDERS if any(map(_IN_ANY_ORDER.search, cells)) else _ORDERS[:1]
    readings = {order: to_stamps([_respelled(cell, order) for cell in cells]) for order in orders}
    failures = {order: np.isnat(stamps).sum() for order, stamps in readings.items()}
    return {order: stamps for order, stamps in readings.items() if failures[order] == min(failures.values())}


def _respelled(cell: str, order: str) -> str:
    match = _STAMP.fullmatch(_YEAR_LAST.sub(r"\2\1", cell.lower()))
    if not match or not (day := _iso_date(match["date"], order)):
        return ""
    if not match["hour"]:
        return day
    hour = int(match["hour"]) % 12 + 12 * (match["half"] == "pm") if match["half"] else int(match["hour"])
    return f"{day}T{hour:02}{match['rest'].replace(',', '.')}{match['zone'] or ''}"


@lru_cache(maxsize=1024)  # the stamps of one day share their date
def _iso_date(text: str, order: str) -> str:
    if match := _IN_ANY_ORDER.fullmatch(text):
        parts = dict(zip(order, match.group(1, 3, 4), strict=True))
    elif match := next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None):
        parts = match.groupdict("1")
    else:
        return "unreadable" if _YEAR_OR_DAY.fullmatch(text) else ""
    year = parts["y"] if len(parts["y"]) != 2 else str(_FIRST_YEAR + (int(parts["y"]) - _FIRST_YEAR) % 100)
    if "w" in parts:
        monday = date.fromisocalendar(int(year), 1, 1) + timedelta(weeks=int(parts["w"]) - 1)
        return monday.isoformat()
    month = 3 * int(parts["q"]) - 2 if "q" in parts else MONTHS.get(parts["m"]) or int(parts["m"])
    return f"{year}-{month:02}-{int(parts.get('d', 1)):02}"


def format_of(cell: str, order: str) -> str:
    """The strftime format that reads this cell in this order."""

    def codes(match: re.Match[str]) -> str:
        return match[2].join("%Y" if part == "y" and len(match[4]) == 4 else f"%{part}" for part in order)

    clock = "%I" if re.search("(?i)[ap]m$", cell) else "%H"
    spelling = re.sub(r"\d\d?:\d\d", f"{clock}:%M", _IN_ANY_ORDER.sub(codes, cell), count=1)
    return re.sub("(?i)[ap]m$", "%p", re.sub(r":\d\d", ":%S", spelling, count=1))
