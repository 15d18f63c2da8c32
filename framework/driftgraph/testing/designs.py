"""The tables on which a CI test's level and power are checked."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from driftgraph.data import ColumnKind, ContextKind
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import Capabilities
from driftgraph.testing.samples import NOISE, Sample, chance, context_columns, effect, root, with_gaps

MEMBERS = "zuv"  # the roles of a conditioning set


@dataclass(frozen=True)
class Design:
    """X and Y both follow Z: columns of the kind `z`, the context, or nothing."""

    x: ColumnKind
    y: ColumnKind
    z: ColumnKind | None = None
    members: int = 1
    context: ContextKind | None = None
    missing: bool = False
    sets: bool = False  # X is a pair, whose first member is noise
    slope: int = 0  # if not 0, the alternative is a line of this sign, whatever the test can detect
    two_domains: bool = False  # the alternative is that Y is higher in one domain, and lower in another
    strict: bool = False  # its level is checked at a small alpha too, which takes more trials

    @property
    def growth(self) -> int:
        """The factor by which the rows grow, so that the cells of a discrete Z stay full enough for a counting test."""
        return 1 if self.z == "continuous" else 6 ** (self.members - 1)

    def draw(self, rng: np.random.Generator, rows: int, able: Capabilities, null: bool) -> tuple[Sample, list[str]]:
        """A table, and the roles of X, Y and Z in the query. The alternative with a context is that Y changes."""
        adjusted, detected = (_line if reach == "linear" else _curve for reach in (able.adjusts, able.detects))
        columns, place = context_columns(self.context, rows)
        kinds = {"x": self.x, "y": self.y}
        given = "t" if self.context else MEMBERS[: self.members] if self.z else ""
        signal = adjusted(place) if self.context else place
        if self.z:
            kinds |= dict.fromkeys(given, self.z)
            columns |= {role: root(rng, self.z, rows) for role in given}
            terms = [adjusted(columns[role]) for role in given]
            signal = np.sum(terms, axis=0) / self.members**0.5
            if self.members > 1 and self.x != "continuous":  # every member matters, and no cell is nearly empty
                signal = 0.3 * np.prod(terms, axis=0) if able.adjusts == "any" else np.mean(terms, axis=0)
        if self.sets:
            kinds["w"], columns["w"] = self.x, root(rng, self.x, rows)
        columns["x"] = x = effect(rng, self.x, signal) if null else root(rng, self.x, rows)
        roles = ["wx" if self.sets else "x", "y", given]
        if not null and self.context:
            signal, roles = detected(place), ["y", "t", ""]
            if self.two_domains:
                up, down = rng.choice(np.unique(place)[1:-1], 2, replace=False)
                signal = (place == up) - 1.0 * (place == down)
        elif not null:
            signal = 0.8 * (self.slope * x if self.slope else detected(x)) + 0.2 * signal
        columns["y"] = effect(rng, self.y, signal)
        sample = Sample(columns, kinds, self.context)
        return with_gaps(rng, sample) if self.missing else sample, roles


def designs_for(able: Capabilities) -> dict[str, Design]:
    """By name, one for each sort of query that the test takes."""
    first = able.columns[0]
    designs = {"marginal": Design(first, first, strict=True)}
    designs |= {kind: Design(kind, kind, kind, strict=kind == first) for kind in able.columns}
    designs |= {f"given-{members}": Design(first, first, first, members, strict=True) for members in (2, 3)}
    if len(able.columns) > 1:
        designs["mixed"] = Design(first, able.columns[-1], able.columns[1])
    designs |= {context: Design(first, first, context=context) for context in able.contexts}
    if able.missing:
        designs["missing"] = Design(first, first, first, missing=True)
    if able.sets:
        designs["sets"] = Design(first, first, first, sets=True)
    return designs


def with_known_odds(
    rng: np.random.Generator, kind: ColumnKind, rows: int, given: bool, deviations: float
) -> tuple[Sample, float]:
    """A table in which Y follows X by about so many standard errors, and the log odds of that against independence."""
    columns = {role: root(rng, kind, rows) for role in ("xz" if given else "x")}
    x, without = columns["x"], 0.3 * columns.get("z", np.zeros(rows))
    spread = NOISE if kind == "continuous" else 0.85  # of Y, in units of its signal
    signal = without + deviations * spread * x / np.linalg.norm(x)
    y = columns["y"] = effect(rng, kind, signal)

    def log_likelihood(signal: Floats) -> float:
        if kind == "continuous":
            return -np.sum((y - signal) ** 2) / (2 * NOISE**2)
        return np.sum((1 + y) * np.log(chance(signal)) + (1 - y) * np.log(1 - chance(signal)))

    return Sample(columns, dict.fromkeys(columns, kind)), log_likelihood(signal) - log_likelihood(without)


def _line(cause: Floats) -> Floats:
    return cause


def _curve(cause: Floats) -> Floats:
    """Uncorrelated with its cause."""
    return 2 * cause**2 - 1
