"""What the user knows before the search."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import permutations

from driftgraph.graph.mixed import Pair


@dataclass(frozen=True)
class Knowledge:
    """Required and forbidden arrows between nodes. No arrow points from a later tier to an earlier one."""

    required: frozenset[Pair] = frozenset()
    forbidden: frozenset[Pair] = frozenset()
    tiers: Mapping[int, int] = field(default_factory=dict)

    def allows(self, source: int, target: int) -> bool:
        if (source, target) in self.forbidden or (target, source) in self.required:
            return False
        return source not in self.tiers or target not in self.tiers or self.tiers[source] <= self.tiers[target]

    def excluded(self) -> set[Pair]:
        """The pairs, smaller node first, that may be joined in neither direction."""
        ends = {end for pair in self.forbidden for end in permutations(pair)}
        return {(a, b) for a, b in ends if a < b and not self.allows(a, b) and not self.allows(b, a)}
