"""Negative and positive controls: nothing is found in unrelated columns, and what is planted in them is."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import driftgraph
from draws import mostly

ROWS = 800
TIME = np.arange(ROWS)
QUICK = {"orientation": ["colliders", "meek"], "workers": 1}


def remembering(noise, *weights):
    return lfilter([1], [1, *(-np.array(weights))], noise, axis=-1)


def bursty(rng):
    return rng.normal(size=ROWS) * np.exp(0.12 * remembering(rng.normal(size=ROWS), 0.93))


def queue(rng):
    steps = np.cumsum(rng.poisson(3, ROWS) - 4)
    return steps - np.minimum.accumulate(steps)


STEADY = {
    "long memory": lambda rng: remembering(rng.normal(size=ROWS), 0.93),
    "memory behind noise": lambda rng: remembering(rng.normal(size=ROWS), 0.9) + 2 * rng.normal(size=ROWS),
    "bursts of volatility": bursty,
    "a moving average": lambda rng: np.convolve(rng.normal(size=ROWS + 13), np.ones(14), "valid"),
    "a queue": queue,
    "readings held for five steps": lambda rng: np.repeat(rng.normal(size=ROWS // 5), 5),
    "alarms": lambda rng: (rng.random(ROWS) < 0.03).astype(int),
}
MOVING = {
    "an odometer": lambda rng: rng.gamma(2, size=ROWS).cumsum(),
    "prices": lambda rng: 50 * np.exp((0.003 + 0.03 * rng.normal(size=ROWS)).cumsum()),
    "night shifts": lambda rng: 4.0 * (TIME % 24 < 7) + rng.normal(size=ROWS),
    "a shared recall": lambda rng: rng.normal(size=ROWS) - 9.0 * (TIME > 333),
    "a tank that is refilled": lambda rng: (rng.uniform(0.5, 1.5, ROWS).cumsum() + 40 * rng.random()) % 40,
}


def found(*columns, **fields):
    frame = pd.DataFrame(dict(zip("ABCD", columns, strict=False))).assign(t=np.arange(len(columns[0])))
    return driftgraph.discover(frame, context="t", **QUICK | fields).findings


def links(findings):
    return {(edge.source, edge.target) for edge in findings.edges if edge.source != edge.target}


def generators(kind, count=2):
    return [np.random.default_rng([seed, *kind.encode()]) for seed in range(count)]


@pytest.mark.parametrize("kind", STEADY | MOVING)
@mostly(0.85)
def test_unrelated_columns_get_no_edges_and_steady_ones_no_changes(kind):
    draw = (STEADY | MOVING)[kind]
    results = [found(*(draw(rng) for _ in range(4)), forces={"components": 0}) for rng in generators(kind)]
    assert sum(len(links(each)) for each in results) <= 1  # of 12 pairs, at any lag
    assert kind in MOVING or sum(len(each.changing) for each in results) <= 2  # of 8


@pytest.mark.parametrize("kind", [kind for kind in STEADY | MOVING if "tank" not in kind])
@mostly(0.85)
def test_a_planted_cause_is_found_and_its_effect_does_not_cause_it(kind):
    draw, (rng,) = (STEADY | MOVING)[kind], generators(kind, 1)
    a, b = draw(rng), draw(rng)
    acted = b[2:] + 0.7 * np.diff(b).std() / np.diff(a).std() * a[:-2]
    assert links(found(a[2:], acted, forces={"components": 0})) == {("A", "B")}


@pytest.mark.parametrize("size", [4, 30])
@mostly(0.75)
def test_a_step_is_found_and_dated_however_large(size):
    dated = 0
    for kind, draw in STEADY.items():
        values = draw(*generators(kind, 1))
        force = found(values / values.std() + size * (TIME >= 500)).driving_forces.get("A")
        dated += bool(force) and len(force.change_points) <= 2 and any(abs(p - 500) <= 10 for p in force.change_points)
    assert dated >= len(STEADY) - 1


@mostly(0.85)
def test_a_burst_is_a_change_and_a_slip_of_the_keyboard_is_none():
    noise = np.random.default_rng(1).normal(size=ROWS)
    assert found(noise + 100 * ((TIME >= 300) & (TIME < 305))).driving_forces["A"].change_points == [300, 305]
    assert found(noise + 100 * (TIME == 300)).changing == []


@mostly(0.65)
def test_a_far_lag_is_found():
    a, noise = np.random.default_rng(0).normal(size=(2, ROWS + 55))
    edges = found(a[55:], 0.5 * a[:-55] + noise[55:]).edges
    assert [(edge.source, edge.target, edge.lag) for edge in edges] == [("A", "B", 55)]


def panel(seed, units, waves, effect):
    rng = np.random.default_rng(seed)
    a = remembering(rng.normal(size=(units, waves + 20)), 0.5)
    b = remembering(rng.normal(size=a.shape) + effect * np.roll(a, 1, axis=1), 0.5)
    columns = {name: (own[:, 20:] + rng.normal(size=(units, 1))).ravel() for name, own in (("A", a), ("B", b))}
    return pd.DataFrame(columns).assign(unit=np.repeat(np.arange(units), waves), year=np.tile(np.arange(waves), units))


@pytest.mark.parametrize("effect", [0, 0.6])
@mostly(0.7)
def test_a_short_panel_has_only_its_true_lag_and_no_change_over_time(effect):
    findings = driftgraph.discover(panel(0, 400, 7, effect), context=["unit", "year"], **QUICK).findings
    assert links(findings) == ({("A", "B")} if effect else set())
    assert findings.changes_with == {"A": ["domain"], "B": ["domain"]}


@mostly(0.7)
def test_a_panel_tells_a_change_over_time_from_a_difference_between_units():
    frame = panel(1, 150, 7, 0).assign(B=lambda f: np.random.default_rng(2).normal(size=len(f)) + (f.year > 3))
    findings = driftgraph.discover(frame, context=["unit", "year"], **QUICK).findings
    assert findings.changes_with == {"A": ["domain"], "B": ["time"]}
    assert findings.driving_forces["B"].context == list(range(7))  # one force for all the units


def test_every_row_counts():
    rng, site = np.random.default_rng(0), np.repeat(["x", "y", "z"], [60_000, 60_000, 40])
    cause = rng.random(len(site)) < 0.002
    effect = rng.random(len(site)) < np.where(cause, 0.15, 0.002)
    frame = pd.DataFrame({"A": cause, "B": effect, "C": rng.normal(size=len(site)) + 2 * (site == "z"), "site": site})
    findings = driftgraph.discover(frame, context="site", **QUICK).findings
    assert (links(findings), findings.changing) == ({("A", "B")}, ["C"])
    assert findings.change_tests["C"].rows == len(site)


@mostly(0.95, against=0.7)
def test_an_outcome_of_a_cause_that_shifts_does_not_change_itself():
    rng, site = np.random.default_rng(0), np.arange(3000) % 5
    spend = rng.normal(size=3000) + 2.5 * (site == 2)
    frame = pd.DataFrame({"A": spend, "B": rng.random(3000) < 1 / (1 + np.exp(-spend)), "site": site})
    assert driftgraph.discover(frame, context="site", knowledge={"required": [["A", "B"]]}, **QUICK).changing == ["A"]


def test_flags_that_are_raised_twice_are_no_trouble():
    rng = np.random.default_rng(0)
    flags = [np.isin(np.arange(3000), rng.choice(3000, 2, replace=False)).astype(int) for _ in range(3)]
    assert not links(found(rng.normal(size=3000), *flags))
