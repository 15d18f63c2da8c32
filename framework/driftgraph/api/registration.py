"""Plugins without a package, for notebooks and scripts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, ClassVar, TypeVar, overload

import numpy as np

from driftgraph.data.build import FEWEST_ROWS
from driftgraph.errors import PluginError
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import Answer, Capabilities, CITest, Query, registry

Registered = TypeVar("Registered", bound=Callable[..., Any])


class FunctionTest(CITest):
    """A CI test that was given as a function."""

    function: ClassVar[Callable[..., Any]]

    def test(self, query: Query) -> Answer:
        x, y, z = self.table.arrays(*query)
        if len(x) < FEWEST_ROWS:
            return Answer.untestable(len(x))
        if self.capabilities.sets:
            return self._answer(x, y, z)
        # One node can be several columns: the categories of a variable, or the domains of the context.
        answers = [self._answer(a, b, z) for a, b in product(_single_columns(x), _single_columns(y))]
        if not (testable := [answer for answer in answers if answer.testable]):
            return Answer.untestable(len(x))
        least = min(testable)
        return least._replace(p_value=min(least.p_value * len(testable), max(least.p_value, 1)))  # Bonferroni

    def _answer(self, x: Floats, y: Floats, z: Floats) -> Answer:
        answer = type(self).function(x, y, z)
        return answer if isinstance(answer, Answer) else Answer(float(answer), rows=len(x))


def _single_columns(side: Floats) -> list[Floats]:
    """Those that vary, each as (rows, 1). Of two indicators that complement each other, one says it all."""
    columns = [column[:, None] for column in side.T if side.shape[1] == 1 or np.ptp(column)]
    return columns[:1] if len(columns) == 2 and not np.ptp(columns[0] + columns[1]) else columns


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
