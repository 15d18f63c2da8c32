"""Dates as people write them. Each is respelled as ISO 8601, which pandas then reads."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from driftgraph.data.calendar import week_starts
from driftgraph.data.times import Times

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
        r"q(?P<q>[1-4])[-/ ]?(?P<y>\d{4})",
        rf"(?P<m>{_MONTH}){_GAP}(?P<y>\d{{4}})",
        rf"(?P<y>\d{{4}}){_GAP}(?P<m>{_MONTH})(?:{_GAP}{_DAY})?",
        rf"{_DAY}{_GAP}(?P<m>{_MONTH}){_GAP}{_YEAR}",
        rf"(?P<m>{_MONTH}){_GAP}{_DAY}[-/., ]{{1,2}}{_YEAR}",
    )
]
_WEEK = re.compile(r"([12]\d{3})[- ]?w(\d\d)", re.IGNORECASE)
_IN_ANY_ORDER = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_YEAR_OR_DAY = re.compile(rf"(?:{_MONTH})[-/ ]\d\d|\d\d?[-/ ](?:{_MONTH})")  # "Jan-20"
_STAMP = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?P<date>.{5,30}?)"
    r"(?:(?:t|,? +| at )(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<utc>z|utc|gmt)?(?P<zone>[+-]\d\d(?::?\d\d)?|[a-z]{3,4})?)?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_YEAR_LAST = re.compile(r"( \d\d:\d\d:\d\d(?: [a-z]{3})?)( \d{4})$")  # "Mon Jan  6 10:00:00 2020"
_CLOCK = re.compile(r"(\d+)([:.])([0-5]\d)(?:\2([0-5]\d(?:\.\d+)?))? ?([ap]m)?", re.IGNORECASE)
_OFFSET = r".*(?:\d:\d\d|[t ]\d{4,6}|\d{12})(?:[.,]\d+)? ?(?:[ap]m ?)?(?:utc|gmt)?(z|[+-]\d\d(?::?\d\d)?)\b"
OLD_DATES = "Dates before 1677 need pandas 3."
_ORDERS = ("dmy", "mdy", "ymd")


class Reading(NamedTuple):
    times: Times
    is_short: np.ndarray  # whether the year had two digits, so that its century is still to be found


def to_times(values: Sequence[str] | pd.Series, spelling: str = "ISO8601") -> Times:
    """NaT for whatever is no time in this spelling."""
    texts = pd.Series(values)
    instants = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True).dt.tz_convert(None).to_numpy()
    if "%Z" in spelling and "%z" not in spelling:  # pandas refuses several named zones at once
        return Times.of(texts.map(lambda text: pd.to_datetime(text, format=spelling, errors="coerce")))
    has_zones = texts.str.contains(r":\d\d.*[Z+-]").any() if spelling == "ISO8601" else "%z" in spelling
    if not has_zones:
        return Times(instants)
    codes, zones = texts.str.extract(_OFFSET, re.IGNORECASE, expand=False).factorize()
    midnights = [f"1970-01-01T00:00{zone.upper()}" for zone in zones]
    in_utc = pd.to_datetime([*midnights, None], format="ISO8601", errors="coerce", utc=True).tz_convert(None)
    return Times(instants, (np.datetime64(0, "s") - in_utc.to_numpy("M8[s]"))[codes])


def plain_iso(column: pd.Series) -> Times | None:
    """The fast path for a column of text that holds ISO dates and nothing else."""
    if not all(isinstance(cell, str) and _ISO.fullmatch(cell) for cell in column.iloc[:5]):
        return None
    times = to_times(column)
    # pandas also takes "now" and a bare year for dates, and those are shorter.
    complete = (np.isnat(times.local) == column.isna()).all() and column.str.len().min() >= len("2020-01-31")
    return times if complete else None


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
    return bool(_respelled(cell, "dmy") or _WEEK.fullmatch(cell))


def date_readings(cells: Sequence[str]) -> dict[str, Reading]:
    """The cells as dates under each order of day, month and year that reads the most of them."""
    if any(map(_WEEK.fullmatch, cells[:100])):
        years, weeks = np.array([m.groups() if (m := _WEEK.fullmatch(cell)) else (0, 0) for cell in cells], int).T
        return {"ymd": Reading(Times(week_starts(years, weeks).astype("M8[us]")), np.zeros(len(cells), dtype=bool))}
    orders = _ORDERS if any(map(_IN_ANY_ORDER.search, cells)) else _ORDERS[:1]
    readings = {order: _reading([_respelled(cell, order) for cell in cells]) for order in orders}
    failures = {order: np.isnat(reading.times.instants).sum() for order, reading in readings.items()}
    return {order: reading for order, reading in readings.items() if failures[order] == min(failures.values())}


def _reading(respelled: list[str]) -> Reading:
    is_short = [text[2:3] == "-" for text in respelled]
    texts = [f"20{text}" if short else text for text, short in zip(respelled, is_short, strict=True)]
    return Reading(to_times(texts), np.array(is_short))


def _respelled(cell: str, order: str) -> str:
    match = _STAMP.fullmatch(_YEAR_LAST.sub(r"\2\1", cell.lower()))
    if not match or not (day := _iso_date(match["date"], order)):
        return ""
    if not match["hour"]:
        return day
    hour = int(match["hour"]) % 12 + 12 * (match["half"] == "pm") if match["half"] else int(match["hour"])
    zone = match["zone"] or ("Z" if match["utc"] else "")
    return f"{day}T{hour:02}{match['rest'].replace(',', '.')}{zone}"


@lru_cache(maxsize=1024)  # the stamps of one day share their date
def _iso_date(text: str, order: str) -> str:
    if match := _IN_ANY_ORDER.fullmatch(text):
        parts = dict(zip(order, match.group(1, 3, 4), strict=True))
    elif match := next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None):
        parts = match.groupdict("1")
    else:
        return "unreadable" if _YEAR_OR_DAY.fullmatch(text) else ""
    month = 3 * int(parts["q"]) - 2 if "q" in parts else MONTHS.get(parts["m"]) or int(parts["m"])
    return f"{parts['y']}-{month:02}-{int(parts.get('d', 1)):02}"


def format_of(cell: str, order: str) -> str:
    """The strftime format that reads this cell in this order."""

    def codes(match: re.Match[str]) -> str:
        return match[2].join("%Y" if part == "y" and len(match[4]) == 4 else f"%{part}" for part in order)

    clock = "%I" if re.search("(?i)[ap]m$", cell) else "%H"
    zoned = re.sub(r"(:\d\d ?)(Z|[+-]\d\d:?\d\d)$", r"\1%z", cell)
    spelling = re.sub(r"\d\d?:\d\d", f"{clock}:%M", _IN_ANY_ORDER.sub(codes, zoned), count=1)
    return re.sub("(?i)[ap]m$", "%p", re.sub(r":\d\d", ":%S", spelling, count=1))
