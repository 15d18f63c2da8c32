"""The true values of a random causal system, before anything is measured."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from driftgraph.graph.random_dags import Parents
from driftgraph.numerics.arrays import Floats
from driftgraph.simulate.drifting import Change, domain_of_rows, driving_force
from driftgraph_plugins.simulators.untidy.shapes import (
    Shape,
    curve,
    log_uniform,
    noise,
    odd_course,
    pick,
    remembered,
    scaled,
    warp,
)

SWEEPS_WITH_FEEDBACK = 14

Mechanism = Callable[[Floats], Floats]  # all variables' values -> one variable's


@dataclass(frozen=True)
class Plan:
    """What the mechanisms of one world have in common."""

    shape: Shape  # (units, steps)
    traits: frozenset[str]
    curves: str
    noises: str
    change: Change
    domains: int
    lags: tuple[int, ...]  # to draw from. Empty where rows are independent
    acted_on: dict[int, list[int]]  # by domain


@dataclass(frozen=True)
class System:
    values: Floats  # (variables, units, steps)
    remembering: set[int]  # the variables on which their own past acts
    labelled: set[int]  # those whose values are labels
    edges: set[tuple[int, int, int]]  # (cause, effect, lag in steps), as the mechanisms use them
    forces: dict[int, Floats]  # (units, steps), for each variable whose mechanism may change


def run_system(rng: Generator, parents: Parents, plan: Plan) -> System:
    """Each variable in turn from its causes. With feedback, again and again until the values have settled."""
    system = System(np.zeros((len(parents), *plan.shape)), set(), set(), set(), {})
    forces = [_force(rng, plan) for _ in parents]
    if "shared drivers" in plan.traits:
        forces = [forces[rng.integers(2)] + rng.uniform(0, 0.3) * (own - 0.5) for own in forces]
    # Experiments are mostly run so that little else changes.
    share = rng.uniform(-0.3, 0.4) if plan.acted_on else rng.uniform(0.15, 0.8)
    signs = [1] if rng.random() < 0.4 else [-1, 1]
    mechanisms = [
        _mechanism(rng, child, causes, plan, force if rng.random() < share else None, signs, system)
        for child, (causes, force) in enumerate(zip(parents, forces, strict=True))
    ]
    for _ in range(SWEEPS_WITH_FEEDBACK if "feedback" in plan.traits else 1):
        for child, mechanism in enumerate(mechanisms):
            system.values[child] = scaled(mechanism(system.values))
    return system


def _force(rng: Generator, plan: Plan) -> Floats:
    if plan.change == "none":
        return np.full(plan.shape[1], 0.5)
    return driving_force(rng, plan.shape[1], plan.change, plan.domains)


def _mechanism(
    rng: Generator, child: int, causes: list[int], plan: Plan, force: Floats | None, signs: list[int], system: System
) -> Mechanism:
    """All that is random is drawn here, so that the mechanism can be applied more than once."""

    def has(trait: str, chance: float) -> bool:
        return trait in plan.traits and rng.random() < chance

    if not causes and has("designed causes", 0.7):
        return _designed(rng, child, plan, system)
    terms = [
        (cause, rng.choice(signs) * rng.uniform(0.25, 1), curve(rng, plan.curves), int(rng.choice(plan.lags or [0])))
        for cause in causes
    ]
    size = log_uniform(rng, 0.04, 0.4) if causes and has("little noise", 0.6) else rng.uniform(0.4, 1.1)
    if len(causes) > 1 and has("derived columns", 0.5):  # a total, a difference or an index of other columns
        errors = log_uniform(rng, 0.005, 0.08) * noise(rng, "any", plan.shape)
        system.edges.update((cause, child, 0) for cause in causes)
        return lambda values: scaled(np.tensordot([term[1] for term in terms], values[causes], 1)) + errors
    system.edges.update((cause, child, lag) for cause, _, _, lag in terms)
    shocks = size * noise(rng, "any" if not causes and has("uneven noise", 1) else plan.noises, plan.shape)
    if has("heavy tails", 0.8):
        shocks = size * scaled(np.exp(rng.uniform(0.5, 1.2) * rng.normal(size=plan.shape)))
    memory = rng.uniform(0.1, 0.92) if plan.lags and rng.random() < 0.88 else 0.0
    added = has("odd series", 0.85)  # then the causes add to a course of its own, and are scaled by their steps too
    shocks = size * odd_course(rng, shocks / size) if added else shocks
    if memory or added:
        system.remembering.add(child)
    level, gain, spread = _changes(rng, child, bool(causes), plan, force)
    level = level + (rng.uniform(0, 1.5) * rng.normal(size=(plan.shape[0], 1)) if plan.shape[0] > 1 else 0)
    courses = np.broadcast_arrays(level, gain, spread, shocks)[:3]
    system.forces[child] = max(courses, key=np.ptp)  # the aspect that moves most
    unevenness, product = (
        has("uneven noise", 0.7) * rng.uniform(-0.2, 0.6),
        has("interactions", 0.7) * rng.normal(0, 0.5),
    )
    outer = warp(rng) if has("warped mechanisms", 0.6) else None
    levels = int(rng.integers(2, 7)) if has("discrete mechanisms", 0.5) else 0
    if levels and rng.random() < 0.5:  # an outcome or a choice, recorded by its name
        system.labelled.add(child)

    def mechanism(values: Floats) -> Floats:
        parts = [scaled(link(np.roll(values[cause], lag, axis=1))) for cause, _, link, lag in terms]
        if added:
            parts = [part / (np.diff(part[:, 8:]).std() or 1) for part in parts]
        signal = sum((term[1] * part for term, part in zip(terms, parts, strict=True)), np.zeros(plan.shape))
        signal += product * parts[0] * parts[-1] if len(parts) > 1 else 0
        value = level + gain * signal + spread * shocks * np.exp(unevenness * np.clip(scaled(signal), -2.5, 2.5))
        value = scaled(value if added else remembered(value, memory))
        if levels:
            return np.digitize(value, np.linspace(-1.5, 1.5, levels + 1)[1:-1] + unevenness).astype(float)
        return outer(value) if outer else value

    return mechanism


def _designed(rng: Generator, child: int, plan: Plan, system: System) -> Mechanism:
    """A cause that somebody set, or a trait such as an age or a species."""
    kind, levels = pick(rng, {"grid": 2, "labels": 2, "range": 1, "skewed": 1}), int(rng.integers(2, 7))
    if kind == "labels":
        system.labelled.add(child)
        values = rng.normal(size=levels)[rng.choice(levels, plan.shape, p=rng.dirichlet(np.full(levels, 5)))]
    elif kind == "grid":
        values = rng.integers(levels * rng.integers(1, 4), size=plan.shape) ** rng.choice([1.0, 2.0])
    else:
        values = rng.random(plan.shape) if kind == "range" else np.round(8 * rng.gamma(levels / 2, size=plan.shape))
    return lambda _: values


def _changes(
    rng: Generator, child: int, has_causes: bool, plan: Plan, force: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """The level, gain and spread at each step."""
    steps = plan.shape[1]
    level, gain, spread = np.zeros(steps), np.ones(steps), np.ones(steps)
    if force is not None and plan.change != "none":
        aspects = pick(rng, {"l": 4, "g": 2, "s": 2, "lg": 1, "ls": 1, "gs": 1})
        if "l" in aspects or ("g" in aspects and not has_causes):
            level = rng.uniform(0.8, 3.5) * rng.choice([-1, 1]) * force
        gain = rng.uniform(3, 7) ** (force - 0.5) if "g" in aspects else gain
        spread = rng.uniform(2, 5) ** (force - 0.5) if "s" in aspects else spread
    for domain in (domain for domain, targets in plan.acted_on.items() if child in targets):
        inside = domain_of_rows(steps, plan.domains) == domain
        level = level + inside * rng.choice([-1, 1]) * rng.uniform(0.3, 2.5)
        gain, spread = gain * np.where(inside, rng.integers(2), 1), spread * np.where(inside, rng.uniform(0.5, 1.5), 1)
    return level, gain, spread
