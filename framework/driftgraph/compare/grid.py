"""A comparison's data sets and variants -> one named set of spec fields for each point of their grids."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from driftgraph.compare.outline import DatasetOutline
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.plugin import KINDS
from driftgraph.spec import Spec
from driftgraph.spec.comparison import MOST_RUNS, NOT_FOR_VARIANTS, Comparison, Dataset, Variant


@dataclass(frozen=True)
class Point:
    """A data set or a variant, with one value for each axis of its grid."""

    source: Any  # the Dataset or Variant
    family: str
    axes: Mapping[str, Any]
    fields: Mapping[str, Any]  # of a run's spec

    @property
    def name(self) -> str:
        settings = ", ".join(f"{axis}={as_text(value)}" for axis, value in self.axes.items())
        return " ".join(filter(None, [self.family, settings])) or "default"

    @property
    def places(self) -> dict[str, int | float | str]:
        """Its value on each axis, as a number or as text."""
        return {axis: _as_place(value) for axis, value in self.axes.items()}

    def outline(self, description: str, redrawn: bool = True) -> DatasetOutline:
        return DatasetOutline(family=self.family, axes=self.places, description=description, redrawn=redrawn)

    def as_json(self) -> str:
        return json.dumps(self.fields, default=str, ensure_ascii=False)


def pairings(comparison: Comparison) -> list[tuple[Point, Point]]:
    """Each (data set, variant) to run."""
    sides = (comparison.datasets, comparison.variants)
    sizes = [sum(prod(map(len, each.grid.values())) for each in side) for side in sides]
    if (runs := prod(sizes) * len(comparison.seeds)) > MOST_RUNS:
        raise SpecError(f"The grids and seeds make {runs:,} runs, and the limit is {MOST_RUNS:,}. Split them up.")
    datasets = [point for dataset in comparison.datasets for point in _dataset_points(dataset)]
    variants = [point for variant in comparison.variants for point in _variant_points(variant, comparison.common)]
    if both := [field for field in comparison.common if any(field in point.fields for point in datasets)]:
        raise SpecError(f"common: {listing(both)} is also set for a data set. Keep one of the two.")
    for field, points in (("datasets", datasets), ("variants", variants)):
        if twice := [name for name, count in Counter(point.name for point in points).items() if count > 1]:
            raise SpecError(f"{field}: more than one is called {listing(twice)}. Give each its own `name`.")
    families, names = dict.fromkeys(point.family for point in datasets), [point.name for point in variants]
    for name in (name for variant in comparison.variants for name in variant.datasets if name not in families):
        raise SpecError(f"variants.datasets: there is no data set {name!r}. {suggestion(name, families)}")
    if comparison.baseline not in (None, *names):
        wrong = str(comparison.baseline)
        raise SpecError(f"baseline: there is no variant {wrong!r}. {suggestion(wrong, names)}")
    return [(d, v) for d, v in product(datasets, variants) if d.family in (v.source.datasets or families)]


def as_text(value: Any) -> str:
    """A value of a spec's field, short enough for a label."""
    if isinstance(value, Path):
        return value.name
    if isinstance(value, dict):
        options = ", ".join(f"{key}={as_text(item)}" for key, item in value.items() if key != "name")
        return f"{value.get('name', '')}({options})" if options else str(value.get("name", "none"))
    return ("+".join(map(as_text, value)) or "none") if isinstance(value, list | tuple) else str(value)


def _as_place(value: Any) -> int | float | str:
    """YAML leaves a number such as 1e-3 as text."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d*)?([eE][-+]?\d\d?)?", value):
        return float(value)
    return value if isinstance(value, int | float) else as_text(value)


def _dataset_points(dataset: Dataset) -> Iterator[Point]:
    data, given = dataset.data, dataset.model_fields_set & set(Spec.model_fields)
    fields = {field: getattr(dataset, field) for field in given}
    family = data.stem if isinstance(data, Path) else "table"
    if isinstance(data, dict):
        family = "" if "simulate" in dataset.grid else str(data.get("simulate") or data.get("builtin", ""))
    elif not isinstance(data, Path):  # a table in memory, which no spec can name
        fields["data"] = None
    for axes in _combinations(dataset.grid):
        yield Point(dataset, dataset.name or family, axes, fields | ({"data": data | axes} if axes else {}))


def _variant_points(variant: Variant, common: Mapping[str, Any]) -> Iterator[Point]:
    own = variant.model_extra or {}
    gridded = {axis.partition(".")[0] for axis in variant.grid}
    if unfit := [field for field in NOT_FOR_VARIANTS if field in (*common, *own, *gridded)]:
        raise SpecError(f"variants: {listing(unfit)} cannot be set for a variant or under `common`.")
    described = (as_text(value) if key in KINDS else f"{key}={as_text(value)}" for key, value in own.items())
    family = variant.name or " ".join(described)
    for axes in _combinations(variant.grid):
        fields = {**common, **own}
        for axis in sorted(axes, key=lambda axis: axis.count(".")):  # a plugin first, and then its options
            fields = _with_value(fields, axis.split("."), axes[axis], axis)
        yield Point(variant, family, axes, fields)


def _combinations(grid: Mapping[str, tuple[Any, ...]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def _with_value(holder: Any, path: list[str], value: Any, axis: str) -> Any:
    """A copy with the value at a dotted path. In a list of plugins, a step of the path is a plugin's name."""
    if not path:
        return value
    step, *rest = path
    holder = {"name": holder} if isinstance(holder, str) else {} if holder is None else holder
    if isinstance(holder, dict):
        inner = holder.get(step)
        if rest and step in KINDS and inner is None and rest != ["name"]:
            raise SpecError(f"grid.{axis}: name the {step} whose option this is, in the variant or its grid.")
        if rest and step == "orientation" and isinstance(inner, str | dict):
            inner = [inner]
        return holder | {step: _with_value(inner, rest, value, axis)}
    items = holder if isinstance(holder, list | tuple) else ()
    names = [str(item.get("name") if isinstance(item, dict) else item) for item in items]
    if step not in names:
        raise SpecError(f"grid.{axis}: the variant has no {step!r} there. {suggestion(step, names)}")
    return [_with_value(item, rest, value, axis) if n == step else item for n, item in zip(names, items, strict=True)]
