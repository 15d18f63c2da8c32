"""What moves the mechanisms, or many variables at once."""

from __future__ import annotations

from driftgraph.data import Label
from driftgraph.frozen import Frozen


class DrivingForce(Frozen):
    parents: list[str]  # the module is P(variable | parents)
    context: list[Label]  # times, or else domains
    domains: list[Label] = []  # in a panel, the domain of each time
    components: list[list[float]]  # each aligned with `context`
    eigenvalues: list[float]
    explained: list[float]  # each component's share of the variation
    change_points: list[Label]  # the first time after each jump


class HiddenFactor(Frozen):
    """Something unmeasured that many variables follow. The tests held it fixed."""

    loadings: dict[str, float]  # each variable's correlation with it
    explained: float  # its share of the variables' variance
    context: list[Label] = []  # times, or else domains. Empty without a context
    course: list[float] = []  # its mean at each, in standard deviations
