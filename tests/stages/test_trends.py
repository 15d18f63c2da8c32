"""Series that rise steeply, grow, or are short: nothing is found between unrelated ones, and a real link is."""

import numpy as np
import pandas as pd
import pytest

import driftgraph
from driftgraph.api.queries import study_of
from driftgraph.models.local_design import LocalDesign
from series_samples import FIRST_SEED, as_panel, edges, over_time, remembering

QUICK = {"orientation": [], "workers": 1}
NO_FORCES = {"forces": {"components": 0}}


def shocks(seed, *shape, correlation=0.0):
    """For four columns, of which the first two may go together."""
    noise = np.random.default_rng(FIRST_SEED + seed).normal(size=(4, *shape))
    noise[1] = correlation * noise[0] + (1 - correlation**2) ** 0.5 * noise[1]
    return noise


def found(frame, **fields):
    return driftgraph.discover(
        frame, context=[name for name in ("unit", "t") if name in frame], **QUICK | fields
    ).findings


def pairs_in(frames):
    """Each linked pair of each frame."""
    return [pair for frame in frames for pair in {"".join(sorted(edge[:2])) for edge in edges(frame)}]


def uneven_stamps(seed):
    times = np.random.default_rng(seed).exponential(size=300).cumsum()
    return over_time(30 * np.sin(times / 50) + shocks(seed, 300), times)


UNRELATED = {
    "steep lines": lambda seed: over_time(np.linspace(0, 70, 120) + shocks(seed, 120)),
    "S-curves": lambda seed: over_time(50 * np.tanh(np.linspace(-2, 2, 40)) + shocks(seed, 40)),
    "short series with a memory": lambda seed: over_time(np.arange(32) + remembering(shocks(seed, 32), 0.8)),
    "a drift between uneven stamps": uneven_stamps,
    "five units that share their good and bad years": lambda seed: as_panel(
        shocks(seed, 5, 30) + 3 * shocks(seed + 99, 30)[0]
    ),
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_unrelated_series_get_no_edges(kind):
    assert len(pairs_in(map(UNRELATED[kind], range(12)))) <= 6  # of 72 pairs, at any lag


def running_totals(seed):
    totals = (1 + shocks(seed, 30)).cumsum(1) - 50
    totals[1] += 1.6 * totals[0]
    return over_time(totals)


LINKED = {
    "compound growth": lambda seed: over_time(np.exp((0.03 + 0.036 * shocks(seed, 150, correlation=0.42)).cumsum(1))),
    "short running totals": running_totals,
    "steep lines": lambda seed: over_time(np.linspace(0, 70, 250) + shocks(seed, 250, correlation=0.33)),
    "a short panel of persistent series": lambda seed: as_panel(shocks(seed, 6, 15, correlation=0.7).cumsum(2)),
}


@pytest.mark.parametrize("kind", LINKED)
def test_series_whose_shocks_go_together_are_linked(kind):
    assert pairs_in(map(LINKED[kind], range(10))).count("AB") >= 7


def test_loud_units_do_not_drown_the_quiet_ones():
    spreads = [np.exp(1.2 * shocks(seed + 99, 20, 1)[0]) for seed in range(20)]
    series = [remembering(shocks(seed, 20, 25, correlation=0.25), 0.8) for seed in range(20)]
    assert pairs_in(map(as_panel, np.array(spreads)[:, None] * series)).count("AB") >= 14


def test_only_a_positive_series_with_steps_in_proportion_to_its_level_grows():
    steps = 0.01 + 0.02 * shocks(0, 300)
    values = np.array(
        [np.exp(steps[0].cumsum()), 1 + steps[1].cumsum(), np.exp(steps[2].cumsum()) - 2, np.exp(50 * steps[3])]
    )
    table = study_of(over_time(values), {"context": "t"}).table
    assert table.structure.growing == {0}


@pytest.mark.parametrize(
    ("rows", "draw"),
    [
        (40, lambda noise: (2 + noise).cumsum(1)),
        (500, lambda noise: (4 + noise).cumsum(1)),
        (400, lambda noise: np.linspace(0, 200, 400) + noise),
    ],
)
def test_a_trend_is_a_change_without_jumps(rows, draw):
    forces = [
        force for seed in range(4) for force in found(over_time(draw(shocks(seed, rows)))).driving_forces.values()
    ]
    assert len(forces) >= 14
    assert sum(len(force.change_points) for force in forces) <= 2


def test_a_short_series_may_have_a_memory_without_changing():
    frames = (over_time(remembering(remembering(shocks(seed, 140), 0.85), 0.7)[:, 100:]) for seed in range(8))
    assert sum(len(found(frame, **NO_FORCES).changing) for frame in frames) <= 2  # of 32


def test_a_local_trend_follows_the_clock_between_uneven_stamps():
    table = study_of(uneven_stamps(0), {"context": "t"}).table
    left = LocalDesign(table, np.arange(table.rows)).ahead(table.context.stamps[None])
    assert np.mean(np.abs(left) < 1e-9) > 0.95  # a stretch of three rows or fewer has no slope


def test_trends_are_no_hidden_factor():
    totals = (2 + shocks(0, 3, 60).reshape(12, -1)).cumsum(1)
    assert not found(pd.DataFrame(totals.T).add_prefix("V").assign(t=range(60)), **NO_FORCES).hidden_factors
