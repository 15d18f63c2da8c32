"""Tetrad's knowledge files."""

from __future__ import annotations

import re
from itertools import permutations
from pathlib import Path
from typing import Any

from driftgraph.data.names import lagged_name

MOST_BYTES = 2**20
MOST_PAIRS = 200_000
_SECTIONS = {"addtemporal": "tiers", "forbiddirect": "forbidden", "requiredirect": "required"}
_TIER = re.compile(r"(\d+)(\*?)(-?)")


def read_tetrad(path: Path) -> dict[str, Any]:
    """The fields of `knowledge`. In a tier `2*` no column causes another, and a tier `2-` causes only the next.

    Lagged names are left out of the tiers: nothing can cause the past anyway.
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
    pairs: dict[str, list[tuple[str, ...]]] = {"forbidden": [], "required": []}
    for number, words in lines[1:]:
        if len(words) == 1 and words[0].lower() in _SECTIONS:
            section = _SECTIONS[words[0].lower()]
        elif section == "tiers" and (tier := _TIER.fullmatch(words[0])):
            names, marks = tiers.get(int(tier[1]), ([], ""))
            tiers[int(tier[1])] = (
                [*names, *(word for word in words[1:] if _name(word) == word)],
                marks + tier[2] + tier[3],
            )
        elif section in pairs and len(words) == 2:
            pairs[section].append(tuple(map(_name, words)))
        else:
            raise ValueError(
                f"line {number} of {path} is not one of {', '.join(_SECTIONS)}, a tier or a pair of names."
            )
    ordered = [tiers[number] for number in sorted(tiers)]
    if sum(len(names) for names, marks in ordered if marks) * sum(len(names) for names, _ in ordered) > MOST_PAIRS:
        raise ValueError(f"the marked tiers of {path} concern more than {MOST_PAIRS:,} pairs.")
    for place, (names, marks) in enumerate(ordered):
        barred = [*permutations(names, 2)] if "*" in marks else []
        if "-" in marks:
            barred += [(cause, effect) for later, _ in ordered[place + 2 :] for effect in later for cause in names]
        pairs["forbidden"] += barred
    return {"tiers": [names for names, _ in ordered if names], **pairs}


def _name(word: str) -> str:
    """Tetrad writes `X:2` for X two steps earlier."""
    lagged = re.fullmatch(r"(.+):(\d+)", word)
    return lagged_name(lagged[1], int(lagged[2])) if lagged else word
