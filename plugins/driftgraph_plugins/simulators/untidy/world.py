"""A random system, and a table of it as somebody might have recorded it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from driftgraph.graph.random_dags import Parents, random_parents, shuffled_names
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin import World
from driftgraph.simulate.drifting import Change, domain_of_rows
from driftgraph_plugins.simulators.untidy.shapes import log_uniform, noise, pick, scaled, smoothed, warp
from driftgraph_plugins.simulators.untidy.system import Plan, run_system

LAYOUTS = {"rows": 22, "domains": 15, "experiments": 6, "drift": 19, "series": 33, "panel": 7}
# The chance of each trait in a rough world. The others have one at most.
TRAITS = {
    "hidden causes": 0.45, "confounded pairs": 0.15, "common factor": 0.2, "shared drivers": 0.4, "selection": 0.12,
    "dense": 0.35, "layers": 0.2, "feedback": 0.15, "designed causes": 0.45, "little noise": 0.35, "uneven noise": 0.45,
    "heavy tails": 0.2, "interactions": 0.4, "warped mechanisms": 0.3, "discrete mechanisms": 0.25,
    "derived columns": 0.25,
    "measurement noise": 0.55, "coarse columns": 0.4, "warped scales": 0.45, "few digits": 0.6, "missing cells": 0.2,
}  # fmt: skip
SERIES_TRAITS = {"odd series": 0.3, "slow sampling": 0.25, "smoothing": 0.2, "feedback": 0.35}
# The weights of those that most often come alone.
ALONE = {
    "hidden causes": 7,
    "confounded pairs": 3.5,
    "measurement noise": 1.8,
    "coarse columns": 1.2,
    "missing cells": 0.8,
}
FLAWS = {"none": 26, "one": 46, "rough": 28}
ROWS = {(60, 250): 6, (250, 3000): 91, (3000, 8000): 3}
MOST_CELLS = 22_000  # and half as many in a rough world, which is slower to search
WARM_UP = 30  # steps
BEFORE_SELECTION = 4  # rows drawn for each one asked for. Selection keeps about half of them or more


@dataclass(frozen=True, eq=False)
class UntidyWorld:
    truth: World  # the table, with its direct arrows, lags, hidden nodes and forces
    fields: dict[str, Any]  # of a spec: the context, and the interventions that are known
    causes: frozenset[tuple[str, str]]  # (a, b) where a acts on b, directly or not; (a, a) where its own past does
    traits: frozenset[str]  # its layout and its flaws

    @property
    def frame(self) -> pd.DataFrame:
        return self.truth.frame


def untidy_world(seed: int) -> UntidyWorld:
    """The same seed always draws the same world, with a number of rows of its own."""
    return draw_world(np.random.default_rng(seed))


def draw_world(rng: Generator, rows: int | None = None, layout: str = "any", flaws: str = "any") -> UntidyWorld:
    layout = pick(rng, LAYOUTS) if layout == "any" else layout
    flaws = pick(rng, FLAWS) if flaws == "any" else flaws
    traits = _traits(rng, flaws, over_time=layout in ("series", "panel")) | {layout}
    parents, hidden = _graph(rng, traits)
    shown = [variable for variable in range(len(parents)) if variable not in hidden]
    selects = "selection" in traits and layout not in ("series", "panel")
    drawn = min(round(log_uniform(rng, *pick(rng, ROWS))), MOST_CELLS // len(shown) // (1 + ("rough" in traits)))
    if rows:
        drawn = rows * BEFORE_SELECTION if selects else rows
    units = int(log_uniform(rng, 4, drawn / 6)) if layout == "panel" else 1
    steps = ceil(drawn / units) if rows else drawn // units
    stride = int(rng.integers(2, 5)) if "slow sampling" in traits else 1
    plan = _plan(rng, traits, shown, (units, (steps + WARM_UP) * stride))
    system = run_system(rng, parents, plan)

    names, step = shuffled_names(rng, len(parents)), np.arange(WARM_UP * stride, plan.shape[1], stride)
    values = _as_sampled(rng, system.values, traits, stride)[..., step].reshape(len(parents), -1)
    frame = pd.DataFrame({names[v]: _as_recorded(rng, values[v], traits, v in system.labelled) for v in shown})
    context = {} if layout == "rows" else _context(plan, step)
    frame = frame.sort_index(axis=1).assign(**context)
    if selects:
        frame = frame[values[rng.choice(shown, 2)].sum(axis=0) + rng.normal(size=len(frame)) > rng.uniform(-1.5, 0)]
    if rows:
        frame = frame.iloc[np.arange(rows) * len(frame) // rows] if selects else frame.iloc[:rows]

    acted_on = {f"site {k}": [names[v] for v in targets] for k, targets in plan.acted_on.items()}
    acted_on = {site: targets for site, targets in acted_on.items() if (frame.site == site).any()}
    forces = {names[v]: force[:, step].ravel()[frame.index] for v, force in system.forces.items()}
    edges = {(names[a], names[b], ceil(lag / stride)) for a, b, lag in system.edges if a != b or lag}
    truth = World(
        frame.reset_index(drop=True),
        context=next(iter(context), None),
        unit="unit" if units > 1 else None,
        arrows=frozenset((cause, effect) for cause, effect, lag in edges if not lag),
        lagged=frozenset({edge for edge in edges if edge[2]} | {(names[v], names[v], 1) for v in system.remembering}),
        hidden=frozenset(names[v] for v in hidden),
        forces={name: force for name, force in forces.items() if np.ptp(force)},
        interventions={site: tuple(targets) for site, targets in acted_on.items()},
        flaws=traits - {layout},
    )
    causes = {(a, b) for a, b in _ancestry(parents) if a != b} | {(v, v) for v in system.remembering}
    return UntidyWorld(
        truth,
        {"context": list(context), "interventions": acted_on if rng.random() < 0.85 else {}},
        frozenset((names[a], names[b]) for a, b in causes if hidden.isdisjoint((a, b))),
        traits,
    )


def _context(plan: Plan, step: Ints) -> dict[str, Any]:
    units = plan.shape[0]
    if plan.change == "domains":
        return {"site": [f"site {k}" for k in domain_of_rows(plan.shape[1], plan.domains)[step]]}
    context = {"time": np.tile(np.arange(len(step)), units)}
    return context | ({"unit": np.repeat([f"unit {k}" for k in range(units)], len(step))} if units > 1 else {})


def _traits(rng: Generator, flaws: str, over_time: bool) -> frozenset[str]:
    chances = TRAITS | SERIES_TRAITS if over_time else TRAITS
    if flaws == "rough":
        return frozenset(trait for trait, chance in chances.items() if rng.random() < chance) | {"rough"}
    if flaws == "none":
        return frozenset({"odd series"} if over_time and rng.random() < 0.75 else ())
    return frozenset({pick(rng, chances | ALONE | ({"feedback": 2.5, "odd series": 2.5} if over_time else {}))})


def _graph(rng: Generator, traits: frozenset[str]) -> tuple[Parents, set[int]]:
    """Each variable's causes, and the variables that nobody measured."""
    count = int(rng.integers(*pick(rng, {(2, 5): 12 if "odd series" in traits else 1.8, (5, 12): 8, (12, 19): 0.5})))
    unseen = int(rng.integers(1, 2 + count // 3)) * ("hidden causes" in traits)
    count += unseen
    degree = rng.uniform(3, 5.5) if "dense" in traits else rng.uniform(1.3, 2.8) * min(count / 6, 1)
    parents = random_parents(rng, count, degree * (0.7 if "confounded pairs" in traits else 1))
    if "layers" in traits:  # a few inputs, and outputs that each respond to most of them
        inputs, chance = int(rng.integers(1, 2 + count // 3)), rng.uniform(0.5, 1)
        for child, causes in enumerate(parents):
            few = [cause for cause in causes if cause >= inputs and rng.random() < 0.2]
            parents[child] = [cause for cause in range(inputs) if child >= inputs and rng.random() < chance] + few
    if not any(parents):
        parents[-1].append(0)
    forks = [v for v in range(count) if sum(v in causes for causes in parents) > 1]
    hidden = set(rng.permutation(forks)[:unseen].tolist())
    if "feedback" in traits:
        chance = rng.uniform(0.15, 0.7)
        for child, cause in [(cause, child) for child, causes in enumerate(parents) for cause in causes]:
            if rng.random() < chance:
                parents[child].append(int(rng.choice([cause, int(rng.integers(cause, count))])))
    reached = _unrelated_pairs(rng, parents) if "confounded pairs" in traits else []
    if "common factor" in traits:
        reached.append({variable for variable in range(count) if rng.random() < 0.8})
    first = len(reached)  # these further roots come first in the causal order
    own = [[cause + first for cause in causes] for causes in parents]
    parents = [[] for _ in reached] + [
        causes + [k for k in range(first) if v in reached[k]] for v, causes in enumerate(own)
    ]
    hidden = {*range(first), *(v + first for v in hidden)}
    return parents, hidden


def _unrelated_pairs(rng: Generator, parents: Parents) -> list[set[int]]:
    """A few, to be given a hidden cause each. Those with causes of their own come first: there it can show."""
    related = _ancestry(parents)
    pairs = [pair for pair in combinations(range(len(parents)), 2) if related.isdisjoint((pair, pair[::-1]))]
    pairs.sort(key=lambda pair: 1.5 * rng.random() - all(parents[end] for end in pair))
    return [set(pair) for pair in pairs[: rng.integers(1, 2 + len(parents) // 4)]]


def _plan(rng: Generator, traits: frozenset[str], shown: list[int], shape: tuple[int, int]) -> Plan:
    lags: tuple[int, ...] = ()
    changes: dict[Change, float] = {"none": 0.3, "smooth": 1, "sudden": 1}
    if traits & {"series", "panel"}:
        lags = pick(rng, {(0,): 1.5, (0, 1): 2, (1,): 1.5, (0, 1, 2, 3): 3, (1, 2, 3, 6): 1.5})
        changes["none"] = 4
    elif "drift" not in traits:
        changes = {"none" if "rows" in traits else "domains": 1}
    domains = int(log_uniform(rng, 2, 16))
    acted_on = {k: [int(rng.choice(shown))] for k in range(1, domains)} if "experiments" in traits else {}
    curves = pick(
        rng, {"linear": 2, "monotone": 5, "any": 1} if "rough" in traits else {"linear": 4, "monotone": 2, "any": 4}
    )
    noises = pick(rng, {"gaussian": 4, "light": 2, "any": 6 if "rough" in traits else 3})
    return Plan(shape, traits, curves, noises, pick(rng, changes), domains, lags, acted_on)


def _as_sampled(rng: Generator, values: Floats, traits: frozenset[str], stride: int) -> Floats:
    """(variables, units, steps) as slow instruments see them, each with a delay of its own."""
    if "smoothing" in traits:
        width = rng.uniform(0.5, 3) * stride
        seen = np.array([scaled(smoothed(series, width * rng.uniform(0.7, 1.4))) for series in values])
        return seen + log_uniform(rng, 0.02, 0.4) * rng.normal(size=values.shape)
    if stride > 1 and rng.random() < 0.5:
        return np.mean([np.roll(values, age, axis=2) for age in range(stride)], axis=0)
    return values


def _as_recorded(rng: Generator, values: Floats, traits: frozenset[str], labelled: bool) -> Any:
    def has(trait: str, chance: float) -> bool:
        return trait in traits and rng.random() < chance

    distinct, codes = np.unique(values, return_inverse=True)
    if labelled and len(distinct) < 10:
        return [f"kind {code}" for code in codes]
    if len(distinct) > 20:
        if has("measurement noise", 0.85):
            errors = noise(rng, "any" if "rough" in traits else "gaussian", values.shape)
            values = values + rng.uniform(0.05, 0.65) * errors * np.exp(
                has("uneven noise", 0.5) * 0.4 * np.tanh(values)
            )
        values = scaled(warp(rng)(values)) if has("warped scales", 0.65) else values
        values = np.round(values * log_uniform(rng, 4, 100)) if has("few digits", 0.8) else values
        if has("coarse columns", 0.35):
            values = scaled(values)
            cut, side = np.quantile(values, rng.uniform(0.15, 0.75)), rng.choice([-1, 1])
            coarse = side * np.maximum(values, cut), np.round(values * log_uniform(rng, 0.7, 4)), 1.0 * (values > cut)
            values = coarse[rng.integers(len(coarse))]
    return np.where(rng.random(len(values)) < rng.uniform(0, 0.3) * has("missing cells", 0.7), np.nan, values)


def _ancestry(parents: Parents) -> set[tuple[int, int]]:
    steps = np.eye(len(parents), dtype=bool)
    for child, causes in enumerate(parents):
        steps[causes, child] = True
    return {(a, b) for a, b in np.argwhere(np.linalg.matrix_power(steps, len(parents))).tolist()}
