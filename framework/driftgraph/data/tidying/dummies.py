"""One-hot columns, back to the one categorical variable that they spell."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterator

import numpy as np

from driftgraph.data.table import Node
from driftgraph.errors import listing
from driftgraph.numerics.arrays import Bools, Floats

SCREENED_ROWS = 1_000
CHANCE_OVERLAPS = 10  # independent flags that should coincide so often, and never do, exclude each other
LEAST_SHARE = 0.05  # of the commonest level, where the columns' names share no stem
_SEPARATOR = r"[_.=: \[]"


def with_dummies_joined(
    nodes: list[Node], values: Floats, named: Container[str], taken: Container[str], warnings: list[str]
) -> tuple[list[Node], Floats]:
    """A group with a `named` column is only warned of. A joined variable gets a name that is not `taken`."""
    flags = {
        index: values[index] == 1
        for index, node in enumerate(nodes)
        if node.kind == "discrete" and _is_flag(values[index, :50]) and _is_flag(values[index])
    }
    joined: dict[str, tuple[Node, Floats]] = {}
    gone: set[int] = set()
    for group in _groups(flags, nodes) if len(flags) > 1 else ():
        names = [nodes[index].name for index in group]
        said = f"Columns {listing(names)} exclude each other, like the levels of one category"
        if any(name in named for name in names):
            warnings.append(f"{said}, so the edges among them mean nothing.")
            continue
        stem = re.sub(rf"(?s)^(.*{_SEPARATOR})?.*", r"\1", os.path.commonprefix(names))  # noqa: RUF071
        name = stem[:-1] if stem[:-1] and stem[:-1] not in taken and stem[:-1] not in joined else "|".join(names)
        levels = np.arange(1, len(group) + 1) @ values[group]  # 0 where none is set, as for a dropped first level
        labels = ("(other)", *(each.removeprefix(stem) for each in names))
        first = int(np.nanmin(levels))
        joined[name] = Node(name, "categorical", labels=labels[first:]), levels - first
        gone.update(group)
        warnings.append(f"{said}, and were joined into {name!r}. To keep them apart, give their type in `types`.")
    if not joined:
        return nodes, values
    columns = joined | {node.name: (node, values[index]) for index, node in enumerate(nodes) if index not in gone}
    return [columns[name][0] for name in sorted(columns)], np.array([columns[name][1] for name in sorted(columns)])


def _is_flag(column: Floats) -> bool:
    return not np.any(np.abs(column * (column - 1)) > 0)


def _groups(flags: dict[int, Bools], nodes: list[Node]) -> Iterator[list[int]]:
    """Flags that are never raised together: those whose names share a stem, then any that fill each row."""
    indices = np.array(list(flags))
    sample = np.array([flag[:: len(flag) // SCREENED_ROWS + 1] for flag in flags.values()], dtype=np.float32)
    apart = sample @ sample.T == 0
    free = apart.any(axis=1)
    stems = defaultdict(list)
    for place in np.flatnonzero(free).tolist():
        name = nodes[indices[place]].name
        for end in re.finditer(_SEPARATOR, name):
            stems[name[: end.end()]].append(place)
    for _, places in sorted(stems.items(), key=lambda item: len(item[0])):
        if len(places) > 1 and free[places].all() and _exclude(np.array([flags[i] for i in indices[places]])):
            free[places] = False
            yield indices[places].tolist()

    shares = sample.mean(axis=1)
    commonest = np.argsort(-shares, kind="stable")
    for seed in commonest[shares[commonest] >= LEAST_SHARE].tolist():
        partners = commonest[(free & apart[seed])[commonest]]
        if not free[seed] or shares[seed] + shares[partners].sum() < 0.999:
            continue
        places, filled = [seed], flags[indices[seed]]
        for place in partners.tolist():
            if apart[place, places].all() and not np.any(filled & flags[indices[place]]):
                places, filled = [*places, place], filled | flags[indices[place]]
        if len(places) > 2 and filled.all():
            free[places] = False
            yield sorted(indices[places].tolist())


def _exclude(flags: Bools) -> bool:
    counts = flags.sum(axis=1)
    by_chance = (counts.sum() ** 2 - counts @ counts) / 2 / flags.shape[1]
    raised = flags.sum(axis=0)
    return bool(raised.max() == 1 and (raised.min() == 1 or by_chance > CHANCE_OVERLAPS))
