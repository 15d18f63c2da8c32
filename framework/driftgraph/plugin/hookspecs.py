"""The hooks. An entry point names a plugin class, or a module that implements some of these with `hookimpl`.

Each kind in `KINDS` has a hook of its own, such as `driftgraph_tests`, which returns classes of that kind.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import SimpleNamespace
from typing import Any

import pluggy

from driftgraph.plugin.kinds import KINDS

PROJECT = "driftgraph"  # also the entry-point group

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def driftgraph_plugins() -> Iterable[type]:
    """Return plugin classes of any kinds."""
    return ()


@hookspec
def driftgraph_defaults() -> Mapping[str, tuple[str, ...]]:
    """By kind, the names that hold where a spec gives none. Only driftgraph's own package is heard."""
    return {}


def all_hooks() -> Any:
    of_kinds: dict[str, Callable[[], Any]] = {kind.hook: hookspec(lambda: ()) for kind in KINDS.values()}
    return SimpleNamespace(driftgraph_plugins=driftgraph_plugins, driftgraph_defaults=driftgraph_defaults, **of_kinds)
