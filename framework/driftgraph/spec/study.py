"""The fields of a study of CI tests: tests x simulations x trials."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from driftgraph.data import DeclaredKind
from driftgraph.errors import listing
from driftgraph.plugin import Frozen
from driftgraph.plugin.contracts.fields import Name, Names, one_or_many
from driftgraph.spec.comparison import Comparison, Dataset, Grid, Label, Variant, located, read_fields
from driftgraph.spec.faults import parse
from driftgraph.spec.resources import Resources
from driftgraph.spec.schema import json_schema

MOST_TRIALS = 1_000_000  # in all


class QueryDataset(Frozen):
    """A grid of simulations, and the query that is put to each draw."""

    name: Label | None = Field(None, description="Default: the simulator's name.")
    data: dict[str, Any] = Field(description="A simulation without its seed.")
    grid: Grid = Field({}, description="Fields of the simulation, each with a list of values.")
    x: Names = Field(("X",), min_length=1, description="The column or columns on one side of the query.")
    y: Names = Field(("Y",), min_length=1, description="Those on the other.")
    given: Names | None = Field(None, description="The columns to condition on. Default: all others.")
    independent: bool | None = Field(None, description="Whether the null is true. Default: as each true graph says.")
    types: dict[Name, DeclaredKind] = Field({}, description="As in a run.")

    @model_validator(mode="after")
    def _is_a_query_on_a_simulation(self) -> Self:
        names = [*self.x, *self.y, *(self.given or ())]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"{listing(twice)} can be only one of x, y and given.")
        if "simulate" not in (*self.data, *self.grid):
            raise ValueError("data must be a simulation, as in { simulate = NAME }.")
        if "seed" in (*self.data, *self.grid):
            raise ValueError("each trial has its own seed; remove the simulation's.")
        return self


class StudyOfTests(Resources):
    """Every test on every data set, once for each trial."""

    tests: Annotated[tuple[str | dict[str, Any], ...], BeforeValidator(one_or_many)] = Field(
        min_length=1, description="The CI tests, each a name or a table with `name` and its options."
    )
    datasets: tuple[QueryDataset, ...] = Field(min_length=1, description="What to run on.")
    trials: int = Field(200, ge=1, description="How many tables are drawn at each point of a grid.")
    seed: int = Field(0, ge=0, description="The seed of the first trial. The others count on from it.")
    alpha: float = Field(0.05, gt=0, lt=1, description="The level at which a p-value counts as a rejection.")
    baseline: str | None = Field(None, description="The test against which others are paired. Default: the first.")
    time_limit: float | None = Field(None, gt=0, description="The seconds after which one query is stopped.")

    @model_validator(mode="after")
    def _is_not_too_large(self) -> Self:
        points = sum(prod(map(len, dataset.grid.values())) for dataset in self.datasets)
        if (total := points * len(self.tests) * self.trials) > MOST_TRIALS:
            raise ValueError(f"The grids and tests make {total:,} trials, and the limit is {MOST_TRIALS:,}.")
        return self

    @cached_property
    def as_datasets(self) -> tuple[Dataset, ...]:
        return tuple(
            Dataset(name=each.name, data=each.data, grid=each.grid, types=each.types) for each in self.datasets
        )

    def as_comparison(self) -> Comparison:
        """One with the same grid of data sets and variants."""
        variants = [Variant.model_validate({"test": test}) for test in self.tests]
        return parse(
            Comparison, {"datasets": self.as_datasets, "variants": variants, "baseline": self.baseline, "seeds": 1}
        )


def is_study(document: Mapping[str, Any]) -> bool:
    return "tests" in document


def read_study(source: Path | Mapping[str, Any], **overrides: Any) -> StudyOfTests:
    """A study with absolute paths. Those in a file are relative to it."""
    place, fields = read_fields(source)
    study = parse(StudyOfTests, fields | overrides)
    return study.model_copy(update={"datasets": tuple(located(dataset, place) for dataset in study.datasets)})


def study_schema() -> dict[str, Any]:
    schema = json_schema(StudyOfTests)
    del schema["properties"]["cluster"]
    schema["properties"]["tests"]["items"] = {"$ref": "#/$defs/CITestChoice"}
    query = schema["$defs"]["QueryDataset"]["properties"]
    query["grid"]["additionalProperties"] = {"type": ["array", "object"]}
    for side in ("x", "y", "given"):
        query[side] = {"description": query[side]["description"], "type": ["array", "string"]}
    return schema
