"""Studies of the simulated networks, for the checks of orientation strategies and algorithms."""

from __future__ import annotations

from typing import Any

from driftgraph.api.queries import study_of
from driftgraph.plugin import Study, registry
from driftgraph.plugin.hookspecs import PROJECT
from driftgraph.testing.samples import ARROWS, CHANGING, Sample


def true_arrows(sample: Sample) -> set[tuple[str, str]]:
    """By role, with those from the context."""
    return {*ARROWS, *(("t", role) for role in CHANGING if sample.context)}


def oracle(sample: Sample) -> dict[str, Any]:
    """The choice of driftgraph's own oracle, which takes the true graph as its option `arrows`."""
    own = (entry.plugin for entry in registry().entries("test") if entry.package == PROJECT)
    name = next(plugin.name for plugin in own if plugin.capabilities.oracle)
    return {"name": name, "arrows": [[*map(sample.name, arrow)] for arrow in sorted(true_arrows(sample))]}


def study(sample: Sample, **fields: Any) -> Study:
    """The keywords are a spec's fields."""
    return study_of(sample.frame(), {**sample.fields(), "lags": 0, **fields})
