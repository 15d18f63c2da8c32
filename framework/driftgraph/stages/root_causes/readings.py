"""The directions of the edges under which the fewest mechanisms are broken.

Turn an arrow out of a broken variable round, and both its ends look broken. So a fault is evidence on the arrows near
it, which is weighed with the search's confidence in them. Many cases, such as the rows of a check, are read at once.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import log

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.stages.root_causes.gauge import Gauge
from driftgraph.stages.root_causes.usual import Parents

TRUSTED_ROWS = 15  # the usual rows' weight: enough to defend a clear collider, though the search has used them
CLEARER = 2.0  # nats of a better fit, which skewed noise gives the wrong direction too
SWEEPS = 4
LEAST_GAIN = 1e-6  # nats, above rounding
BEND = 3.0  # nats against a mechanism that holds, but runs otherwise beyond its usual range

Arrow = tuple[str, str]
Cost = Callable[[str, int], Floats]  # `cost_of` a variable under a reading


def cost_of(surprises: Floats, gauges: Sequence[Gauge], variables: int) -> Floats:
    """From the (2, cases) surprise and strain, (2, cases) in nats: of the departure, and of the fit to the usual rows.

    A departure is chance, or else a change. Changes are rare and of any size, the smaller the likelier.
    """
    rarity, surprise = log(variables) + 2, surprises[0]
    # A p-value overstates the odds against chance, which are at most these (Sellke, Bayarri and Berger 2001).
    against, strained = np.maximum(surprises, 1) - 1 - np.log(np.maximum(surprises, 1))
    departure = np.minimum(against, rarity) + np.log(np.maximum(surprise / rarity, 1)) / 2
    departure = np.maximum(departure, np.minimum(strained, BEND))
    return np.array([departure, np.full(len(surprise), TRUSTED_ROWS * sum(gauge.misfit for gauge in gauges))])


def most_doubtful(turns: Mapping[Arrow, float], most: int) -> dict[Arrow, float]:
    """At most so many arrows at each variable."""
    kept: dict[Arrow, float] = {}
    counts = {name: 0 for arrow in turns for name in arrow}
    for arrow in sorted(turns, key=lambda arrow: (turns[arrow], arrow)):
        if all(counts[name] < most for name in arrow):
            kept[arrow] = turns[arrow]
            counts |= {name: counts[name] + 1 for name in arrow}
    return kept


class Readings:
    """A variable's reading is a number, with a bit for each of its arrows that is turned round."""

    def __init__(self, parents: Mapping[str, Parents], turns: Mapping[Arrow, float]) -> None:
        self._parents, self.turns = parents, turns
        self.arrows: dict[str, list[Arrow]] = {name: [] for name in parents}
        for arrow in turns:
            for name in arrow:
                self.arrows[name].append(arrow)
        self._neighbours: dict[str, set[str]] = {name: set() for name in parents}
        for a, b in ((a, b) for b, terms in parents.items() for a, lag in terms if not lag):
            self._neighbours[a].add(b)
            self._neighbours[b].add(a)

    def parents(self, name: str, reading: int) -> Parents:
        turned = (arrow for bit, arrow in enumerate(self.arrows[name]) if reading >> bit & 1)
        return self._parents[name] ^ {(a if b == name else b, 0) for a, b in turned}

    def bit(self, name: str, arrow: Arrow) -> int:
        return 1 << self.arrows[name].index(arrow)

    def gain(self, arrow: Arrow, cost: Cost, chosen: Mapping[str, Ints], cases: Ints) -> Floats:
        """In nats, from turning the arrow in these cases."""
        saved = np.zeros((2, len(cases)))
        for name in arrow:
            now = chosen[name][cases]
            for reading in set(now.tolist()):
                here, turned = now == reading, reading ^ self.bit(name, arrow)
                saved[:, here] += cost(name, reading)[:, cases[here]] - cost(name, turned)[:, cases[here]]
        away = np.where(chosen[arrow[0]][cases] & self.bit(arrow[0], arrow), -1, 1)  # from the search's direction
        # Any loss of fit defends the search's arrow, but only a clear gain speaks against it.
        fit = away * saved[1]
        return saved[0] + away * (fit - fit.clip(0, CLEARER) - self.turns[arrow])

    def best(self, cost: Cost, broken: Mapping[str, Bools]) -> dict[str, Ints]:
        """Each variable's reading in each case, by turning one arrow at a time at a variable that was `broken`."""
        cost = cache(cost)
        chosen = {name: np.zeros(len(cases), dtype=int) for name, cases in broken.items()}
        suspect = {name: cases.copy() for name, cases in broken.items()}
        for _ in range(SWEEPS):
            settled = True
            for a, b in self.turns:
                if len(cases := np.flatnonzero(suspect[a] | suspect[b])):
                    cases = cases[self.gain((a, b), cost, chosen, cases) > LEAST_GAIN]
                for end in (a, b):
                    if len(cases):
                        turned = self._turn_if_better((a, b), end, cost, chosen, cases)
                        suspect[a][cases[turned]] = suspect[b][cases[turned]] = True
                        settled &= not turned.any()
                        cases = cases[~turned]
            if settled:
                break
        return chosen

    def _turn_if_better(self, arrow: Arrow, end: str, cost: Cost, chosen: dict[str, Ints], cases: Ints) -> Bools:
        """With it turn the edges at this end with which it would make a cycle of three, where each excuses the next."""
        steps = [
            (side, self._lies_between(third, arrow, chosen, cases))
            for third in self._thirds(arrow)
            for side in self.turns.keys() & {(end, third), (third, end)}
        ]
        before = {name: chosen[name][cases] for name in (*arrow, *self._thirds(arrow))}
        gains = np.zeros(len(cases))
        for step, is_needed in (*steps, (arrow, np.ones(len(cases), dtype=bool))):
            for third in self._thirds(step):
                gains[is_needed & self._lies_between(third, step, chosen, cases)] = -np.inf
            here = is_needed & np.isfinite(gains)
            gains[here] += self.gain(step, cost, chosen, cases[here])
            for name in step:
                chosen[name][cases[here]] ^= self.bit(name, step)
        is_better = gains > LEAST_GAIN
        for name, readings in before.items():
            chosen[name][cases[~is_better]] = readings[~is_better]
        return is_better

    def _thirds(self, arrow: Arrow) -> list[str]:
        return sorted(self._neighbours[arrow[0]] & self._neighbours[arrow[1]])

    def _lies_between(self, third: str, arrow: Arrow, chosen: Mapping[str, Ints], cases: Ints) -> Bools:
        """Whether a path through it runs the same way as the edge now does."""

        def points(u: str, v: str) -> Bools:
            edge = (u, v) if (u, 0) in self._parents[v] else (v, u)
            bit = self.bit(u, edge) if edge in self.turns else 0
            return (chosen[u][cases] & bit == 0) == (edge == (u, v))

        a, b = arrow
        return (points(a, b) == points(a, third)) & (points(a, b) == points(third, b))
