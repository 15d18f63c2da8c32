"""Built-in simulators."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.simulators.bif import BayesianNetwork
from driftgraph_plugins.simulators.changing import Paper, RandomGraph
from driftgraph_plugins.simulators.query import OneQuery
from driftgraph_plugins.simulators.sem import SEM
from driftgraph_plugins.simulators.series import Series
from driftgraph_plugins.simulators.stationary import Discrete, Linear, Unit
from driftgraph_plugins.simulators.untidy import Untidy


@hookimpl
def driftgraph_simulators() -> list[type]:
    return [Paper, RandomGraph, SEM, Linear, Discrete, Unit, Series, BayesianNetwork, OneQuery, Untidy]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"simulator": ("paper",)}
