"""What the user's knowledge says about which variable can act on which, along any path."""

from __future__ import annotations

from collections.abc import Callable

from driftgraph.data import Table
from driftgraph.graph import Knowledge
from driftgraph.plugin import Settings
from driftgraph.stages.effects.common import closure


class Precedence:
    """Of one cause. The knowledge is read again by name, as a study's covers only the columns and lags searched."""

    def __init__(self, table: Table, settings: Settings, cause: int) -> None:
        names, self._count = table.names(table.variables), len(table.variables)
        nodes = {name: [variable, variable + self._count] for variable, name in enumerate(names)}
        self._knowledge = Knowledge.from_names(dict(dict(settings).get("knowledge", ())), nodes, names)
        self.is_randomized = cause in self._knowledge.randomized
        # The variables that some allowed path reaches from the cause: within one time, and at all.
        self.at_once = self._reached(cause, self.allows)
        self.ever = self._reached(cause, lambda a, b: self.allows(a, b) or self.allows(a, b, lagged=True))

        tiers = self._knowledge.tiers
        ahead = {
            variable: tiers[variable] - tiers[cause]
            for variable in table.variables
            if {cause, variable} <= tiers.keys()
        }
        may_precede = self._reached(cause, lambda a, b: self.allows(b, a))
        everyone = set(table.variables)
        self.earlier = (everyone - self.at_once) | {variable for variable in ahead if ahead[variable] < 0}
        self.later = ((everyone - may_precede) | {variable for variable in ahead if ahead[variable] > 0}) - self.earlier

    def allows(self, source: int, target: int, lagged: bool = False) -> bool:
        return self._knowledge.allows(source + self._count * lagged, target)

    def requires(self, source: int, target: int) -> bool:
        return (source, target) in self._knowledge.required

    def _reached(self, start: int, joins: Callable[[int, int], bool]) -> set[int]:
        left = set(range(self._count)) - {start}

        def following(node: int) -> set[int]:
            new = {other for other in left if joins(node, other)}
            left.difference_update(new)
            return new

        return closure([start], following)
