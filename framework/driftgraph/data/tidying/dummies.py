"""One-hot columns, back to the one categorical variable that they spell."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping

import numpy as np
import pandas as pd

from driftgraph.data.context import Label
from driftgraph.data.kinds import DeclaredKind, words
from driftgraph.data.table import Node
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Floats

CHANCE_OVERLAPS = 10  # independent flags that should coincide so often, and never do, exclude each other
VERBS = {"is", "was", "has", "had"}  # `is_a` and `is_b` are two statements, and no levels of `is`
NO_FLAG = "(other)"
_SEPARATOR = re.compile(r"[_.=: \[]")


def stems_of(names: Collection[str]) -> dict[str, list[str]]:
    """`kind` -> [`kind_a`, `kind_b`], for each beginning that several columns share and that names none itself."""
    groups = defaultdict(list)
    for name in sorted(names):
        for separator in _SEPARATOR.finditer(name, 1):
            groups[name[: separator.start()]].append(name)
    return {stem: group for stem, group in groups.items() if len(group) > 1 and stem not in names}


def with_dummies_joined(
    nodes: list[Node],
    values: Floats,
    stems: Mapping[str, list[str]],
    declared: Mapping[str, DeclaredKind],
    named: Container[str],
    warnings: list[str],
) -> tuple[list[Node], Floats]:
    """Flags are joined where their stem is `declared`, or where they fill each row and none of them is `named`."""
    columns = {node.name: (node, column) for node, column in zip(nodes, values, strict=True)}
    for stem, names, flags in _groups(columns, stems, declared):
        raised = flags.sum(axis=0)
        said = f"Columns {listing(names)} exclude each other, like the levels of one category"
        apart = "To keep them apart, give the type of one in `types`."
        if stem not in declared:
            # Two opposite signals among a machine's others, such as `oil_pump_on` and `oil_pump_off`, are no category.
            are_signals = len(names) == 2 and any(set(names) < set(group) for group in stems.values())
            if are_signals or any(name in named for name in names):
                continue
            if np.nanmin(raised) == 0:
                if len(names) > 2 and _overlaps_by_chance(flags) > CHANCE_OVERLAPS:
                    raise DataError(f'{said}. To join them, declare {stem!r} as "categorical" in `types`. {apart}')
                continue
            warnings.append(f"{said}, and fill every row. They were joined into {stem!r}. {apart}")
        first = int(np.nanmin(raised))  # 0 where some rows have no flag, as for a dropped first level
        labels = (NO_FLAG, *(name[len(stem) + 1 :] for name in names))
        levels = np.arange(1, len(names) + 1) @ flags
        columns[stem] = Node(stem, "categorical", labels=labels[first:]), levels - first
        for name in names:
            del columns[name]
    if len(columns) == len(nodes):
        return nodes, values
    return [columns[name][0] for name in sorted(columns)], np.array([columns[name][1] for name in sorted(columns)])


def is_dummy(name: str, stem: str, labels: Collection[Label]) -> bool:
    return name.startswith(stem) and bool(_SEPARATOR.match(name, len(stem))) and name[len(stem) + 1 :] in labels


def spelled_category(flags: pd.DataFrame, stem: str) -> pd.Series:
    """New rows of columns that were joined before."""
    raised = flags.astype(float)
    if (raised.sum(axis=1) > 1).any():
        raise DataError(
            f"Columns {listing(flags.columns)} were the levels of {stem!r}, and no longer exclude each other."
        )
    labels = np.array([name[len(stem) + 1 :] for name in flags.columns], dtype=object)
    found = pd.Series(labels[raised.fillna(0).to_numpy().argmax(axis=1)], flags.index)
    return found.where(raised.sum(axis=1) > 0, NO_FLAG).where(raised.notna().all(axis=1))


def _groups(
    columns: Mapping[str, tuple[Node, Floats]], stems: Mapping[str, list[str]], declared: Container[str]
) -> Iterator[tuple[str, list[str], Floats]]:
    """The stems all of whose columns are flags that are never raised together, with those that are not constant."""
    for stem in sorted(stems, key=lambda stem: (stem not in declared, -len(stems[stem]), -len(stem))):
        names = [name for name in stems[stem] if name in columns]
        flags = _exclusive_flags([columns[name] for name in names]) if len(names) > 1 else None
        if stem in declared and flags is None:
            raise DataError(f"types.{stem}: {listing(stems[stem])} are not flags of 0 and 1 that exclude each other.")
        if flags is not None and (stem in declared or not VERBS.intersection(words(stem)[-1:])):
            yield stem, names, flags


def _exclusive_flags(columns: list[tuple[Node, Floats]]) -> Floats | None:
    if any(node.kind != "discrete" or np.any(np.abs(column * (column - 1)) > 0) for node, column in columns):
        return None
    flags = np.array([column for _, column in columns])
    is_complete = ~np.isnan(flags).any(axis=0)
    return flags if is_complete.any() and np.nansum(flags, axis=0).max() == 1 else None


def _overlaps_by_chance(flags: Floats) -> float:
    counts = np.nansum(flags, axis=1)
    return float((counts.sum() ** 2 - counts @ counts) / 2 / flags.shape[1])
