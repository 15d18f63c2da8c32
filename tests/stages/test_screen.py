"""The screen around a target, and the search for a stable set."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import chi2

from draws import mostly
from driftgraph.data import build_table
from driftgraph.plugin import ChangeVerdict, Settings
from driftgraph.stages.target.features import ColumnBlocks
from driftgraph.stages.target.invariance import Invariance
from driftgraph.stages.target.screen import screen
from driftgraph.stages.target.selection import Selection

ROWS, COLUMNS = 1000, 100
SITE = np.arange(ROWS) % 4


def unrelated(rng):
    return pd.DataFrame(rng.normal(size=(ROWS, COLUMNS)), columns=[f"n{number}" for number in range(COLUMNS)])


def screened(frame, context=()):
    def narrow(table):
        focus = screen(table, Settings(), [table.index("y")], [], uses_lags=True, is_tested=True)
        return replace(table.of_variables([0]), focus=focus)

    focus = build_table(frame, context, narrow=narrow).focus
    return set(frame.columns) - {"y", *context, *focus.left_out}, focus


LINKS = {
    "a parabola": lambda x, noise: 0.3 * x**2 + noise,
    "a wave": lambda x, noise: 0.7 * np.sin(3 * x) + noise,
    "the spread": lambda x, noise: np.exp(0.4 * x) * noise,
    "slopes that cancel": lambda x, noise: np.array([0.3, -0.3, 0.3, -0.3])[SITE] * x + noise,
}


@pytest.mark.parametrize("link", LINKS)
def test_the_screen_sees(link):
    rng = np.random.default_rng(0)
    frame = unrelated(rng).assign(site=SITE)
    kept, _ = screened(frame.assign(y=LINKS[link](frame.n0, rng.normal(size=ROWS))), ["site"])
    assert "n0" in kept
    assert len(kept) < 10


def test_it_sees_a_rare_category_of_many_and_an_effect_of_the_square():
    rng = np.random.default_rng(1)
    codes = np.r_[np.zeros(25, dtype=int), rng.integers(1, 25, ROWS - 25)]
    y = 3 * (codes == 0) + rng.normal(size=ROWS)
    frame = unrelated(rng).assign(y=y, label=[f"k{code}" for code in codes], square=0.2 * y**2 + rng.normal(size=ROWS))
    assert screened(frame)[0] >= {"label", "square"}


@mostly(0.85)
def test_it_keeps_spouses_and_partners_but_not_what_lies_further_off():
    rng = np.random.default_rng(2)
    frame = unrelated(rng)
    for cause, effect in [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (6, 5)]:
        frame[f"n{effect}"] += 0.8 * frame[f"n{cause}"]
    kept, _ = screened(frame.rename(columns={"n4": "y"}))
    assert kept >= {"n2", "n3", "n5", "n6"}
    assert not kept >= {"n0", "n1"}


def test_copies_of_the_target_do_not_hide_its_cause():
    rng = np.random.default_rng(3)
    frame = unrelated(rng)
    frame["y"] = 0.3 * frame.n0 + rng.normal(size=ROWS)
    frame[["n1", "n2"]] = frame[["n1", "n2"]].mul(0.02).add(frame.y, axis=0)
    assert screened(frame)[0] >= {"n0", "n1", "n2"}


def test_missing_cells_do_not_pass_the_levels_of_the_domains_on():
    rng = np.random.default_rng(4)
    frame = unrelated(rng).assign(y=rng.normal(size=ROWS)).add(10 * SITE, axis=0)
    frame = frame.mask(np.repeat(rng.random((ROWS, 1)) < 0.2, COLUMNS + 1, axis=1) | (rng.random(frame.shape) < 0.1))
    assert len(screened(frame.assign(site=SITE), ["site"])[0]) < 6


def test_unrelated_persistent_series_are_left_out():
    rng = np.random.default_rng(5)
    frame = unrelated(rng).assign(y=rng.normal(size=ROWS))
    frame[:] = lfilter([1], [1, -0.99], frame, axis=0)
    kept, focus = screened(frame.assign(day=np.arange(ROWS)), ["day"])
    assert len(kept) < 8
    assert focus.longest_lag == 60


def test_it_says_when_it_stops_short():
    rng = np.random.default_rng(6)
    frame = pd.DataFrame(rng.normal(size=(200, 30))).add_prefix("n")
    _, focus = screened(frame.assign(y=frame @ 0.75 ** np.arange(30)))
    assert not focus.is_complete


@mostly(0.9)
def test_a_step_equals_a_plain_regression():
    rng = np.random.default_rng(7)
    flags = pd.DataFrame(rng.integers(2, size=(ROWS, 3)), columns=["a", "b", "y"])
    flags["b"] |= flags.a & (rng.random(ROWS) < 0.5)
    flags["y"] |= flags.b & (rng.random(ROWS) < 0.3)
    table = build_table(flags)
    selection = Selection(ColumnBlocks(table, table, is_series=False), 2, lambda lag, chosen: 0.05)
    given = np.c_[np.ones(ROWS), flags.a]
    b, y = (flags[name] - given @ np.linalg.lstsq(given, flags[name])[0] for name in ("b", "y"))
    p_value = chi2.sf((ROWS - 2) * np.corrcoef(b, y)[0, 1] ** 2, 1)
    looks = selection.p_values([(1, 0)], [(0, 0)])[0] / p_value  # Bonferroni's factor
    assert looks == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize("causes", [{0, 1}, {0}, {0, 1, 3}], ids=["right", "one short", "with a proxy"])
def test_the_stable_set_is_the_largest_however_the_arrows_point(causes):
    """0 and 1 are causes that shift, 2 is a gauge, and 3 and 4 are proxies, of which 4 shows only in reverse."""

    def verdict(members):
        faults = len({0, 1} - members) + (3 in members)
        return ChangeVerdict(0.0 if faults else 0.5, 0.02 + 0.2 * faults)

    def reverse(neighbour, members):
        return ChangeVerdict(0.5 if neighbour == 2 else 0.0)

    assert Invariance(verdict, reverse, lambda members: 1.0, 0.01).largest_set(range(5), frozenset(causes)) == {0, 1, 2}


def test_a_change_that_only_drowns_in_noise_leaves_no_stable_set():
    def noise(members):
        return 1.0 if 0 in members else 5.0

    def verdict(members):
        return ChangeVerdict(1e-6 if 0 in members else 0.2, 0.2 / noise(members))

    invariance = Invariance(verdict, lambda neighbour, members: ChangeVerdict(0.5), noise, 0.01)
    assert invariance.largest_set([0, 1], frozenset({0, 1})) is None
