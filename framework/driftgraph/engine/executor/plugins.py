"""Carries the plugins that were registered in this process, as in a notebook, to workers."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import cloudpickle

from driftgraph.engine.store.provenance import is_library
from driftgraph.plugin import registry
from driftgraph.plugin.registry import IN_PROCESS


@contextmanager
def packed_plugins() -> Iterator[bytes]:
    """The plugins as bytes. Meanwhile their modules are pickled by value: a worker may be unable to import them."""
    plugins = [entry.plugin for entry in registry().entries() if entry.package == IN_PROCESS]
    names = {base.__module__ for plugin in plugins for base in plugin.__mro__} & set(sys.modules)
    modules = [sys.modules[n] for n in names - cloudpickle.list_registry_pickle_by_value() if not is_library(n)]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield cloudpickle.dumps([(plugin.name, _packed(plugin)) for plugin in plugins])
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def unpack_plugins(packed: bytes) -> None:
    """A plugin that cannot travel fails only the work that names it."""
    for name, plugin in cloudpickle.loads(packed):
        try:
            if isinstance(plugin, str):
                raise TypeError(plugin)
            registry().add(cloudpickle.loads(plugin))
        except Exception as error:
            registry().broken[name] = f"the process that registered it: {error}"


def _packed(plugin: type) -> bytes | str:
    try:
        return bytes(cloudpickle.dumps(plugin))
    except Exception as error:
        return str(error)
