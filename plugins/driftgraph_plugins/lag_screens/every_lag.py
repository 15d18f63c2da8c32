"""No screen at all."""

from __future__ import annotations

from driftgraph.errors import DataError
from driftgraph.plugin import Capabilities, LagScreen, Nominees

ROWS_PER_CANDIDATE = 25  # with fewer, holding all the candidates costs each test much of its power
USUAL_LONGEST = 3


class EveryLag(LagScreen):
    """Nominates every lag of every variable, up to `lags`. By default that is 3, or fewer in a small table."""

    name = "all"

    def default_longest(self) -> int:
        affordable = self.table.rows // (ROWS_PER_CANDIDATE * len(self.table.variables))
        return max(min(affordable, USUAL_LONGEST, super().default_longest()), 1)

    def nominate(self, longest: int, test: Capabilities) -> Nominees:
        variables, rows = self.table.variables, self.table.rows
        if (count := longest * len(variables)) >= rows:
            raise DataError(
                f"lag_screen: `all` would give each variable {count:,} candidates, and there are only {rows:,} rows. "
                "Lower `lags`, or use the default screen."
            )
        candidates = [(variable, lag) for lag in range(1, longest + 1) for variable in variables]
        return Nominees(dict.fromkeys(variables, candidates))
