"""A column and its coarser copy each hide the other's effects."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import driftgraph
from series_samples import edges, generators

ROWS = 600
LABELS = np.array([*"stuvwxyz"])


def flag(rng):
    score, blur = rng.normal(size=(2, ROWS))
    passed = score + 0.02 * blur > 0.5
    return score, passed, 2 * passed


def bands(rng):
    band = np.digitize(number := rng.normal(size=ROWS), [-1, 0, 1])
    return number, LABELS[band], band


def age_groups(rng):
    group = np.digitize(age := rng.integers(18, 80, ROWS), [30, 45, 65])
    return age, LABELS[group], np.array([0, 1, 1.5, 0.5])[group]


def bands_that_do_not_act(rng):
    number, band, _ = bands(rng)
    return number, band, number


def regions_that_do_not_act(rng):
    town = rng.integers(8, size=ROWS)
    return LABELS[town], LABELS[town // 4], town / 3


def table(draw, rng):
    fine, coarse, effect = draw(rng)
    return pd.DataFrame({"A": fine, "B": coarse, "X": effect + rng.normal(size=ROWS)})


def causes(draw):
    """How often each set of columns has edges to X."""
    found = (edges(table(draw, rng)) for rng in generators(30))
    return Counter("".join(sorted(edge[0] for edge in each if "X" in edge)) for each in found)


@pytest.mark.parametrize(("draw", "least"), [(flag, 15), (bands, 20), (age_groups, 24)])
def test_the_coarse_column_keeps_its_effect(draw, least):
    found = causes(draw)
    assert found[""] == 0
    assert found["B"] >= least


@pytest.mark.parametrize("draw", [bands_that_do_not_act, regions_that_do_not_act])
def test_a_coarse_column_gets_no_edge_for_the_effect_of_the_fine_one(draw):
    assert causes(draw)["A"] >= 25


def test_a_column_that_its_set_determines_is_not_said_to_lack_rows():
    for rng in generators(5):
        assert not driftgraph.discover(table(regions_that_do_not_act, rng)).findings.warnings
