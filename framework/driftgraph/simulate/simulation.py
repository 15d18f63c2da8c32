"""What a spec says about a simulation, and the world that it draws."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

from driftgraph.errors import SpecError, listing
from driftgraph.simulate import drifting, stationary
from driftgraph.simulate.discrete import DiscreteModel
from driftgraph.simulate.graphs import random_parents, shuffled_names

MAX_SIMULATED_CELLS = 200_000_000

_DRIFTING = {"change", "domains", "mechanism", "memory"}
_STATIONARY = {"variables", "degree", "weak", "weak_scale", "cancelling", "cancellation"}
_OPTIONS = {
    "paper": _DRIFTING,
    "random": _DRIFTING | {"variables", "degree", "changing"},
    "linear": _STATIONARY,
    "discrete": _STATIONARY | {"levels"},
    "unit": _STATIONARY,
}


@dataclass(frozen=True, eq=False)
class World:
    """A table and its truth. `forces` maps each changing variable to its driving force in each row."""

    frame: pd.DataFrame
    context: str | None
    arrows: frozenset[tuple[str, str]]
    forces: Mapping[str, np.ndarray] = field(default_factory=dict)
    model: DiscreteModel | None = None


class Simulation(BaseModel):
    """A simulated table. The same fields always draw the same world."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    simulate: Literal["paper", "random", "linear", "discrete", "unit"] = Field(
        description="The design: the CD-NOD paper's 8 variables, a random graph with changing mechanisms, "
        "or a linear Gaussian, discrete or [0, 1] model without a context."
    )
    rows: int = Field(default=600, ge=10, le=10_000_000, description="Number of rows.")
    seed: int = Field(default=0, ge=0, description="Seed of the graph, the mechanisms and the rows.")
    missing: float = Field(default=0.0, ge=0, lt=1, description="Chance that a variable's cell is blank.")
    variables: int = Field(default=8, ge=2, le=4_999, description="Number of variables, without the context.")
    degree: float = Field(default=2.0, ge=0, le=50, description="Mean number of neighbours of a variable.")
    change: drifting.Change = Field(
        default="smooth", description="How mechanisms change: smoothly or suddenly in time, across domains, or not."
    )
    changing: float = Field(default=0.4, ge=0, le=1, description="Share of the mechanisms that change.")
    domains: int = Field(default=10, ge=2, le=10_000, description='Number of domains, for change = "domains".')
    mechanism: drifting.Mechanism = Field(default="additive", description="The family of links and noises.")
    memory: float = Field(default=0.0, ge=0, lt=1, description="Weight of each variable's own previous value.")
    levels: int = Field(default=3, ge=2, le=20, description="Number of values of a discrete variable.")
    weak: float = Field(default=0.0, ge=0, le=1, description="Share of the edges that are weak.")
    weak_scale: float = Field(default=0.1, gt=0, le=1, description="A weak edge's slope, relative to the others'.")
    cancelling: int = Field(default=0, ge=0, description="Number of added triangles whose paths nearly cancel.")
    cancellation: float = Field(
        default=0.95, gt=0, le=1, description="Share of the indirect effect that the direct edge offsets."
    )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        foreign = set().union(*_OPTIONS.values()) - _OPTIONS[self.simulate]
        if idle := sorted(foreign & set(self.model_dump(exclude_defaults=True))):
            raise SpecError(f"The design {self.simulate!r} has no use for {listing(idle)}.")
        if self.rows * self.variables > MAX_SIMULATED_CELLS:
            raise SpecError(f"rows x variables may be at most {MAX_SIMULATED_CELLS:,}.")
        if 3 * self.cancelling > self.variables:
            raise SpecError(f"cancelling = {self.cancelling} needs at least {3 * self.cancelling} variables.")
        if self.change == "domains" and self.memory:
            raise SpecError('memory needs a time context, and change = "domains" has none.')
        if self.change == "domains" and self.domains > self.rows:
            raise SpecError(f"{self.domains} domains need at least as many rows.")
        return self

    def draw(self) -> World:
        rng = np.random.default_rng(self.seed)
        world = self._drifting(rng) if self.simulate in ("paper", "random") else self._stationary(rng)
        if not self.missing:
            return world
        blank = (rng.random(world.frame.shape) < self.missing) & (world.frame.columns != world.context)
        return replace(world, frame=world.frame.mask(blank))

    def _drifting(self, rng: np.random.Generator) -> World:
        gain_changes: Sequence[int] = drifting.PAPER_GAIN_CHANGES
        noise_changes: Sequence[int] = drifting.PAPER_NOISE_CHANGES
        parents, names = drifting.PAPER_PARENTS, [f"V{i + 1}" for i in range(self.variables)]
        if self.simulate == "random":
            parents, names = random_parents(rng, self.variables, self.degree), shuffled_names(rng, self.variables)
            chosen = rng.permutation(self.variables)[: round(self.changing * self.variables)].tolist()
            gain_changes, noise_changes = chosen[::2], chosen[1::2]
        changing = [] if self.change == "none" else sorted({*gain_changes, *noise_changes})
        forces = {i: drifting.driving_force(rng, self.rows, self.change, self.domains) for i in changing}
        values = drifting.drifting_values(
            rng, self.rows, parents, forces, gain_changes, noise_changes, self.mechanism, self.memory
        )
        frame, context = _frame(values, names), "domain" if self.change == "domains" else "time"
        if context == "domain":
            labels = np.array([f"D{i + 1}" for i in range(self.domains)])
            frame[context] = labels[drifting.domain_of_rows(self.rows, self.domains)]
        else:
            frame[context] = np.arange(self.rows)
        return World(frame, context, _arrows(parents, names), {names[i]: force for i, force in forces.items()})

    def _stationary(self, rng: np.random.Generator) -> World:
        parents, names = random_parents(rng, self.variables, self.degree), shuffled_names(rng, self.variables)
        options = self.model_dump(include=_STATIONARY - {"variables", "degree"})
        slopes = stationary.random_slopes(rng, parents, self.simulate, **options)
        if self.simulate == "discrete":
            model = stationary.discrete_model(slopes, names, self.levels)
            return World(model.sample(self.rows, rng)[sorted(names, key=_number)], None, model.arrows, model=model)
        draw_values = stationary.linear_values if self.simulate == "linear" else stationary.unit_values
        return World(_frame(draw_values(rng, self.rows, slopes), names), None, _arrows(slopes, names))


def _number(name: str) -> int:
    return int(name[1:])


def _frame(values: np.ndarray, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(values.T, columns=names, copy=False)[sorted(names, key=_number)]


def _arrows(parents: Sequence[Collection[int]], names: list[str]) -> frozenset[tuple[str, str]]:
    return frozenset((names[parent], names[child]) for child, causes in enumerate(parents) for parent in causes)
