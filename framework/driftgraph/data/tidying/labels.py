"""One label that was typed in several ways."""

from __future__ import annotations

import unicodedata
from collections import defaultdict

import numpy as np
import pandas as pd

from driftgraph.errors import listing
from driftgraph.numerics.arrays import Ints


def label_codes(column: pd.Series, as_spelled: bool, warnings: list[str]) -> tuple[Ints, pd.Index]:
    """Each row's place among the sorted labels, or -1. `lyon` joins `Lyon`, under the commoner spelling."""
    codes, labels = (column.astype(str) if column.dtype.kind == "M" else column).factorize(sort=True)
    if labels.dtype.kind != "O" or len({_gist(label) for label in labels.tolist()}) == len(labels):
        return codes, labels
    spellings = defaultdict(list)
    for label in labels[np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")].tolist():
        spellings[_gist(label)].append(label)
    alike = [group for group in spellings.values() if len(group) > 1]
    said = f"In {column.name!r}, the labels {listing((label for group in alike for label in group), most=12)}"
    if as_spelled or not _are_words(alike):
        warnings.append(f"{said} are spelled almost alike, and were kept apart. If they are the same, correct them.")
        return codes, labels
    warnings.append(
        f"{said} are spelled almost alike, and were joined. To keep them apart, give the column's type in `types`."
    )
    joined, labels = pd.Index([spellings[_gist(label)][0] for label in labels.tolist()]).factorize(sort=True)
    return np.where(codes < 0, -1, joined[codes]), labels


def _gist(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def _are_words(alike: list[list[str]]) -> bool:
    """Case has a meaning in short codes, such as the genotypes `AA`, `Aa` and `aa`, or the units `mW` and `MW`."""

    def is_plain(label: str) -> bool:
        return label in (label.lower(), label.upper(), label.title(), label.capitalize())

    has_word = any(len(set(filter(str.isalpha, group[0].lower()))) > 2 for group in alike)
    return has_word and all(sum(not is_plain(label) for label in group) <= 1 for group in alike)
