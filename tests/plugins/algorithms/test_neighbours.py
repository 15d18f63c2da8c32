"""Rows that resemble their neighbours make no edges, and rows that are sorted or grouped keep theirs."""

import numpy as np
import pytest

from draws import mostly
from driftgraph.data import build_table
from driftgraph.models import Models
from driftgraph_plugins.algorithms.cdnod.neighbours import neighbours_p_value
from series_samples import columns, edges, false_share, generators, noises, over_time, remembering

SERIES = {
    "mild memory": lambda e: remembering(e, 0.55),
    "random walks": lambda e: e.cumsum(axis=1),
    "switches": lambda e: remembering(e, 0.97) > 0,
    "missing cells": lambda e: np.where(e[::-1, ::-1] > 1.3, np.nan, remembering(e, 0.95)),
    "running totals": lambda e: np.abs(e).cumsum(axis=1),
    "repeated rows": lambda e: e[:, np.arange(e.shape[1]) // 7],
}


@pytest.mark.parametrize("kind", SERIES)
def test_series_without_a_time_seldom_pass(kind):
    models = Models(build_table(columns(SERIES[kind](noises(1, 8, 600)[0]))))
    p_values = np.array([neighbours_p_value(models, a, b, (), False) for b in range(8) for a in range(b)])
    assert np.mean(p_values < 0.003) <= 0.15  # 0 is among these: it leaves the pair to the test


LAYOUTS = {
    "no context": lambda e: columns(remembering(e, 0.9)),
    "within domains": lambda e: columns(remembering(e, 0.9)).assign(unit=np.repeat(list("xyz"), 200)),
    "two readings at each time": lambda e: over_time(remembering(e, 0.9), np.arange(600) // 2),
    "mostly blank": lambda e: over_time(np.where(e[0, ::-1] > -0.5, np.nan, remembering(e, 0.97))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_unrelated_series_get_no_edges(layout):
    assert false_share(map(LAYOUTS[layout], noises(4, 5, 600))) <= 0.1


def test_the_user_may_declare_the_rows_independent():
    assert false_share(map(LAYOUTS["no context"], noises(4, 5, 600)), lags=0) > 0.2


def test_linked_series_without_a_time_keep_their_edges():
    for a, b, c, d in (remembering(noise, 0.9) for noise in noises(2, 4, 600)):
        assert edges(columns([a, b + 0.5 * a, c, d + 0.3 * c * c])) >= {"AB", "CD"}


def assert_edges_are_kept(keys, blur):
    (rng,) = generators(1)
    frame = columns(rng.normal(size=(4, 500))).assign(g=rng.integers(5, size=500), h=rng.choice(["x", "y"], 500))
    frame = frame.eval(f"A = A + g\nB = A + {blur} * B\nC = A * A + {blur} * C\nD = D + 2 * (g % 2)")
    models = Models(table := build_table(frame.sort_values(keys)))
    for a, b in ("AB", "AC", "Ag", "Dg"):
        assert neighbours_p_value(models, table.index(a), table.index(b), (), False) < 1e-3


@pytest.mark.parametrize(
    ("keys", "blur"),
    [("A", 0.05), ("g", 1), ("g", 0.05), ("gA", 1), ("gA", 0.05), ("hgB", 1), ("hgB", 0.05)],
)
@mostly(0.9, against=0.6)
def test_sorted_and_grouped_rows_keep_their_edges(keys, blur):
    assert_edges_are_kept(list(keys), blur)


@mostly(0.65)  # one table in eight loses an edge that it has when it is not sorted
def test_rows_that_are_sorted_by_a_noisy_cause_often_keep_their_edges():
    assert_edges_are_kept(["A"], 1)


def test_a_table_of_counts_written_out_cell_by_cell_keeps_its_edge():
    frame = columns([[0, 0, 1, 1], [0, 1, 0, 1]]).loc[np.repeat(range(4), [200, 100, 100, 200])]
    assert edges(frame.reset_index(drop=True)) == {"AB"}
