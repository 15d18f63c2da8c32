"""Finds plugins, by kind and name."""

from __future__ import annotations

import inspect
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any, get_args

import pluggy

from driftgraph.errors import PluginError, SpecError, listing, suggestion
from driftgraph.plugin import hookspecs
from driftgraph.plugin.base import Kind, Plugin

KINDS: tuple[Kind, ...] = get_args(Kind)
IN_PROCESS = "this process"


@dataclass(frozen=True)
class Entry:
    plugin: Any  # a subclass of its kind's base class
    package: str
    version: str


class Registry:
    """A broken plugin is set aside by name. Two with one name are an error for whoever asks for that name."""

    def __init__(self) -> None:
        self.broken: dict[str, str] = {}  # entry point -> what went wrong
        self._entries: dict[tuple[Kind, str], list[Entry]] = defaultdict(list)
        self._manager = pluggy.PluginManager(hookspecs.PROJECT)
        self._manager.add_hookspecs(hookspecs)

    def load_entry_points(self) -> None:
        """Not pluggy's own loader, which stops at the first plugin that fails."""
        packages: dict[int, tuple[str, str]] = {}
        for point in entry_points(group=hookspecs.PROJECT):
            if id(point.dist) not in packages:  # reading a package's metadata is slow
                packages[id(point.dist)] = (point.dist.name, point.dist.version) if point.dist else (point.module, "")
            try:
                for plugin in self._offered_by(point.load()):
                    self._add(Entry(plugin, *packages[id(point.dist)]))
            except (Exception, SystemExit) as error:
                self.broken[point.name] = f"{point.value}: {type(error).__name__}: {error}"

    def add(self, plugin: type[Plugin]) -> None:
        """Register a class that no package offers. Defining it again, as in a notebook, replaces it."""
        _check_class(plugin)
        rivals = self._entries.get((plugin.kind, plugin.name), [])
        for rival in rivals:
            if rival.package != IN_PROCESS or rival.plugin.__qualname__ != plugin.__qualname__:
                raise PluginError(f"A {plugin.kind} called {plugin.name!r} comes from {rival.package} already.")
        rivals.clear()
        self._add(Entry(plugin, IN_PROCESS, ""))

    def remove(self, kind: Kind, name: str) -> None:
        del self._entries[kind, name]

    def entries(self, kind: Kind | None = None) -> list[Entry]:
        """Every plugin, or those of one kind, by kind and then name."""
        keys = sorted((key for key in self._entries if kind in (None, key[0])), key=lambda k: (KINDS.index(k[0]), k[1]))
        return [entry for key in keys for entry in self._entries[key]]

    def entry(self, kind: Kind, name: str) -> Entry:
        found = self._entries.get((kind, name), [])
        if len(found) > 1:
            packages = listing(entry.package for entry in found)
            raise PluginError(f"The packages {packages} each have a {kind} called {name!r}. Uninstall or rename one.")
        if not found and name in self.broken:
            raise PluginError(f"The plugin {name!r} could not be loaded from {self.broken[name]}")
        if not found:
            names = [entry.plugin.name for entry in self.entries(kind)]
            raise SpecError(f"there is no {kind.replace('_', ' ')} called {name!r}. {suggestion(name, names)}")
        return found[0]

    def _offered_by(self, provider: object) -> list[type[Plugin]]:
        self._manager.register(provider)
        try:
            offered = [plugin for plugins in self._manager.hook.driftgraph_plugins() for plugin in plugins]
        finally:
            self._manager.unregister(provider)
        if not offered:
            raise PluginError("it is neither a plugin class nor a module that implements `driftgraph_plugins`")
        for plugin in offered:
            _check_class(plugin)
        return offered

    def _add(self, entry: Entry) -> None:
        self._entries[entry.plugin.kind, entry.plugin.name].append(entry)


def _check_class(plugin: Any) -> None:
    if not (isinstance(plugin, type) and issubclass(plugin, Plugin) and getattr(plugin, "kind", None) in KINDS):
        raise PluginError(f"{plugin!r} is not a subclass of CITest, Embedding, Orientation, GraphBackend or Algorithm.")
    if not isinstance(getattr(plugin, "name", None), str):
        raise PluginError(f"{plugin.__name__} needs a `name`.")
    if inspect.isabstract(plugin):
        raise PluginError(f"{plugin.__name__} must implement {listing(sorted(vars(plugin)['__abstractmethods__']))}.")


@cache
def registry() -> Registry:
    """The plugins of this process."""
    found = Registry()
    found.load_entry_points()
    return found
