"""What a spec says about a simulation, and the world that it draws."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, ValidationError, model_validator

from driftgraph.errors import PluginError, SpecError, listing, suggestion
from driftgraph.plugin import Entry, Frozen, Simulator, World, blamed_on, registry

MAX_SIMULATED_CELLS = 200_000_000


class Sampling(Frozen):
    """The fields that every simulator has."""

    simulate: str = Field(description="The simulator. Its options stand beside these fields.")
    rows: int = Field(default=600, ge=10, le=10_000_000, description="Number of rows.")
    seed: int = Field(default=0, ge=0, description="Seed of the graph, the mechanisms and the rows.")
    missing: float = Field(default=0.0, ge=0, lt=1, description="Chance that a variable's cell is blank.")
    hidden: int = Field(default=0, ge=0, description="Number of variables left unmeasured, common causes first.")


class Simulation(Sampling):
    """A simulated table. The same fields always draw the same world. Once validated, it holds every option."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _with_checked_options(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or not isinstance(fields.get("simulate"), str):
            return fields
        model = fields_of(registry().entry("simulator", fields["simulate"]).plugin)
        try:
            return model.model_validate(fields).model_dump(mode="json")
        except ValidationError as error:
            for name in (
                str(e["loc"][0]) for e in error.errors() if e["type"] == "extra_forbidden" and not e["loc"][1:]
            ):
                raise SpecError(f"the field {name!r} is unknown. {suggestion(name, model.model_fields)}") from None
            raise

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        self.simulator.check(self.rows)
        return self

    @property
    def entry(self) -> Entry:
        return registry().entry("simulator", self.simulate)

    @property
    def simulator(self) -> Simulator:
        plugin = self.entry.plugin
        with blamed_on(plugin):
            return plugin(plugin.Options.model_validate(self.model_extra))

    def draw(self) -> World:
        rng, simulator = np.random.default_rng(self.seed), self.simulator
        with blamed_on(simulator):
            world = simulator.draw(rng, self.rows)
            for fault in _faults(world):
                raise PluginError(f"The simulator {self.simulate!r} gave {fault}.")
        if self.hidden:
            world = _hiding(rng, world, self.hidden)
        if not self.missing:
            return world
        blank = (rng.random(world.frame.shape) < self.missing) & world.frame.columns.isin(world.variables)
        return replace(world, frame=world.frame.mask(blank))


@cache
def fields_of(simulator: type[Simulator]) -> type[Frozen]:
    """The model of all that a spec may say beside this simulator's name."""
    if taken := sorted(simulator.Options.model_fields.keys() & Sampling.model_fields.keys()):
        raise PluginError(f"The simulator {simulator.name!r} has the option {listing(taken)}, which all have already.")
    return type(f"{simulator.__name__}Fields", (simulator.Options, Sampling), {"__module__": __name__})


def check_size(rows: int, variables: int) -> None:
    if rows * variables > MAX_SIMULATED_CELLS:
        raise SpecError(f"rows x variables may be at most {MAX_SIMULATED_CELLS:,}.")


def _faults(world: World) -> Iterator[str]:
    if not isinstance(world, World) or not isinstance(world.frame, pd.DataFrame):
        yield f"a {type(world).__name__}, not a World with a DataFrame"
    columns = world.frame.columns.tolist()
    if not all(isinstance(name, str) for name in columns) or not set(world.context_columns) <= set(columns):
        yield f"the columns {listing(columns)}, which must all be text, with any context among them"
    if seen := sorted(world.hidden.intersection(columns)):
        yield f"{listing(seen)} both as a column and as hidden"
    if any(len(arrow) != 2 for arrow in world.arrows) or any(len(a) != 3 or a[2] < 1 for a in world.lagged):
        yield "`arrows` that are not (cause, effect), or `lagged` that are not (cause, effect, a lag from 1)"
    nodes = {*world.variables, *world.hidden}
    named = {*world.forces, *(end for arrow in (*world.arrows, *world.lagged) for end in arrow[:2])}
    named.update(*world.interventions.values())
    if strangers := sorted(map(str, named - nodes)):
        yield f"a truth about {listing(strangers)}, which is neither a variable nor in `hidden`"
    if world.context is None and (world.forces or world.lagged or world.interventions or world.unit):
        yield "forces, lagged arrows, interventions or a unit, but no context"
    if wrong := [name for name, force in world.forces.items() if np.shape(force) != (len(world.frame),)]:
        yield f"a force for {listing(wrong)} that has not one value for each row"
    order: TopologicalSorter[str] = TopologicalSorter()
    for cause, effect in () if "feedback" in world.flaws else world.arrows:
        order.add(effect, cause)
    try:
        order.prepare()
    except CycleError as error:
        yield f"a cycle through {listing(sorted(set(error.args[1])))}"


def _hiding(rng: np.random.Generator, world: World, count: int) -> World:
    names = world.variables
    if count > len(names) - 2:
        raise SpecError(f"hidden = {count} would leave fewer than two of the {len(names)} variables.")
    effects = Counter(cause for cause, _ in world.arrows)
    chosen = sorted(rng.permutation(names).tolist(), key=lambda name: effects[name] < 2)[:count]
    return replace(world, frame=world.frame.drop(columns=chosen), hidden=world.hidden | {*chosen}, model=None)
