"""The fields of a comparison: variants x data sets x seeds."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeInt,
    Tag,
    field_validator,
)

from driftgraph.data import DeclaredKind
from driftgraph.errors import SpecError, listing
from driftgraph.plugin import Frozen
from driftgraph.plugin.contracts.fields import Name, Names, one_or_many
from driftgraph.spec.choice import MetricChoice
from driftgraph.spec.faults import parse
from driftgraph.spec.loading import beside, read_document
from driftgraph.spec.models import Spec
from driftgraph.spec.resources import Resources
from driftgraph.spec.schema import json_schema

Located = TypeVar("Located", bound=Frozen)

MOST_RUNS = 100_000
COST_NAMES = ("seconds", "peak_mib", "process_mib")
NOT_FOR_VARIANTS = ("data", "stability")


def _dotted(grid: Any) -> Any:
    """TOML reads the key `test.width` as a table within a table."""
    if not isinstance(grid, dict):
        return grid
    flat: dict[str, Any] = {}
    for key, value in grid.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": values for inner, values in _dotted(value).items()}
        else:
            flat[key] = value
    return flat


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if twice := [value for value in values[:1000] if values.count(value) > 1]:
        raise ValueError(f"{twice[0]!r} is there twice.")
    return values


def _plugins_only(metrics: Any) -> Any:
    """Time and memory are always measured, so asking for them is no fault."""
    metrics = one_or_many(metrics)
    return [each for each in metrics if each not in COST_NAMES] if isinstance(metrics, list | tuple) else metrics


Grid = Annotated[
    dict[str, Annotated[tuple[Any, ...], Field(min_length=1), AfterValidator(_distinct)]], BeforeValidator(_dotted)
]
Arrow = Annotated[
    Annotated[tuple[Name, Name], Tag("<pair>")] | Annotated[tuple[Name, Name, NonNegativeInt], Tag("<lagged>")],
    Discriminator(lambda value: "<lagged>" if isinstance(value, list | tuple) and len(value) > 2 else "<pair>"),
]
Truth = Annotated[
    Annotated[Path, Tag("<file>")] | Annotated[tuple[Arrow, ...], Tag("<pairs>")],
    Discriminator(lambda value: "<file>" if isinstance(value, str | Path) else "<pairs>"),
]
Label = Annotated[Name, Field(min_length=1)]


class Dataset(Frozen):
    """A table with its truth, or a grid of simulations."""

    name: Label | None = Field(None, description="Default: the file's name, or the design's.")
    data: Any = Field(description="As in a run: a file, a built-in data set, or a simulation without its seed.")
    grid: Grid = Field({}, description="Fields of the simulation, each with a list of values.")
    truth: Truth | None = Field(
        None, description="The true [cause, effect] or [cause, effect, lag], or a CSV file with those columns."
    )
    hidden: Names = Field((), description="The nodes of the truth that were not measured.")
    changing: Names | None = Field(None, description="The variables whose mechanisms truly change.")
    context: Names = Field((), description="As in a run.")
    columns: Names = Field((), description="As in a run.")
    ignore: Names = Field((), description="As in a run.")
    types: dict[Name, DeclaredKind] = Field({}, description="As in a run.")
    read: dict[str, Any] = Field({}, description="As in a run.")
    knowledge: dict[str, Any] | Path = Field({}, description="As in a run.")
    test: Any = Field(None, description="The CI test that suits this table, for variants that name none.")


class Variant(Frozen):
    """A way to analyse a table: any fields of a run's spec, and these."""

    model_config = ConfigDict(extra="allow")
    name: Label | None = Field(None, description="Default: the values of its fields.")
    grid: Grid = Field({}, description="Fields, each with a list of values. `test.OPTION` names a plugin's option.")
    datasets: Names = Field((), description="The names of the data sets to run on. Default: all.")
    marginal_change_points: bool = Field(
        False, description="Score Bayesian change points of each changing variable's own series, not the run's."
    )
    known_interventions: bool = Field(False, description="Tell it the true targets of a simulation's interventions.")


class Comparison(Resources):
    """Every variant on every data set, once for each seed."""

    datasets: tuple[Dataset, ...] = Field(min_length=1, description="What to run on.")
    variants: tuple[Variant, ...] = Field(min_length=1, description="What to compare.")
    common: dict[str, Any] = Field({}, description="Fields of a run's spec that hold unless a variant sets them.")
    seeds: Annotated[tuple[Annotated[int, Field(ge=0)], ...], AfterValidator(_distinct)] = Field(
        10,
        min_length=1,
        validate_default=True,
        description="How many seeds, from 0, or a list of them. Each seeds both the simulation and the run.",
    )
    baseline: str | None = Field(None, description="The variant against which others are paired. Default: the first.")
    metrics: Annotated[tuple[MetricChoice, ...], BeforeValidator(_plugins_only)] = Field(
        (), description="Metrics to measure beside the usual ones, and to show before them."
    )
    headline: Annotated[Names, Field(min_length=1)] | None = Field(
        None, description="The only metrics to show on the terminal, at the top of the page and in LaTeX."
    )
    time_limit: float | None = Field(None, gt=0, description="The seconds after which a run is stopped.")
    timed: Literal["graph", "all"] = Field(
        "graph", description="What `seconds` covers: the job that all variants share, or also forces and effects."
    )

    @field_validator("seeds", mode="before")
    @classmethod
    def _counted(cls, seeds: Any) -> Any:
        if type(seeds) is int and not 1 <= seeds <= MOST_RUNS:
            raise ValueError(f"give a count from 1 to {MOST_RUNS:,}, or a list.")
        return tuple(range(seeds)) if type(seeds) is int else seeds

    @field_validator("datasets")
    @classmethod
    def _truth_has_one_source(cls, datasets: tuple[Dataset, ...]) -> tuple[Dataset, ...]:
        for dataset in datasets:
            simulated = isinstance(dataset.data, dict) and "builtin" not in dataset.data
            if dataset.grid and not simulated:
                raise ValueError("only a simulation can have a grid.")
            if simulated and (
                given := [f for f in ("truth", "changing", "hidden") if getattr(dataset, f) not in (None, ())]
            ):
                raise ValueError(f"a simulation knows its truth; remove {listing(given)}.")
            if simulated and "seed" in (*dataset.data, *dataset.grid):
                raise ValueError("a simulation takes its seed from `seeds`; remove its own.")
        return datasets


def read_comparison(source: Path | Mapping[str, Any], **overrides: Any) -> Comparison:
    """A comparison with absolute paths. Those in a file are relative to it."""
    place, fields = read_fields(source)
    if "tests" in fields:
        raise SpecError("tests: this is a study of tests. Run it with `driftgraph study-tests`.")
    comparison = parse(Comparison, fields | overrides)
    return comparison.model_copy(update={"datasets": tuple(located(each, place) for each in comparison.datasets)})


def read_fields(source: Path | Mapping[str, Any]) -> tuple[Path, dict[str, Any]]:
    """The place to which its paths are relative, and its fields."""
    if not isinstance(source, Path):
        return Path("spec"), dict(source)
    if "cluster" in (fields := read_document(source)):
        # A cluster gets your data and can run code on your machine, which a file from someone else must not arrange.
        raise SpecError("cluster: a spec file cannot name one. Give the address with --cluster, or as a keyword.")
    return source, fields


def located(dataset: Located, place: Path) -> Located:
    """The data set with absolute paths, among them its simulator's option `file`."""
    fields = {name: getattr(dataset, name) for name in dataset.model_fields_set & {"data", "truth", "knowledge"}}
    paths: dict[str, Any] = {name: beside(place, str(p)) for name, p in fields.items() if isinstance(p, str | Path)}
    if isinstance(data := fields["data"], dict) and "file" in data:
        paths["data"] = data | {"file": str(beside(place, str(data["file"])))}
    if "file" in (grid := dict(dataset)["grid"]):
        paths["grid"] = grid | {"file": tuple(beside(place, str(file)) for file in grid["file"])}
    return dataset.model_copy(update=paths)


def comparison_schema() -> dict[str, Any]:
    """The JSON Schema of a comparison. Fields that it hands on to runs get their schema from the run's."""
    run, schema = json_schema(Spec), json_schema(Comparison)
    definitions = schema["$defs"] = schema["$defs"] | run["$defs"]
    method = {name: field for name, field in run["properties"].items() if name not in NOT_FOR_VARIANTS}
    schema["properties"]["common"] |= {"properties": method, "additionalProperties": False}
    del schema["properties"]["cluster"]
    seeds = schema["properties"]["seeds"]
    seeds["type"] = ["integer", "array"]
    variant, dataset = definitions["Variant"], definitions["Dataset"]
    variant |= {"properties": method | variant["properties"], "additionalProperties": False}
    dataset["properties"] |= {name: field for name, field in run["properties"].items() if name in Dataset.model_fields}
    for model in (variant, dataset):
        model["properties"]["grid"]["additionalProperties"] = {"type": ["array", "object"]}
    return schema
