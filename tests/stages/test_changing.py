"""Which mechanisms change, what decides that, and that all the views of a change agree."""

import numpy as np
import pandas as pd
import pytest

import driftgraph
from driftgraph.models.change import change_report
from driftgraph.plugin import ChangePoints, ChangeTest, ChangeVerdict, registry
from driftgraph.stages.changes import with_changing
from driftgraph_plugins.simulators.untidy import untidy_world
from shift_samples import known, with_memory

FIRST_SEED = 0
TIME = np.arange(800)


def generators(count):
    return [np.random.default_rng(FIRST_SEED + seed) for seed in range(count)]


def stepping(rng):
    x, noise = rng.normal(size=(2, len(TIME)))
    return pd.DataFrame({"x": x, "y": x + noise + 3 * (TIME >= 300), "t": TIME})


def p_values(series, remembers=False):
    studies = (known(pd.DataFrame({"y": y, "t": TIME}), ["y[t-1] --> y"] * remembers, "t")[0] for y in series)
    parents = frozenset([1] * remembers)
    return np.array([change_report(study.models, 0, parents).verdict.p_value for study in studies])


@pytest.fixture
def registered():
    plugins = []
    yield lambda plugin: plugins.append(driftgraph.register(plugin) or plugin)
    for plugin in plugins:
        registry().remove(plugin.kind, plugin.name)


def assert_views_agree(findings):
    assert {change.variable for change in findings.changes} == set(findings.changing)
    for name, force in findings.driving_forces.items():
        own = [change for change in findings.changes if change.variable == name]
        assert all(change.given == force.parents for change in own)
        for point in force.change_points:
            before = max((time for time in force.context if time < point), default=None)
            assert any(change.start == point or change.end == before for change in own)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 8))
def test_changing_change_points_and_changes_agree_in_untidy_worlds(seed):
    world = untidy_world(seed)
    assert_views_agree(driftgraph.discover(world.frame, **world.fields).findings)


@pytest.mark.parametrize("algorithm", ["boss", "fci", {"name": "cdnod", "search": "printed"}])
def test_an_algorithm_that_decides_for_itself_is_named_and_gets_changes(algorithm):
    findings = driftgraph.discover(stepping(*generators(1)), context="t", algorithm=algorithm).findings
    assert "y" in findings.changing
    assert set(findings.changes_decided_by.values()) == {findings.spec["algorithm"]["name"]}
    assert_views_agree(findings)


def test_the_papers_rule_lets_the_ci_test_decide():
    frame, fields = stepping(*generators(1)), {"context": "t", "change_test": "ci-test", "test": "fisher-z"}
    findings = driftgraph.discover(frame, **fields, knowledge={"required": [["x", "y"]]}).findings
    expected = driftgraph.ci_test(frame, "fisher-z", context="t").p_value("x", "t")
    assert findings.changes_decided_by == {"x": "ci-test", "y": "ci-test"}
    assert findings.change_tests["x"].p_value == pytest.approx(expected)
    assert "y" in findings.changing


def test_a_change_test_decides_alone_and_is_asked_each_question_once(registered):
    class OnlyX(ChangeTest):
        name, asked = "only-x", []

        def test(self, study, variable, parents):
            self.asked.append((variable, parents))
            return ChangeVerdict(float(variable))

    registered(OnlyX)
    findings = driftgraph.discover(stepping(*generators(1)), context="t", change_test="only-x").findings
    assert (findings.changing, findings.changes_decided_by["y"]) == (["x"], "only-x")
    assert len(OnlyX.asked) == len(set(OnlyX.asked))
    assert_views_agree(findings)


def test_any_change_point_of_a_plugin_borders_a_change(registered):
    class Fixed(ChangePoints):
        name = "fixed"

        def find(self, traces):
            return [100, 300, 301]

    registered(Fixed)
    findings = driftgraph.discover(stepping(*generators(1)), context="t", change_points="fixed", lags=0).findings
    assert findings.driving_forces["y"].change_points == [100, 300, 301]
    assert_views_agree(findings)


def test_a_steady_link_between_two_changing_mechanisms_is_steady_whichever_way_its_edges_are_read():
    right = 0
    for rng in generators(6):
        a, b, c = rng.normal(size=(3, len(TIME)))
        a += 3 * (TIME >= 300)
        frame = pd.DataFrame({"a": a, "b": a + b, "c": a + b + c + 3 * (TIME >= 550), "t": TIME})
        study, discovery = known(frame.rename(columns={"a": "z"}), ["z o-o b", "b o-o c"], "t")
        changing = with_changing(study, discovery.pattern).graph.children[study.table.context_node]
        right += set(study.table.names(changing)) == {"z", "c"}
    assert right >= 4


def test_only_a_change_beyond_doubt_is_judged_on_a_part_of_the_rows():
    time, (x, noise) = np.arange(8000), generators(1)[0].normal(size=(2, 8000))
    study, _ = known(pd.DataFrame({"x": x, "y": noise + 2 * (time > 3000), "t": time}), [], "t")
    steady, changing = (study.change_test.test(study, variable, frozenset()) for variable in (0, 1))
    assert steady.rows == 8000
    assert changing.rows < 2100
    assert changing.p_value < 1e-7


def test_memory_is_rarely_a_change():
    noises = generators(1)[0].normal(size=(60, len(TIME)))
    assert np.mean(p_values(with_memory(noises, 0.9), remembers=True) < 0.02) <= 0.1


def test_a_memory_does_not_hide_a_change_of_spread():
    noises = generators(1)[0].normal(size=(40, len(TIME))) * np.where(TIME < 400, 1, 1.4)
    assert np.mean(p_values(with_memory(noises, 0.9), remembers=True) < 0.02) >= 0.6


def test_more_gaps_in_a_series_with_a_memory_are_no_change():
    rng = generators(1)[0]
    series = with_memory(rng.normal(size=(40, len(TIME))), 0.9)
    series[(TIME > 400) & (rng.random(series.shape) < 0.6)] = np.nan
    assert np.mean(p_values(series, remembers=True) < 0.02) <= 0.2


def test_a_steady_series_of_bursts_is_rarely_a_change():
    def bursts(rng):
        return rng.normal(size=len(TIME)) + 8 * np.convolve(rng.random(len(TIME)) < 0.015, np.ones(12), "same")

    assert np.mean(p_values(map(bursts, generators(40)), remembers=True) < 0.01) <= 0.2


def test_a_steady_pair_has_no_direction():
    def pair(rng):
        a = with_memory(rng.normal(size=len(TIME)), 0.9)
        return pd.DataFrame({"a": a, "b": a + rng.normal(size=len(TIME)), "t": TIME})

    assert sum(driftgraph.causal_direction(pair(rng), "a", "b", "t").cause is None for rng in generators(6)) >= 4
