"""The field `knowledge` of a spec."""

from __future__ import annotations

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, product
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from driftgraph.data.names import column_and_lag
from driftgraph.errors import SpecError, listing
from driftgraph.frozen import Frozen
from driftgraph.graph.knowledge import EVERY_OTHER
from driftgraph.plugin.contracts.fields import Name, Names
from driftgraph.spec.tetrad import read_tetrad


class KnowledgeSpec(Frozen):
    """What is known beforehand. The path of a TOML, YAML, JSON or Tetrad file may stand for this table."""

    required: tuple[tuple[Name, Name], ...] = Field(
        (), description="Arrows [cause, effect] that exist: at lag 0, or as the cause says, as in `A[t-2]`."
    )
    forbidden: tuple[tuple[Name, Name], ...] = Field(
        (),
        description="Arrows [cause, effect] that do not exist, at any lag or at the one that the cause names, "
        "as in `A[t-2]` or `A[t-0]`. List both directions for no edge.",
    )
    tiers: tuple[Names, ...] = Field(
        (), description='Groups of columns. None causes one in an earlier group. `"*"` is every other variable.'
    )
    exogenous: Names = Field((), description="Columns on which no other variable acts, at any lag.")
    randomized: Names = Field((), description="Columns that were set by lot: nothing hidden acts on them either.")

    @model_validator(mode="before")
    @classmethod
    def _from_file(cls, value: Any) -> Any:
        return _read(Path(value).expanduser()) if isinstance(value, str | PathLike) else value

    @property
    def names(self) -> set[str]:
        """Every column that it speaks of, at whatever lag."""
        groups = (*self.required, *self.forbidden, *self.tiers, self.exogenous, self.randomized)
        return {column_and_lag(name, ())[0] for group in groups for name in group} - {EVERY_OTHER}

    def joined(self, later: KnowledgeSpec, variables: Sequence[str]) -> dict[str, Any]:
        """The fields of both. Two orders need not make one, so the earlier becomes the arrows that it forbids."""
        fields = {name: tuple(dict.fromkeys((*own, *getattr(later, name)))) for name, own in self if name != "tiers"}
        if not (self.tiers and later.tiers):
            return fields | {"tiers": self.tiers or later.tiers}
        old, new = self._barred_by_tiers(variables), later._barred_by_tiers(variables)
        barred = {(column_and_lag(cause, variables)[0], effect) for cause, effect in new}
        for name, effect in sorted(old):
            cause, _ = column_and_lag(name, variables)
            if (effect, cause) in barred:
                raise SpecError(
                    f"knowledge.tiers: these put {cause!r} before {effect!r}, and the earlier tiers put it after."
                )
        forbidden = dict.fromkeys((*fields["forbidden"], *sorted(old - new)))
        return fields | {"tiers": later.tiers, "forbidden": tuple(forbidden)}

    def _barred_by_tiers(self, variables: Sequence[str]) -> set[tuple[str, str]]:
        column = {name: column_and_lag(name, variables)[0] for tier in self.tiers for name in tier}
        rest = sorted(set(variables).difference(column.values()))
        tiers = [
            [name for name in tier if column[name] in variables] + (rest if EVERY_OTHER in tier else [])
            for tier in self.tiers
        ]
        return {
            (cause, column.get(effect, effect))
            for earlier, later in combinations(tiers, 2)
            for cause, effect in product(later, earlier)
        }

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        tiered = [name for tier in self.tiers for name in tier]
        if twice := sorted({name for name in tiered if tiered.count(name) > 1}):
            raise ValueError(f"{listing(twice)} is in more than one tier.")
        tier = {name: index for index, names in enumerate(self.tiers) for name in names}
        order: TopologicalSorter[str] = TopologicalSorter()
        for cause, effect in self.required:
            if (cause, effect) in self.forbidden:
                raise ValueError(f"{cause!r} -> {effect!r} is both required and forbidden.")
            if cause in tier and effect in tier and tier[cause] > tier[effect]:
                raise ValueError(f"{cause!r} -> {effect!r} is required, but points into an earlier tier.")
            order.add(effect, cause)
        try:
            order.prepare()
        except CycleError as error:
            raise ValueError(f"the required arrows form a cycle: {' -> '.join(error.args[1])}.") from None
        return self


def _read(path: Path) -> Any:
    """A document has the fields at its top or, as a spec has, in its table `knowledge`."""
    from driftgraph.spec.loading import read_document  # which imports the spec's models

    if path.suffix.lower() not in (".toml", ".json", ".yaml", ".yml"):
        return read_tetrad(path)
    document = read_document(path)
    return document.get("knowledge", document)
