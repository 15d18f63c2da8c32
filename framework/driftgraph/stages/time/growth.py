"""Series that move by a share of their level, as prices and populations do. Their logarithms are simpler."""

from __future__ import annotations

import numpy as np

from driftgraph.data import Table
from driftgraph.numerics.arrays import Floats, Ints

CLEARLY = 3.0  # nats
SMALL_STEPS = 0.5  # of the series' spread


def with_growth(table: Table) -> Table:
    """The table with those variables marked that grow."""
    if table.context is None or table.context.has_replicates:
        return table
    previous = table.context.previous(1)
    continuous = [variable for variable in table.variables if table.nodes[variable].kind == "continuous"]
    growing = frozenset(variable for variable in continuous if _grows(table.values[variable], previous))
    return table.with_structure(growing=growing)


def _grows(values: Floats, previous: Ints) -> bool:
    """Whether it is positive, takes small steps, and has likelier steps on a log scale."""
    rows = np.flatnonzero((previous >= 0) & ~np.isnan(values + values[previous]))
    if not len(rows) or np.nanmin(values) <= 0:
        return False
    pairs = values[[rows, previous[rows]]]
    logs = np.log(pairs)
    plain, relative = (_spread(now - before) for now, before in (pairs, logs))
    gain = len(rows) * (np.log(plain / relative) - logs.mean())
    return bool(relative < SMALL_STEPS * _spread(logs[0]) and gain > CLEARLY)


def _spread(values: Floats) -> float:
    return float(np.abs(values - values.mean()).mean()) + 1e-300
