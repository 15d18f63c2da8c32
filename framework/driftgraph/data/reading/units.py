"""Measurements with their unit in every cell, such as `91.3 ms`."""

import re
from collections.abc import Sequence

from driftgraph.data.kinds import FEW_VALUES
from driftgraph.data.reading.dates import is_date
from driftgraph.data.reading.numbers import is_number

MOST_SCALES = 5  # of one quantity, such as B to TiB. More endings than that are words, as in addresses
_FACTOR = r"(?:[^\W\d_]|[°‰])+(?:\^?-?\d)?"
_MEASUREMENT = re.compile(
    r"(?P<number>[^a-zA-Z]*?\d(?:[eE][+-]?\d+)?)"
    rf"(?P<unit>\s?(?!(?i:st|nd|rd|th|[ap]m)$)/?{_FACTOR}(?:[/·* ]\d*{_FACTOR})*)"
)


def split(cell: str) -> tuple[str, str]:
    """The number, and the unit with any blank before it. Other cells, and amounts such as `3 €`, have the unit ""."""
    match = _MEASUREMENT.fullmatch(cell) if len(cell) < 50 else None
    if match and is_number(match["number"]) and not is_number(cell) and not is_date(cell):
        return match["number"], match["unit"]
    return cell, ""


def are_measurements(parts: Sequence[tuple[str, str]]) -> bool:
    """Whether a column's distinct cells, as `split` gives them, are not labels such as `4G`, `12A` or `3 months`."""
    units = {unit.strip() for _, unit in parts if unit}
    has_fractions = any(re.search(r"\d[.,]\d", number) for number, unit in parts if unit)
    has_blanks, are_many = any(unit[:1].isspace() for _, unit in parts), len(parts) > FEW_VALUES
    if len(units) == 1:
        return has_fractions or are_many or (has_blanks and all(is_number(number) for number, _ in parts))
    are_letters = not has_blanks and max(map(len, units)) == 1
    return len(units) <= MOST_SCALES and (has_fractions or (are_many and not are_letters))
