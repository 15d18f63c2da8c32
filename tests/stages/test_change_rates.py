"""How often the test of change is right, where one aspect of a series could pass for another."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import driftgraph
from driftgraph.models.change import change_report, standing_out
from series_samples import generators
from shift_samples import known

TIME = np.arange(300)


def report(y, x=None):
    frame = pd.DataFrame({"y": y, "t": np.arange(len(y))} | ({} if x is None else {"x": x}))
    study, _ = known(frame, [], "t")
    return change_report(study.models, len(study.table.variables) - 1, frozenset([] if x is None else [0]))


@pytest.mark.parametrize(
    ("level", "points"),
    [
        (100 * (TIME >= 200), [200]),
        (0.3 * TIME - 100 * (TIME >= 200), [200]),
        (100 * (TIME >= 285), [285]),
        (100 * ((TIME >= 200) & (TIME < 215)), [200, 215]),
    ],
    ids=["step", "step in a trend", "late step", "pulse"],
)
def test_a_large_step_has_no_change_points_beside_it(level, points):
    assert np.mean([report(level + rng.normal(size=300)).change_points == points for rng in generators(40)]) > 0.65


def test_a_large_step_in_the_spread_is_dated():
    found = [report(rng.normal(size=300) * np.where(TIME < 200, 1, 100)).change_points for rng in generators(40)]
    assert np.mean([any(abs(point - 200) <= 3 for point in points) for points in found]) > 0.8


@pytest.mark.parametrize("has_parent", [False, True])
@pytest.mark.parametrize(
    "noise", [lambda rng: rng.poisson(0.2, 300), lambda rng: rng.lognormal(0, 1.5, 300)], ids=["counts", "log-normal"]
)
def test_steady_skewed_noise_is_rarely_a_change(noise, has_parent):
    def p_value(rng):
        y, x = noise(rng), rng.normal(size=300)
        return (report(y + y.std() * x, x) if has_parent else report(y)).verdict.p_value

    assert np.mean([p_value(rng) < 0.05 for rng in generators(100)]) < 0.14


def test_a_rare_flag_that_is_raised_three_times_running_is_no_burst():
    flag = (TIME % 20 == 5) | ((TIME >= 150) & (TIME < 153))
    assert report(flag.astype(int)).change_points == []


def test_the_highest_of_many_uneven_bursts_is_no_change():
    heights = np.zeros(800)
    heights[30::65] = [4, 9, 3, 15, 6, 100, 5, 30, 3, 8, 12, 4]
    found = [report(np.convolve(heights, np.ones(4), "same") + rng.normal(size=800)) for rng in generators(20)]
    assert np.mean([each.verdict.p_value < 1e-6 for each in found]) < 0.3


def test_a_slope_that_flips_as_its_parent_drifts_is_a_change_and_no_curve():
    time = np.arange(900)

    def p_value(rng):
        x = rng.normal(size=900) + 2 * np.sin(time / 150)
        return report(np.where(time < 450, 1.5, -1.5) * x + rng.normal(size=900), x).verdict.p_value

    assert np.mean([p_value(rng) < 0.01 for rng in generators(30)]) >= 0.85


def test_a_slope_that_only_flips_is_a_change_of_an_open_edge():
    """Either direction describes these rows exactly."""
    site, drawn = np.arange(900) % 2, 0
    for rng in generators(12):
        a, noise = rng.normal(size=(2, 900))
        frame = pd.DataFrame({"a": a, "b": (3 * site - 1.5) * a + noise, "site": np.array(["x", "y"])[site]})
        findings = driftgraph.discover(frame, context="site").findings
        assert findings.changing
        drawn += findings.edges[0].marks == "-->"
    assert drawn <= 5


def test_the_domain_in_which_a_mechanism_differs_stands_out():
    site, (x, noise) = np.arange(1200) % 6, generators(1)[0].normal(size=(2, 1200))
    frame = pd.DataFrame({"x": x + (site == 1), "y": x + (site == 1) + noise * np.where(site == 4, 3, 1)})
    study, _ = known(frame.assign(site=np.array([*"abcdef"])[site]), [], "site")
    given_cause, alone = (standing_out(study.models, 1, frozenset(parents)) for parents in ([0], []))
    assert max(given_cause, key=given_cause.get) == "e"
    assert alone["b"] > given_cause["b"]


SKEWED = {
    "counts": lambda rng: rng.poisson(0.2, 600),
    "claims": lambda rng: (rng.random(600) < 0.1) * rng.lognormal(size=600),
}
ROW = np.arange(600)
LAYOUTS = {
    "sites": {"site": [f"s{site}" for site in ROW % 4]},
    "repeated times": {"t": ROW // 4},
    "short panel": {"unit": [f"u{unit}" for unit in ROW // 20], "t": ROW % 20},
    "long panel": {"unit": [f"u{unit}" for unit in ROW // 150], "t": ROW % 150},
}


@pytest.mark.parametrize("kind", SKEWED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_error_of_a_groups_mean_is_no_change_in_its_spread(layout, kind):
    def p_value(rng):
        study, _ = known(pd.DataFrame({"y": SKEWED[kind](rng), **LAYOUTS[layout]}), [], list(LAYOUTS[layout]))
        return change_report(study.models, 0, frozenset()).verdict.p_value

    assert np.mean([p_value(rng) < 0.01 for rng in generators(40)]) < 0.2


@pytest.mark.parametrize(
    "effect",
    [
        lambda x, rng: x + rng.normal(size=600) > 1,
        lambda x, rng: rng.poisson(np.exp(x - 2.5)),
        lambda x, rng: np.array([*"abcd"])[np.digitize(x + rng.normal(size=600), [0, 1, 2])],
    ],
    ids=["flag", "sparse counts", "category"],
)
def test_a_coarse_effect_does_not_change_with_a_shift_of_its_cause(effect):
    def p_value(rng):
        x = rng.normal(size=600) + 1.5 * (ROW > 300)
        return report(effect(x, rng), x).verdict.p_value

    assert np.mean([p_value(rng) < 0.05 for rng in generators(60)]) < 0.2


def test_a_rare_flag_at_many_repeated_times_is_not_taken_for_the_cause_of_its_cause():
    def changing(rng):
        x, noise = rng.normal(size=600) + 1.5 * (ROW > 300), rng.normal(size=600)
        return driftgraph.discover(pd.DataFrame({"x": x, "y": x + noise > 2.5, "t": ROW // 5}), context="t").changing

    assert np.mean([changing(rng) == ["x"] for rng in generators(20)]) >= 0.5


def test_a_curve_whose_bends_repeat_each_other_has_scores():
    """Ties put two knots on one value, and the covariance of their weights can then be singular."""
    x, noise = generators(1)[0].normal(size=(2, 600))
    frame = pd.DataFrame({"x": x, "y": x**2 + noise, "t": ROW})
    (mechanism,) = known(frame, [], "t")[0].models.fit(1, ((0, 0),), None)
    singular = mechanism.covariances._replace(matrices=np.full_like(mechanism.covariances.matrices, 1e-3))
    assert len(mechanism.basis.bent) > 1
    assert np.isfinite(replace(mechanism, covariances=singular).scores(frame).gains).all()
