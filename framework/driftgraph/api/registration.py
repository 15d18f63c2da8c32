"""Plugins without a package, for notebooks and scripts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, TypeVar, overload

from driftgraph.data.build import FEWEST_ROWS
from driftgraph.errors import PluginError
from driftgraph.plugin import Answer, Capabilities, CITest, Query, registry

Registered = TypeVar("Registered", bound=Callable[..., Any])


class FunctionTest(CITest):
    """A CI test that was given as a function."""

    function: ClassVar[Callable[..., Any]]

    def test(self, query: Query) -> Answer:
        x, y, z = self.table.arrays(*query)
        if len(x) < FEWEST_ROWS:
            return Answer.untestable(len(x))
        answer = type(self).function(x, y, z)
        return answer if isinstance(answer, Answer) else Answer(float(answer), rows=len(x))


@overload
def register(plugin: Registered, name: str | None = None, capabilities: Capabilities | None = None) -> Registered: ...
@overload
def register(
    *, name: str | None = None, capabilities: Capabilities | None = None
) -> Callable[[Registered], Registered]: ...
def register(plugin: Any = None, name: str | None = None, capabilities: Capabilities | None = None) -> Any:
    """Offer a plugin class, or a function as a CI test, in this process. It also works as a decorator.

    A function takes (rows, features) arrays x, y and z, and returns a p-value or an `Answer`. Its name, with dashes
    for underscores, is the test's. `name` and `capabilities` overrule the plugin's own.
    """
    if plugin is None:
        return partial(register, name=name, capabilities=capabilities)
    if not callable(plugin):
        raise PluginError(f"Only a plugin class or a function can be registered, not {plugin!r:.60}.")
    own_name = getattr(plugin, "__name__", "")
    members = {key: value for key, value in (("name", name), ("capabilities", capabilities)) if value}
    origin = {"__module__": plugin.__module__, "__doc__": plugin.__doc__}
    if isinstance(plugin, type):
        registry().add(type(own_name, (plugin,), origin | members) if members else plugin)
    elif name or own_name.isidentifier():
        members = {"name": own_name.replace("_", "-"), "function": plugin} | members
        registry().add(type(own_name or "Function", (FunctionTest,), origin | members))
    else:
        raise PluginError("This function has no name of its own. Give one: `register(function, name='my-test')`.")
    return plugin
