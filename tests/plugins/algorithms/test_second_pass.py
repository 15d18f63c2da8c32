"""The default search's second look at its verdicts, and the work that it saves."""

import numpy as np
import pandas as pd
import pytest

import driftgraph
from core_samples import pairs, world
from driftgraph.api.queries import study_of
from driftgraph.data import build_table
from driftgraph.graph import MixedGraph
from driftgraph.models import Models
from driftgraph.plugin import Pattern, Skeleton, Witness
from driftgraph.search import adjacency
from driftgraph_plugins.algorithms.cdnod import proposals, recheck, stand_ins
from driftgraph_plugins.algorithms.cdnod.shift_test import CircularShiftTest
from driftgraph_plugins.scores.overlap import explained

QUICK = {"orientation": ["colliders", "meek"], "forces": {"components": 0}}
APART = Witness((), 0.5, 0.0, 1000)


def drafted(columns, arrows, separators):
    """A graph of these arrows, whose other pairs these sets are said to separate."""
    study, lines = study_of(pd.DataFrame(columns), {}), frozenset(tuple(sorted(arrow)) for arrow in arrows)
    witnesses = {pair: APART._replace(given=given) for pair, given in separators.items()}
    skeleton = Skeleton(MixedGraph(len(columns), frozenset(), lines), witnesses)
    return study, Pattern(skeleton, MixedGraph(len(columns), frozenset(arrows), frozenset()))


def restored(*draft):
    study, pattern = drafted(*draft)
    found = recheck.restore_edges(study, pattern, CircularShiftTest(study))
    return set() if found is None else found.graph.lines - pattern.skeleton.graph.lines


@pytest.mark.parametrize(("effect", "expected"), [(0, set()), (0.5, {(0, 1)})])
def test_a_parent_that_was_taken_for_a_child_brings_no_edge_back(effect, expected):
    a, b, parent, other = np.random.default_rng(0).normal(size=(4, 1000))
    columns = {"A": a + parent, "B": b + parent + effect * a, "C": parent, "D": other}
    assert restored(columns, [(0, 2), (1, 2)], {(0, 1): (3,)}) == expected


@pytest.mark.parametrize(("effect", "expected"), [(0.2, set()), (3, {(0, 2)})])
def test_a_masked_edge_comes_back_only_if_the_neighbours_leave_most_of_it(effect, expected):
    a, copy, b, c = np.random.default_rng(0).normal(size=(4, 1000))
    columns = {"A": a, "B": a + 0.1 * copy, "C": a + b + effect * a + 0.7 * c, "D": a + b}
    assert restored(columns, [(1, 0), (3, 2)], {(0, 2): (1,)}) == expected


def test_two_groups_of_near_copies_get_one_edge_between_them():
    a, c, *noise = np.random.default_rng(0).normal(size=(4, 1000))
    columns = {"A": a, "B": a + 0.05 * noise[0], "C": a + c, "D": a + c + 0.05 * noise[1]}
    assert len(restored(columns, [(1, 0), (3, 2)], {(0, 2): (1,), (1, 3): (0,)})) == 1


def test_the_edge_goes_to_the_stand_in_itself_where_that_is_the_closer():
    a, copy, noise = np.random.default_rng(0).normal(size=(3, 1000))
    assert restored({"A": a, "B": a + 0.3 * copy, "C": a + 0.3 * noise}, [(0, 1)], {(1, 2): (0,)}) == {(0, 2)}


def test_a_twin_does_not_explain_the_only_edge_to_their_effect_away():
    a, copy, noise = np.random.default_rng(0).normal(size=(3, 1000))
    study, pattern = drafted({"A": a, "B": a + 0.01 * copy, "C": a + noise}, [(1, 0), (2, 0)], {})
    assert recheck.prune_edges(study, pattern, everywhere=True) is None


def with_copies(a, *noise):
    return {"A": a, "B": a + 0.03 * noise[0], "C": a + 0.03 * noise[1], "D": a + 0.03 * noise[2], "Y": a + noise[3]}


def with_total(a, b, *noise):
    return {"A": a, "B": b, "C": a + b + 0.01 * noise[0], "Y": 2 * a + b + noise[1]}


@pytest.mark.parametrize("columns", [with_copies, with_total])
def test_columns_that_stand_in_for_each_other_do_not_hide_their_effect(columns, monkeypatch):
    def linked():
        frames = (pd.DataFrame(columns(*noise)) for noise in np.random.default_rng(0).normal(size=(5, 5, 1000)))
        return sum(any("Y" in pair for pair in pairs(driftgraph.discover(frame, **QUICK))) for frame in frames)

    monkeypatch.setattr(proposals, "MOST_VARIABLES", 0)
    assert linked() == 5
    monkeypatch.setattr(stand_ins, "NEARLY_ALL", 2)
    assert linked() <= 2


def test_a_category_explains_what_it_decides_whatever_its_labels():
    rng = np.random.default_rng(0)
    kind = rng.choice(3, 600, p=[0.5, 0.3, 0.2])
    size = np.array([0, 3, -3])[kind] + rng.normal(size=600)
    between = 1 - pd.Series(size).groupby(kind).transform(lambda own: own - own.mean()).var() / size.var(ddof=1)
    for labels in ("abc", "cab"):
        table = build_table(pd.DataFrame({"kind": np.array(list(labels))[kind], "size": size}))
        assert explained(Models(table), 1, [0]) == pytest.approx(between, abs=1e-3)


def test_edges_far_from_falling_get_fewer_tests_and_the_graph_is_the_same(monkeypatch):
    frame = world(simulate="linear", variables=15, degree=4, rows=5000).frame
    hurried = driftgraph.discover(frame, test="fisher-z", **QUICK)
    monkeypatch.setattr(adjacency, "FAR", 2)
    patient = driftgraph.discover(frame, test="fisher-z", **QUICK)
    assert pairs(hurried) == pairs(patient)
    assert hurried.findings.search.tests < 0.85 * patient.findings.search.tests


def test_a_column_that_only_follows_the_time_is_named_as_such():
    law, noise = np.arange(300) >= 200, np.random.default_rng(0).normal(size=300)
    frame = pd.DataFrame({"law": law, "deaths": noise - 2 * law, "month": np.arange(300)})
    result = driftgraph.discover(frame, context="month")
    assert "deaths" in result.changing
    assert [warning.split(".")[0] for warning in result.warnings] == ["'law' is a function of the context alone"]
