"""The fields of a spec that ask about an incident or an effect."""

from __future__ import annotations

from datetime import date
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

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


def _effects(value: Any) -> Any:
    """One question may stand alone."""
    items = () if value is None else [value] if isinstance(value, dict | EffectQuestion) else value
    if isinstance(items, list | tuple) and items and all(isinstance(name, str | int) for name in items):
        items = [items]
    if not isinstance(items, list | tuple) or not all(map(_effect_tag, items)):
        raise ValueError(f'give pairs of a cause and an outcome, as in [["price", "revenue"]], not {value!r:.60}.')
    return items


def _effect_tag(item: Any) -> str | None:
    if isinstance(item, dict | EffectQuestion):
        return "<table>"
    return "<pair>" if isinstance(item, list | tuple) and len(item) == 2 else None


def _two_values(values: Any) -> Any:
    if values is None:
        return None
    if not isinstance(values, list | tuple | np.ndarray) or len(values) != 2:
        raise ValueError(f"give two values of the cause, from and to, as in [10, 20], not {values!r:.60}.")
    return tuple(value.item() if isinstance(value, np.generic) else value for value in values)


class EffectQuestion(Frozen):
    """A total effect to estimate."""

    cause: Name = Field(description="A column, or one at a lag, as in `x[t-2]`.")
    outcome: Name = Field(description="A column.")
    values: Annotated[tuple[Label, Label] | None, BeforeValidator(_two_values)] = Field(
        None, description="From one value or category of the cause to another. Default: one unit, or each category."
    )
    sustained: bool = Field(False, description="What a lasting change builds up to, and not a change at one time.")


Effect = Annotated[
    Annotated[tuple[Name, Name], Tag("<pair>")] | Annotated[EffectQuestion, Tag("<table>")], Discriminator(_effect_tag)
]


class Questions(Frozen):
    """What the user asks beyond the graph."""

    incident: Annotated[Label | tuple[Label, Label] | None, BeforeValidator(_incident)] = Field(
        None, description="Rank the root causes of an incident: from this time on, in [start, end], or in this domain."
    )
    baseline: Annotated[Label | tuple[Label, Label] | None, BeforeValidator(_incident)] = Field(
        None, description="The usual rows, for an incident and for `check`, named as `incident` is. Default: found."
    )
    outcome: Name | None = Field(None, description="The column whose shift in the incident to divide among them.")
    effects: Annotated[tuple[Effect, ...], BeforeValidator(_effects)] = Field(
        (), description="The total effects to estimate: pairs of a cause and an outcome, or tables that say more."
    )

    @property
    def effect_questions(self) -> list[EffectQuestion]:
        return [
            item if isinstance(item, EffectQuestion) else EffectQuestion(cause=item[0], outcome=item[1])
            for item in self.effects
        ]

    @model_validator(mode="after")
    def _outcome_has_an_incident(self) -> Self:
        if self.outcome is not None and self.incident is None:
            raise ValueError("outcome: say with `incident` when, or in which domain, it shifted.")
        return self
