"""Finds plugins, by kind and name."""

from __future__ import annotations

import inspect
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from driftgraph.errors import PluginError, SpecError, listing, suggestion
from driftgraph.plugin import hookspecs
from driftgraph.plugin.base import Kind, Plugin
from driftgraph.plugin.kinds import KINDS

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
        self._defaults: dict[Kind, tuple[str, ...]] = {}
        self._manager = pluggy.PluginManager(hookspecs.PROJECT)
        self._manager.add_hookspecs(hookspecs.all_hooks())

    def load_entry_points(self) -> None:
        """Not pluggy's own loader, which stops at the first plugin that fails."""
        packages: dict[int, tuple[str, str]] = {}
        for point in entry_points(group=hookspecs.PROJECT):
            if id(point.dist) not in packages:  # reading a package's metadata is slow
                packages[id(point.dist)] = (point.dist.name, point.dist.version) if point.dist else (point.module, "")
            try:
                for plugin in self._offered_by(point.load(), packages[id(point.dist)][0]):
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
        keys = [key for each in KINDS if kind in (None, each) for key in sorted(self._entries) if key[0] == each]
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

    def defaults(self, kind: Kind) -> tuple[str, ...]:
        """The names that hold where neither the spec nor the algorithm gives any. Only orientations are several."""
        if kind not in self._defaults:
            raise PluginError(f"No {kind} is the default, so driftgraph's own plugins did not load: {self.broken}")
        return self._defaults[kind]

    def default(self, kind: Kind) -> Any:
        """The class of the default plugin of this kind."""
        return self.entry(kind, self.defaults(kind)[0]).plugin

    def _offered_by(self, provider: object, package: str) -> list[type[Plugin]]:
        if isinstance(provider, type):
            _check_class(provider)
            return [provider]
        hooks = self._manager.hook
        self._manager.register(provider)
        try:
            offered = [plugin for plugins in hooks.driftgraph_plugins() for plugin in plugins]
            for name, kind in KINDS.items():
                for plugin in (plugin for plugins in getattr(hooks, kind.hook)() for plugin in plugins):
                    if getattr(plugin, "kind", None) != name:
                        raise PluginError(f"`{kind.hook}` gave {plugin!r}, which is no {kind.contract.__name__}")
                    offered.append(plugin)
            for defaults in hooks.driftgraph_defaults() if package == hookspecs.PROJECT else ():
                self._defaults |= defaults
        finally:
            self._manager.unregister(provider)
        if not offered:
            raise PluginError("it is neither a plugin class nor a module that offers some through a hook")
        for plugin in offered:
            _check_class(plugin)
        return offered

    def _add(self, entry: Entry) -> None:
        self._entries[entry.plugin.kind, entry.plugin.name].append(entry)


def _check_class(plugin: Any) -> None:
    if not (isinstance(plugin, type) and issubclass(plugin, Plugin) and getattr(plugin, "kind", None) in KINDS):
        bases = [kind.contract.__name__ for kind in KINDS.values()]
        raise PluginError(f"{plugin!r} is not a subclass of any of {', '.join(bases)}.")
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
