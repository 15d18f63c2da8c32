"""The fields of a spec that ask about an incident or an effect."""

from __future__ import annotations

from datetime import date
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from driftgraph.data import Label
from driftgraph.frozen import Frozen
from driftgraph.plugin.contracts.fields import Name


def _label(value: Any) -> Label:
    """Dates become ISO text, so that a spec stays plain data."""
    if isinstance(value, date | np.datetime64):
        return value.isoformat() if isinstance(value, date) else str(value)
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, Label) or value != value:
        raise ValueError(f"{value!r:.60} is not a time or a domain's label.")
    return value


def _incident(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return None if value is None else _label(value)
    if len(value) != 2:
        raise ValueError(f"give one time, [start, end] or a domain's label, not {len(value)} values.")
    return tuple(map(_label, value))


def _pairs(value: Any) -> Any:
    """One pair may stand alone."""
    pairs = () if value is None else value
    if isinstance(pairs, list | tuple) and pairs and all(isinstance(name, str | int) for name in pairs):
        pairs = [pairs]
    if not isinstance(pairs, list | tuple) or any(not isinstance(p, list | tuple) or len(p) != 2 for p in pairs):
        raise ValueError(f'give pairs of a cause and an outcome, as in [["price", "revenue"]], not {value!r:.60}.')
    return pairs


class Questions(Frozen):
    """What the user asks beyond the graph."""

    incident: Annotated[Label | tuple[Label, Label] | None, BeforeValidator(_incident)] = Field(
        None, description="Rank the root causes of an incident: from this time on, in [start, end], or in this domain."
    )
    outcome: Name | None = Field(None, description="The column whose shift in the incident to divide among them.")
    effects: Annotated[tuple[tuple[Name, Name], ...], BeforeValidator(_pairs)] = Field(
        (), description="Pairs of a cause and an outcome whose total effect to estimate. A cause may be `x[t-2]`."
    )

    @model_validator(mode="after")
    def _outcome_has_an_incident(self) -> Self:
        if self.outcome is not None and self.incident is None:
            raise ValueError("outcome: say with `incident` when, or in which domain, it shifted.")
        return self
