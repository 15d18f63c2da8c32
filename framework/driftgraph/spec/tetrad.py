"""Tetrad's knowledge files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, permutations, product
from pathlib import Path
from typing import Any

from driftgraph.data.names import lagged_name

MOST_BYTES = 2**20
MOST_PAIRS = 200_000
_SECTIONS = {"addtemporal": "tiers", "forbiddirect": "forbidden", "requiredirect": "required"}
_TIER = re.compile(r"(\d+)(\*?)(-?)")
_LAGGED = re.compile(r"(.+):([1-9]\d*)")  # `X:2` is X two steps earlier


def read_tetrad(path: Path) -> dict[str, Any]:
    """The fields of `knowledge`. In a tier `2*` no column causes another, and a tier `2-` causes only the next.

    There `X` is X at the present time alone, so as a banned cause or in a tier it becomes `X[t-0]`.
    """
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot read the Tetrad file {path}: {getattr(error, 'strerror', None) or error}.") from None
    lines = [(n, words) for n, line in enumerate(text.splitlines(), 1) if (words := line.partition("//")[0].split())]
    if len(text) > MOST_BYTES or not lines or lines[0][1][0].lower() != "/knowledge":
        raise ValueError(f"{path} is not a Tetrad knowledge file, which begins with /knowledge and is under 1 MiB.")
    section, tiers = "", dict[int, tuple[list[str], str]]()
    pairs: dict[str, list[tuple[str, str]]] = {"forbidden": [], "required": []}
    for number, words in lines[1:]:
        if len(words) == 1 and words[0].lower() in _SECTIONS:
            section = _SECTIONS[words[0].lower()]
        elif section == "tiers" and (tier := _TIER.fullmatch(words[0])):
            names, marks = tiers.get(int(tier[1]), ([], ""))
            tiers[int(tier[1])] = ([*names, *words[1:]], marks + tier[2] + tier[3])
        elif section in pairs and len(words) == 2:
            pairs[section].append((words[0], words[1]))
        else:
            raise ValueError(
                f"line {number} of {path} is not one of {', '.join(_SECTIONS)}, a tier or a pair of names."
            )
    ordered = [tiers[number] for number in sorted(tiers)]
    barred = list(islice(_barred_by(ordered), MOST_PAIRS + 1))
    if len(barred) > MOST_PAIRS:
        raise ValueError(f"the marked tiers of {path} concern more than {MOST_PAIRS:,} pairs.")
    present = [[_at_its_time(word) for word in names if not _LAGGED.fullmatch(word)] for names, _ in ordered]
    return {
        "tiers": [names for names in present if names],
        # Nothing can cause the past anyway.
        "forbidden": [(_at_its_time(a), b) for a, b in (*pairs["forbidden"], *barred) if not _LAGGED.fullmatch(b)],
        "required": [(_name(a), _name(b)) for a, b in pairs["required"]],
    }


def _barred_by(tiers: list[tuple[list[str], str]]) -> Iterator[tuple[str, str]]:
    """The arrows that the tiers rule out, beyond those that the order of their present columns does."""
    for place, (names, marks) in enumerate(tiers):
        lagged = [word for word in names if _LAGGED.fullmatch(word)]
        for earlier, _ in tiers[:place] if lagged else ():
            yield from product(lagged, earlier)
        if "*" in marks:
            yield from permutations(names, 2)
        for later, _ in tiers[place + 2 :] if "-" in marks else ():
            yield from product(names, later)


def _name(word: str) -> str:
    lagged = _LAGGED.fullmatch(word)
    return lagged_name(lagged[1], int(lagged[2])) if lagged else word


def _at_its_time(word: str) -> str:
    return _name(word) if _LAGGED.fullmatch(word) else f"{word}[t-0]"
