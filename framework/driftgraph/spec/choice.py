"""A plugin named in a spec, with its options."""

from __future__ import annotations

from typing import Any, ClassVar

from pydantic import ConfigDict, Field, model_validator

from driftgraph.plugin import Frozen, Kind, Options, registry
from driftgraph.spec.faults import parse


class Choice(Frozen):
    """Written as "kci", or as { name = "kci", ... } with options. Once validated, it holds every option."""

    model_config = ConfigDict(extra="allow")
    kind: ClassVar[Kind]
    name: str

    @model_validator(mode="before")
    @classmethod
    def _with_checked_options(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {"name": value}
        if not isinstance(value, dict) or not isinstance(value.get("name"), str):
            raise ValueError("give a plugin's name, or a table with `name` and its options")
        plugin = registry().entry(cls.kind, value["name"]).plugin
        options = parse(plugin.Options, {key: item for key, item in value.items() if key != "name"})
        return {"name": value["name"], **options.model_dump(mode="json")}

    @property
    def plugin(self) -> Any:
        return registry().entry(self.kind, self.name).plugin

    @property
    def options(self) -> Options:
        options: Options = self.plugin.Options.model_validate(self.model_extra)
        return options


class AlgorithmChoice(Choice):
    kind = "algorithm"


class CITestChoice(Choice):
    kind = "test"


class EmbeddingChoice(Choice):
    kind = "embedding"


class OrientationChoice(Choice):
    kind = "orientation"


class BackendChoice(Choice):
    kind = "graph_backend"


class ScoreChoice(Choice):
    kind = "score"


class ChangeTestChoice(Choice):
    kind = "change_test"


class ChangePointsChoice(Choice):
    kind = "change_points"


class LagScreenChoice(Choice):
    kind = "lag_screen"


class MetricChoice(Choice):
    kind = "metric"


def usual(kind: Kind, description: str) -> Any:
    """A field whose default is the plugin that the built-ins name."""
    return Field(default_factory=lambda: registry().defaults(kind)[0], validate_default=True, description=description)
