"""Plugins without a package, for notebooks and scripts."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from itertools import product
from math import prod
from typing import Any, ClassVar, TypeVar, overload

import numpy as np
from pydantic import create_model

from driftgraph.data.build import FEWEST_ROWS
from driftgraph.errors import PluginError, suggestion
from driftgraph.findings import Findings
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import (
    Answer,
    ArrayAlgorithm,
    Capabilities,
    CITest,
    Metric,
    Options,
    Plugin,
    Query,
    Rows,
    Simulator,
    Truth,
    WeightOptions,
    World,
    registry,
)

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

    @property
    def smallest_p(self) -> float:
        """Bonferroni's rule multiplies it by the pairs of columns, of the two widest nodes."""
        own = self.capabilities.smallest_p
        if self.capabilities.sets or not own:
            return own
        widths = sorted(len(_single_columns(self.table.arrays([node])[0])) for node in range(len(self.table.nodes)))
        return min(own * prod(widths[-2:]), 1)

    def _answer(self, x: Floats, y: Floats, z: Floats) -> Answer:
        answer = type(self).function(x, y, z)
        return answer if isinstance(answer, Answer) else Answer(float(answer), rows=len(x))


def _single_columns(side: Floats) -> list[Floats]:
    """Those that vary, each as (rows, 1). Of two indicators that complement each other, one says it all."""
    columns = [column[:, None] for column in side.T if side.shape[1] == 1 or np.ptp(column)]
    return columns[:1] if len(columns) == 2 and not np.ptp(columns[0] + columns[1]) else columns


class FunctionSimulator(Simulator):
    function: ClassVar[Callable[..., Any]]

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        return type(self).function(rng, rows, **dict(self.options))


class FunctionMetric(Metric):
    function: ClassVar[Callable[..., Any]]

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return type(self).function(findings, truth, **dict(self.options))


class FunctionAlgorithm(ArrayAlgorithm):
    function: ClassVar[Callable[..., Any]]

    def weights(self, rows: Rows, seed: int) -> Any:
        offered = {"names": rows.names, "context": rows.context, "seed": seed, **dict(self.options)}
        wanted = list(inspect.signature(type(self).function).parameters)[1:]
        return type(self).function(rows.values, **{name: offered[name] for name in wanted if name in offered})


FROM_THE_RUN = ("names", "context", "seed")  # parameters of an algorithm's function that are no options

# By kind: the class that wraps a function, and the arguments that come before its options.
WRAPPERS: dict[str, tuple[type[Plugin], tuple[str, ...]]] = {
    "test": (FunctionTest, ("x", "y", "z")),
    "simulator": (FunctionSimulator, ("rng", "rows")),
    "metric": (FunctionMetric, ("findings", "truth")),
    "algorithm": (FunctionAlgorithm, ("data",)),
}


@overload
def register(
    plugin: Registered, name: str | None = None, capabilities: Capabilities | None = None, **members: Any
) -> Registered: ...
@overload
def register(
    *, name: str | None = None, capabilities: Capabilities | None = None, **members: Any
) -> Callable[[Registered], Registered]: ...
def register(
    plugin: Any = None, name: str | None = None, capabilities: Capabilities | None = None, **members: Any
) -> Any:
    """Offer a plugin class, or a function as a plugin, in this process. It also works as a decorator.

    A function is of one of four kinds, and its name is the plugin's, with dashes for underscores unless a metric:

    - `kind="test"`, the default: from (rows, features) arrays x, y and z to a p-value or an `Answer`.
    - `kind="simulator"`: from a numpy generator and a number of rows to a `World`.
    - `kind="metric"`: from a run's findings and the `Truth` to a number.
    - `kind="algorithm"`: from a (rows, variables) array to a matrix whose [i, j] is the weight of i -> j, or to a
      stack of them, one for each lag from 0. Parameters called `names`, `context` and `seed` get those of the run.

    The further parameters of the last three are their options. `name`, `capabilities` and other keywords, such as
    a metric's `higher_is_better`, overrule the plugin's own.
    """
    if plugin is None:
        return partial(register, name=name, capabilities=capabilities, **members)
    if not callable(plugin):
        raise PluginError(f"Only a plugin class or a function can be registered, not {plugin!r:.60}.")
    own_name, kind = getattr(plugin, "__name__", ""), members.pop("kind", None)
    given: dict[str, Any]
    if isinstance(plugin, type):
        base, given = plugin, {}
        if kind not in (None, getattr(plugin, "kind", None)):
            raise PluginError(f"{own_name} is no {kind}. A class has its kind from its base class.")
    else:
        base, given = _wrapping(plugin, kind or "test")
        if not (name or own_name.isidentifier()):
            raise PluginError("This function has no name of its own. Give one: `register(function, name='my-test')`.")
        given["name"] = own_name if kind == "metric" else own_name.replace("_", "-")
    for member in (member for member in members if not hasattr(base, member)):
        known = (each for each in dir(base) if not each.startswith("_") and not callable(getattr(base, each)))
        raise PluginError(f"This kind of plugin has no {member!r}. {suggestion(member, known)}")
    given |= members | {key: value for key, value in (("name", name), ("capabilities", capabilities)) if value}
    origin = {"__module__": plugin.__module__, "__doc__": plugin.__doc__}
    registry().add(type(own_name or "Function", (base,), origin | given) if given else plugin)
    return plugin


def _wrapping(function: Callable[..., Any], kind: str) -> tuple[type[Plugin], dict[str, Any]]:
    """The base class for a function, and the members of its subclass."""
    if kind not in WRAPPERS:
        raise PluginError(f"A function cannot be a {kind!r}. {suggestion(kind, WRAPPERS)}")
    base, leading = WRAPPERS[kind]
    signature = inspect.signature(function)
    try:
        signature.bind_partial(*leading)
    except TypeError:
        raise PluginError(f"A function of the kind {kind!r} takes ({', '.join(leading)}). Is `kind` right?") from None
    if kind == "test":
        return base, {"function": function}
    fields: dict[str, Any] = {
        each.name: _option(each.default)
        for each in list(signature.parameters.values())[len(leading) :]
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        and not (kind == "algorithm" and each.name in FROM_THE_RUN)
    }
    options = create_model("FunctionOptions", __base__=WeightOptions if kind == "algorithm" else Options, **fields)
    return base, {"function": function, "Options": options}


def _option(default: Any) -> tuple[Any, Any]:
    """The type and default of a field. Where the default is 0, a spec may well give 0.5."""
    if default is inspect.Parameter.empty:
        return Any, ...
    return {int: int | float, float: float, bool: bool, str: str}.get(type(default), Any), default
