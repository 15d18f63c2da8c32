"""What the user knows before the search."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

from driftgraph.graph.mixed import EdgeMarks, Pair

EVERY_OTHER = "*"  # in a tier


@dataclass(frozen=True)
class Knowledge:
    """Required and forbidden arrows between nodes. No arrow points from a later tier to an earlier one."""

    required: frozenset[Pair] = frozenset()
    forbidden: frozenset[Pair] = frozenset()
    tiers: Mapping[int, int] = field(default_factory=dict)
    # No other variable acts on these: every such arrow is in `forbidden`. Their own past and the context still may,
    # and two of them may share a hidden cause although they have no edge.
    exogenous: frozenset[int] = frozenset()
    randomized: frozenset[int] = frozenset()  # those of the exogenous on which nothing hidden acts either

    @classmethod
    def from_names(
        cls,
        known: Mapping[str, Any],
        nodes: Mapping[str, Sequence[int]],
        variables: Sequence[str],
        factors: Iterable[int] = (),
    ) -> Knowledge:
        """From a spec's `knowledge`. `nodes` has a name's own node and then its lagged ones; other names are moot."""
        at_once = {name: f"{name}[t-0]" for name in nodes}  # a column without its lags
        nodes = {at_once[name]: own[:1] for name, own in nodes.items()} | dict(nodes)
        tier_of = {name: tier for tier, names in enumerate(known.get("tiers", ())) for name in names}
        rest = None if EVERY_OTHER in variables else tier_of.get(EVERY_OTHER)
        tiers = {
            node: tier for name in variables if (tier := tier_of.get(name, rest)) is not None for node in nodes[name]
        }
        tiers |= {nodes[name][0]: tier_of[at_once[name]] for name in variables if at_once[name] in tier_of}
        randomized = set(known.get("randomized", ())).intersection(variables)
        exogenous = set(known.get("exogenous", ())).intersection(variables) | randomized
        barred = [*known.get("forbidden", ()), *((a, b) for b in exogenous for a in variables if a != b)]
        forbidden = {(node, nodes[b][0]) for a, b in barred if b in nodes for node in nodes.get(a, ())}
        forbidden |= {(factor, nodes[name][0]) for factor in factors for name in randomized}
        required = [(nodes[a][0], nodes[b][0]) for a, b in known.get("required", ()) if a in nodes and b in nodes]
        return cls(
            required=frozenset(required),
            forbidden=frozenset(forbidden),
            tiers=tiers,
            exogenous=frozenset(nodes[name][0] for name in exogenous),
            randomized=frozenset(nodes[name][0] for name in randomized),
        )

    def allows(self, source: int, target: int) -> bool:
        if (source, target) in self.forbidden or (target, source) in self.required:
            return False
        return source not in self.tiers or target not in self.tiers or self.tiers[source] <= self.tiers[target]

    def gives(self, source: int, target: int, marks: EdgeMarks, lag: int = 0) -> bool:
        """Whether this edge, or its direction, is the user's word. A lagged edge has its direction from time."""
        if (source, target) in self.required:
            return True
        return not lag and marks in ("-->", "o->") and not self.allows(target, source)

    def excluded(self) -> set[Pair]:
        """The pairs, smaller node first, that may be joined in neither direction."""
        ends = {end for pair in self.forbidden for end in permutations(pair)}
        return {(a, b) for a, b in ends if a < b and not self.allows(a, b) and not self.allows(b, a)}
