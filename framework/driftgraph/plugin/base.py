"""What every kind of plugin has: a name, options and capabilities."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

from driftgraph.data import ColumnKind, ContextKind, Table
from driftgraph.errors import DriftgraphError, PluginError
from driftgraph.frozen import Frozen
from driftgraph.models import Models

Kind = str  # a key of `KINDS`
Reach = Literal["linear", "any"]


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
    linear: bool = False  # short for both `adjusts` and `detects` being "linear"
    oracle: bool = False  # its answers are certain, and do not come from the rows
    adjusts: Reach = "any"  # how X and Y may follow Z, for it to keep its level
    detects: Reach = "any"  # "linear": only a dependence that leaves X and Y correlated, once Z is removed
    smallest_p: float = 0.0  # the least p-value that it can give: 1 / (B + 1), with B permutations

    def __post_init__(self) -> None:
        if not 0 <= self.smallest_p < 1:
            raise PluginError(f"`smallest_p` must be at least 0 and below 1, not {self.smallest_p}.")
        if self.linear:
            vars(self).update(adjusts="linear", detects="linear")
        vars(self).update(linear=self.adjusts == self.detects == "linear")


class Plugin:
    """The base of every kind."""

    kind: ClassVar[Kind]
    name: ClassVar[str]
    capabilities: ClassVar[Capabilities] = Capabilities()
    Options: ClassVar[type[Options]] = Options

    def __init__(self, options: Any = None) -> None:
        self.options: Any = self.Options() if options is None else options


class BoundPlugin(Plugin):
    """The base of the kinds that are made once for a table."""

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(options)
        self.table = table
        self.seed = seed

    @cached_property
    def models(self) -> Models:
        """What has been fitted to the table. In a run the engine sets this to the study's, once the plugin is made."""
        return Models(self.table)


@contextmanager
def blamed_on(plugin: Plugin | type[Plugin]) -> Iterator[None]:
    """Name the plugin in whatever it raises. The original error stays attached as the cause."""
    try:
        yield
    except (DriftgraphError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"The {plugin.kind} {plugin.name!r} failed: {type(error).__name__}: {error}") from error
