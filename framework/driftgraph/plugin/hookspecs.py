"""The one hook. Every plugin class implements it already, so an entry point can name the class itself."""

from __future__ import annotations

from collections.abc import Iterable

import pluggy

PROJECT = "driftgraph"  # also the entry-point group

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def driftgraph_plugins() -> Iterable[type]:
    """Return plugin classes. Implement this in a module, with `hookimpl`, to offer several under one entry point."""
    return ()
