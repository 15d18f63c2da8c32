"""The field `knowledge` of a spec."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from driftgraph.data.names import column_and_lag
from driftgraph.errors import listing
from driftgraph.frozen import Frozen
from driftgraph.graph.knowledge import EVERY_OTHER
from driftgraph.plugin.contracts.fields import Name, Names
from driftgraph.spec.tetrad import read_tetrad


class KnowledgeSpec(Frozen):
    """What is known beforehand. The path of a Tetrad knowledge file may stand for this table."""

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
    def _from_tetrad(cls, value: Any) -> Any:
        return read_tetrad(Path(value)) if isinstance(value, str | PathLike) else value

    @property
    def names(self) -> set[str]:
        """Every column that it speaks of, at whatever lag."""
        groups = (*self.required, *self.forbidden, *self.tiers, self.exogenous, self.randomized)
        return {column_and_lag(name, ())[0] for group in groups for name in group} - {EVERY_OTHER}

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
