"""What a comparison's tables are about, as plain data, so that a saved one opens without its spec or plugins."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from driftgraph.frozen import Frozen
from driftgraph.plugin.contracts.metric import Scale


class Measure(NamedTuple):
    """A column of runs.csv that is summarised."""

    title: str
    scale: Scale
    higher_is_better: bool | None
    definition: str
    limit: float | None = None  # a value that it should not exceed


class DatasetOutline(Frozen):
    family: str  # the name that the points of one grid share
    axes: dict[str, int | float | str] = {}  # its place on that grid
    description: str = ""
    redrawn: bool = True  # for each seed. If not, seeds say nothing of how scores vary with the sample

    def relabelled(self, labels: Mapping[str, str]) -> DatasetOutline:
        axes = {labels.get(axis, axis): place for axis, place in self.axes.items()}
        return self.model_copy(update={"family": labels.get(self.family, self.family), "axes": axes})


class Outline(Frozen):
    """comparison.json."""

    format_version: Literal[2] = 2
    kind: Literal["comparison", "study"] = "comparison"  # the second is of CI tests
    measures: dict[str, Measure]
    headline: list[str]
    baseline: str | None = None
    datasets: dict[str, DatasetOutline]
    variants: dict[str, str]  # the fields of each, as JSON
    packages: dict[str, str] = {}
    machine: str = ""
    warnings: list[str] = []
    runs: list[str]  # for each row of runs.csv, a hash of its names, data, spec and code
    keys: list[str] = []  # and its key in the store
