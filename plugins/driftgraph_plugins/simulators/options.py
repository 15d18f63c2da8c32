"""The options that several simulators share."""

from typing import Any, Self

from pydantic import Field, model_validator

from driftgraph.errors import SpecError, listing
from driftgraph.plugin import Options
from driftgraph.simulate import drifting


class Shared(Options):
    @model_validator(mode="before")
    @classmethod
    def _without_idle_defaults(cls, fields: Any) -> Any:
        """A spec that 0.1.0 saved has the options of all these simulators, with the unused ones at their defaults."""
        known = RandomOptions.model_fields | DiscreteOptions.model_fields
        idle = {name: known[name].default for name in fields.keys() & known.keys() - cls.model_fields.keys()}
        if given := sorted(name for name, default in idle.items() if fields[name] != default):
            raise SpecError(f"The simulator {fields.get('simulate')!r} has no use for {listing(given)}.")
        return {name: value for name, value in fields.items() if name not in idle}


class GraphOptions(Shared):
    variables: int = Field(default=8, ge=2, le=4_999, description="Number of variables, without the context.")
    degree: float = Field(default=2.0, ge=0, le=50, description="Mean number of neighbours of a variable.")


class ChangeOptions(Shared):
    change: drifting.Change = Field(
        default="smooth", description="How mechanisms change: smoothly or suddenly in time, across domains, or not."
    )
    domains: int = Field(default=10, ge=2, le=10_000, description='Number of domains, for change = "domains".')
    mechanism: drifting.Mechanism = Field(default="additive", description="The family of links and noises.")
    memory: float = Field(default=0.0, ge=0, lt=1, description="Weight of each variable's own previous value.")

    @model_validator(mode="after")
    def _memory_has_a_time(self) -> Self:
        if self.change == "domains" and self.memory:
            raise SpecError('memory needs a time context, and change = "domains" has none.')
        return self


class RandomOptions(ChangeOptions, GraphOptions):
    changing: float = Field(default=0.4, ge=0, le=1, description="Share of the mechanisms that change.")


class SlopeOptions(GraphOptions):
    weak: float = Field(default=0.0, ge=0, le=1, description="Share of the edges that are weak.")
    weak_scale: float = Field(default=0.1, gt=0, le=1, description="A weak edge's slope, relative to the others'.")
    cancelling: int = Field(default=0, ge=0, description="Number of added triangles whose paths nearly cancel.")
    cancellation: float = Field(
        default=0.95, gt=0, le=1, description="Share of the indirect effect that the direct edge offsets."
    )

    @model_validator(mode="after")
    def _triangles_fit(self) -> Self:
        if 3 * self.cancelling > self.variables:
            raise SpecError(f"cancelling = {self.cancelling} needs at least {3 * self.cancelling} variables.")
        return self


class DiscreteOptions(SlopeOptions):
    levels: int = Field(default=3, ge=2, le=20, description="Number of values of each variable.")
