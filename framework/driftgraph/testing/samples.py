"""Simulated tables of whatever sort a plugin says that it takes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.data import ColumnKind, ContextKind, Table, build_table
from driftgraph.numerics.arrays import Floats
from driftgraph.testing.subject import Subject

ROWS = 240
DOMAINS = 8
NOISE = 0.6
MISSING = 0.1
CONTEXT_COLUMNS: dict[ContextKind | None, list[str]] = {
    None: [], "time": ["time"], "domain": ["site"], "panel": ["site", "time"],
}  # fmt: skip
ARROWS = (("a", "c"), ("b", "c"), ("c", "d"))  # of a network
CHANGING = ("a", "b", "c")


@dataclass(frozen=True)
class Sample:
    """Checks call columns by one-letter roles, which stay when the columns are renamed. "t" is the context."""

    columns: Mapping[str, Any]  # by role, and `time` and `site`
    kinds: Mapping[str, ColumnKind]  # by role
    context: ContextKind | None = None
    prefixes: str = ""  # one for each role: they decide the order of the nodes

    def __str__(self) -> str:
        gaps = " with missing cells" if self.has_gaps else ""
        context = f" and a {self.context} context" if self.context else ""
        return f"{' and '.join(dict.fromkeys(self.kinds.values()))} columns{gaps}{context}"

    @property
    def has_gaps(self) -> bool:
        return any(np.isnan(self.columns[role]).any() for role in self.kinds)

    def name(self, role: str) -> str:
        if role == "t":
            return CONTEXT_COLUMNS[self.context][0]
        return dict(zip(self.kinds, self.prefixes, strict=False)).get(role, "") + role

    def fields(self) -> dict[str, Any]:
        """How a spec describes the frame."""
        return {"context": CONTEXT_COLUMNS[self.context], "types": {self.name(r): k for r, k in self.kinds.items()}}

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({self.name(role): values for role, values in self.columns.items()})

    def table(self) -> Table:
        return build_table(self.frame(), **self.fields())

    def table_like(self, other: Table) -> Table:
        """Far quicker than `table`, given that of another draw. It too sorts the rows of a context by their values."""
        values = np.array([self.columns[role] + (self.kinds[role] == "categorical") for role in sorted(self.kinds)])
        context = other.values[len(values) :]
        return replace(other, values=np.vstack([values[:, np.lexsort([np.nansum(values, 0), *context])], context]))

    def nodes(self, table: Table, roles: str) -> tuple[int, ...]:
        return tuple(sorted(table.index(self.name(role)) for role in roles))

    def role(self, name: str) -> str:
        return next((role for role in self.kinds if self.name(role) == name), "t")

    def changed(self, **columns: Any) -> Sample:
        return replace(self, columns={**self.columns, **columns})


def context_columns(kind: ContextKind | None, rows: int) -> tuple[dict[str, Any], Floats]:
    """The context, in a table's order, and each row's place along it in [-1, 1]."""
    row = np.arange(rows)
    if kind == "domain":
        return {"site": np.char.add("s", (site := row * DOMAINS // rows).astype(str))}, 2 * site / (DOMAINS - 1) - 1
    if kind == "panel":
        site, time = np.divmod(row, span := (rows + 1) // 2)
        return {"site": np.char.add("s", site.astype(str)), "time": time}, 2 * time / (span - 1) - 1
    return {"time": row} if kind else {}, np.linspace(-1, 1, rows) * bool(kind)


def root(rng: np.random.Generator, kind: ColumnKind, rows: int) -> Floats:
    """A column without causes, in [-1, 1]."""
    return rng.uniform(-1, 1, rows) if kind == "continuous" else rng.integers(-1, 2, rows).astype(float)


def effect(rng: np.random.Generator, kind: ColumnKind, signal: Floats, noise: float = NOISE) -> Floats:
    """A column whose mean is linear in a signal in [-1, 1]. One that is not continuous is -1, 0 or 1."""
    if kind == "continuous":
        return signal + noise * rng.normal(size=len(signal))
    return rng.binomial(2, chance(signal)) - 1.0


def chance(signal: Floats) -> Floats:
    return 0.5 + 0.4 * np.clip(signal, -1, 1)


def with_gaps(rng: np.random.Generator, sample: Sample) -> Sample:
    """Cells that are missing completely at random."""
    columns = {role: sample.columns[role] for role in sample.kinds}
    return sample.changed(**{r: np.where(rng.random(len(v)) < MISSING, np.nan, v) for r, v in columns.items()})


def network(
    rng: np.random.Generator, kinds: Sequence[ColumnKind], context: ContextKind | None, rows: int = ROWS
) -> Sample:
    """a -> c <- b and c -> d. With a context, the levels of a, b and c change, independently of each other."""
    kind, (columns, place) = dict(zip("abcd", cycle(kinds))), context_columns(context, rows)
    drift = [0.5 * np.sin(turns * np.pi * place) for turns in rng.permutation([1, 2, 3])]
    a, b = effect(rng, kind["a"], drift[0]), effect(rng, kind["b"], drift[1])
    c = effect(rng, kind["c"], 0.6 * (a + b + drift[2]), noise=0.4)
    return Sample({"a": a, "b": b, "c": c, "d": effect(rng, kind["d"], c), **columns}, kind, context)


def networks(subject: Subject) -> Iterator[Sample]:
    """One for each sort of table that the plugin takes."""
    able, rng, rows = subject.able, subject.rng("networks"), subject.rows(ROWS)
    contexts = [*able.contexts] if subject.plugin.kind == "embedding" else [None, *able.contexts]
    for context in contexts:
        yield network(rng, able.columns, context, rows)
    if subject.plugin.kind == "test" and len(able.columns) > 1:
        yield from (network(rng, [kind], None, rows) for kind in able.columns)
    if able.missing:
        yield from (with_gaps(rng, network(rng, able.columns, context, rows)) for context in contexts[:1])
