"""Labels that could be a missing cell, or another spelling of one label."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from driftgraph.data.times import is_dated
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Ints


def label_codes(column: pd.Series) -> tuple[Ints, pd.Index]:
    """Each row's place among the sorted labels, or -1."""
    codes, labels = (column.astype(str).where(column.notna()) if is_dated(column) else column).factorize(sort=True)
    return codes, pd.Index(np.asarray(labels))


def check_labels(column: pd.Series, labels: pd.Index, kind: str, warnings: list[str]) -> None:
    """Refuse plain text that can be read in two ways. To declare it of this `kind` is one way to say which."""
    if labels.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return
    name = column.name
    declare = f'declare {name!r} as "{kind}" in `types`'
    if "NULL" in labels:
        raise DataError(
            f"In {name!r}, 'NULL' could be a label or a missing cell. If it is missing, set "
            f'`read.missing = ["NULL"]`. If it is a label, {declare}.'
        )
    if alike := [group for group in spellings(labels.tolist()) if len(group) > 1]:
        said = (
            f"In {name!r}, the labels {listing((label for group in alike for label in group), most=12)} are spelled "
            f"almost alike. If they are the same, list {name!r} in `read.join_labels`."
        )
        if _are_words(alike):
            raise DataError(f"{said} If they differ, {declare}.")
        warnings.append(f"{said} They were kept apart.")


def with_spellings_joined(column: pd.Series) -> pd.Series:
    """`lyon` and `Lyon.` join `Lyon`, under the commonest spelling."""
    counts = column.value_counts()
    groups = spellings(sorted(counts.index, key=lambda label: (-counts[label], label)))
    return column.map({label: group[0] for group in groups for label in group})


def spellings(labels: Iterable[str]) -> Iterable[list[str]]:
    """The labels in groups that differ only in case, in width or by a final dot."""
    groups = defaultdict(list)
    for label in labels:
        groups[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].append(label)
    return groups.values()


def _are_words(alike: list[list[str]]) -> bool:
    """Case has a meaning in short codes, such as the genotypes `AA`, `Aa` and `aa`, or the units `mW` and `MW`."""

    def is_plain(label: str) -> bool:
        return label in (label.lower(), label.upper(), label.title(), label.capitalize())

    has_word = any(len(set(filter(str.isalpha, group[0].lower()))) > 2 for group in alike)
    return has_word and all(sum(not is_plain(label) for label in group) <= 1 for group in alike)
