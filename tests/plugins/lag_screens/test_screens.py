import numpy as np
import pytest

import driftgraph
from driftgraph.plugin import LagScreen, Nominees, Progress, registry
from series_samples import as_panel, edges, false_share, generators, noises, over_time, prepared, remembering

QUICK = {"context": "t", "orientation": [], "forces": {"components": 0}, "workers": 1}


def nominated(frame, **fields):
    table = prepared(frame, **fields)
    return {
        f"{table.nodes[node].name}{table.nodes[variable].name}{table.nodes[node].lag}"
        for variable, nodes in table.structure.past.items()
        for node in nodes
        if table.variable_of(node) != variable
    }


HIDDEN = {
    "a product": (lambda a, b, e: np.roll(a, 1) * np.roll(b, 3) + 0.7 * e, {"AC1", "BC3"}),
    "the spread": (lambda a, b, e: np.exp(0.6 * np.roll(a, 2)) * e, {"AC2"}),
}


@pytest.mark.parametrize("kind", HIDDEN)
def test_causes_that_leave_the_mean_alone_are_found(kind):
    effect, true = HIDDEN[kind]
    frames = [over_time([a, b, effect(a, b, e)]) for a, b, e in noises(4, 3, 1000)]
    assert sum(edges(frame) >= true for frame in frames) >= 3
    blind = {"name": "innovations", "spread": False}
    assert sum(nominated(frame, lag_screen=blind) >= true for frame in frames) <= 1


def test_a_shared_volatility_is_no_cause_of_the_spread():
    frames = (over_time(np.exp(0.15 * remembering(e[0], 0.97)) * e[1:]) for e in noises(5, 5, 2000))
    assert sum(len(nominated(frame, lags=12)) for frame in frames) <= 4  # of 60 ordered pairs


def short_panel(rng, lagged=0.0, at_once=0.0):
    values = rng.normal(size=(2, 300, 26))
    for wave in range(1, 26):
        values[:, :, wave] += 0.5 * values[:, :, wave - 1]
        values[1, :, wave] += lagged * values[0, :, wave - 1]
    values[1] += at_once * values[0]
    return as_panel(values[:, :, 20:] + 3 * rng.normal(size=(2, 300, 1)))


def test_a_lag_is_found_in_six_waves_of_units_that_differ_much():
    assert sum("AB1" in nominated(short_panel(rng, lagged=0.5)) for rng in generators(8)) >= 6


def test_a_link_within_a_wave_does_not_pass_for_a_lag():
    assert sum(bool(nominated(short_panel(rng, at_once=0.8))) for rng in generators(8)) <= 3


def test_a_walk_in_a_short_panel_is_given_its_last_value():
    table = prepared(as_panel(noises(1, 2, 40, 12)[0].cumsum(axis=2) + 5 * np.arange(40)[:, None]))
    assert {"A[t-1]", "B[t-1]"} <= set(table.names(table.nodes_with("lag")))


def test_all_lags_are_nominated_on_request_or_where_they_are_few():
    frame, each = over_time(noises(1, 2, 400)[0]), {"AB1", "AB2", "BA1", "BA2"}
    assert nominated(frame, lags=2) == nominated(frame, lags=2, lag_screen="all") == each
    assert nominated(frame, lag_screen="all") == each | {"AB3", "BA3"}
    assert len(nominated(frame, lags=2, lag_screen={"name": "innovations", "few": 0})) < 3
    with pytest.raises(driftgraph.DataError, match="60 candidates"):
        prepared(frame[:50], lags=30, lag_screen="all")


def test_lags_that_no_screen_has_checked_face_the_shifts():
    frames = [over_time(1.0 * (noise > 2.3)) for noise in noises(3, 6, 800)]
    fields = {"lag_screen": "all", "test": "fisher-z", "alpha": 0.01}
    assert false_share(frames, **fields) < 0.1 < false_share(frames, shift_test=False, **fields)


def test_a_result_says_what_was_nominated_and_what_was_never_tested():
    a, b, c = noises(1, 3, 600)[0]
    frame = over_time([a, b + np.roll(a, 2), c])
    result = driftgraph.discover(frame, lags=5, **QUICK)
    screening = result.findings.lag_screen
    assert (screening.name, screening.longest) == ("innovations", 5)
    assert ("A", 2) in screening.nominated["B"]
    assert "As a cause of B, A was tested at lag" in result.explain("A", "B")
    assert "looked back 5 steps" in result.explain("A", "B")
    assert any("so none was tested" in result.explain("C", other) for other in "AB")
    assert "was tested" not in driftgraph.discover(frame, lags=1, **QUICK).explain("A", "C")
    assert driftgraph.discover(frame, lags=0, **QUICK).findings.lag_screen is None


@pytest.mark.parametrize("answer", [{0: [(0, 1)]}, Nominees({0: [(0, 0)]}), Nominees({0: [(7, 1)]})])
def test_a_screens_faulty_answer_is_refused_in_its_name(answer):
    driftgraph.register(type("Faulty", (LagScreen,), {"name": "faulty", "nominate": lambda *_: answer}))
    try:
        with pytest.raises(driftgraph.PluginError, match="lag screen 'faulty'"):
            prepared(over_time(noises(1, 2, 100)[0]), lag_screen="faulty")
    finally:
        registry().remove("lag_screen", "faulty")


def test_each_step_of_preparation_reports_a_total():
    totals = {}

    class Recorder(Progress):
        def start(self, task, total=None):
            totals[task] = total

    driftgraph.discover(over_time(noises(1, 8, 200)[0]), progress=Recorder(), test="fisher-z", **QUICK)
    tasks = "Seeking seasons", "Seeking breaks", "Seeking hidden factors", "Screening lags, round 1"
    assert all(totals[task] for task in tasks)
