"""Plugins without a package, for notebooks and scripts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from driftgraph.plugin import Answer, CITest, Query, registry

Registered = TypeVar("Registered", bound=Callable[..., Any])


def register(plugin: Registered, name: str | None = None) -> Registered:
    """Offer a plugin class, or a function as a CI test, in this process. It also works as a decorator.

    A function takes (rows, features) arrays x, y and z, and returns a p-value or an `Answer`. Its name, with dashes
    for underscores, is the test's.
    """
    if isinstance(plugin, type):
        registry().add(plugin if name is None else type(plugin.__name__, (plugin,), {"name": name}))
        return plugin

    def test(self: CITest, query: Query) -> Answer:
        x, y, z = self.table.arrays(*query)
        answer = plugin(x, y, z)
        return answer if isinstance(answer, Answer) else Answer(float(answer), rows=len(x))

    members = {"name": name or plugin.__name__.replace("_", "-"), "test": test, "__doc__": plugin.__doc__}
    registry().add(type(plugin.__name__, (CITest,), members | {"__module__": plugin.__module__}))
    return plugin
