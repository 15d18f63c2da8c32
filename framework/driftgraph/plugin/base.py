"""What every kind of plugin has: a name, options and capabilities."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from driftgraph.data import ColumnKind, ContextKind
from driftgraph.errors import DriftgraphError, PluginError
from driftgraph.plugin.hookspecs import hookimpl

Kind = Literal["test", "embedding", "orientation", "graph_backend", "algorithm"]


class Frozen(BaseModel):
    """An immutable model in which an unknown field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Options(Frozen):
    """The base of a plugin's options, which users set in a spec beside the plugin's name."""


@dataclass(frozen=True)
class Capabilities:
    """What a plugin can be given. The table is checked against these before any work starts."""

    columns: tuple[ColumnKind, ...] = ("continuous", "discrete", "categorical")
    contexts: tuple[ContextKind, ...] = ("time", "domain", "panel")
    missing: bool = True
    most_rows: int | None = None
    # For CI tests only:
    sets: bool = True  # X and Y may each be several nodes
    linear: bool = False  # it sees linear dependence only
    oracle: bool = False  # its answers are certain, and do not come from the rows


class Plugin:
    """The base of the five kinds."""

    kind: ClassVar[Kind]
    name: ClassVar[str]
    capabilities: ClassVar[Capabilities] = Capabilities()
    Options: ClassVar[type[Options]] = Options

    def __init__(self, options: Any = None) -> None:
        self.options: Any = self.Options() if options is None else options

    @classmethod
    @hookimpl
    def driftgraph_plugins(cls) -> Iterable[type]:
        return [cls]


@contextmanager
def blamed_on(plugin: Plugin | type[Plugin]) -> Iterator[None]:
    """Name the plugin in whatever it raises. The original error stays attached as the cause."""
    try:
        yield
    except (DriftgraphError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"The {plugin.kind} {plugin.name!r} failed: {type(error).__name__}: {error}") from error
