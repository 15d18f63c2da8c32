import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from draws import mostly
from driftgraph.errors import DriftgraphError
from driftgraph.stages import with_changes, with_effects
from driftgraph.stages.root_causes.rows import learning_split
from driftgraph.stages.root_causes.stage import with_root_causes
from driftgraph.stages.root_causes.usual import Usual, UsualGraph
from shift_samples import answers_of, known, with_memory

START, CHAIN = 500, ["a --> b", "b --> c"]


def chain(shifts=(0, 0, 0, 0), rows=20, edges=CHAIN, link=lambda x: x, alter=lambda noise: noise, seed=0, **fields):
    """a -> b -> c, and d by itself."""
    noise = alter(np.random.default_rng(seed).normal(size=(4, START + rows)))
    noise[:, START:] += np.array(shifts)[:, None]
    a, b, c, d = noise
    b = b + link(a)
    frame = pd.DataFrame({"a": a, "b": b, "c": c + link(b), "d": d, "t": np.arange(START + rows)})
    return answers_of(frame, edges, "t", incident=START, **fields)


def blamed(found):
    return [cause.variable for cause in found["root_causes"] if cause.changed]


@pytest.mark.parametrize("rows", [1, 5, 200])
@mostly(0.9)
def test_the_broken_mechanism_comes_first_and_a_louder_bystander_gets_no_share(rows):
    found = chain((8, 0, 0, 30), rows, outcome="c")
    first, second, *_ = found["root_causes"]
    assert blamed(found) == ["a", "d"]
    assert (first.share, second.share) == (pytest.approx(1, abs=0.05), 0)
    assert found["incident"].low < 8 < found["incident"].high
    assert (found["incident"].start, found["incident"].rows) == (START, rows)


def test_without_an_outcome_there_are_no_shares():
    causes = chain((4, 0, 0, 30))["root_causes"]
    assert [cause.variable for cause in causes[:2]] == ["d", "a"]
    assert {cause.share for cause in causes} == {None}


@pytest.mark.parametrize("edges", [["a o-o b", "b o-o c"], ["b --> a", "b --> c"], ["b --> c"], [*CHAIN, "d --> c"]])
def test_the_ranking_does_not_hang_on_open_reversed_missing_or_false_edges(edges):
    samples = [chain((4, 0, 0, 30), 50, edges, seed=seed, outcome="c") for seed in range(8)]
    assert [blamed(found) for found in samples].count(["a", "d"]) >= 6
    assert np.median([found["root_causes"][0].share for found in samples]) == pytest.approx(1, abs=0.05)


def test_two_faults_on_one_path_are_told_apart_where_the_noise_speaks_against_the_arrow():
    samples = (chain((7, 7, 0, 0), 50, ["b --> a", "b --> c"], alter=np.square, seed=seed) for seed in range(8))
    assert [sorted(blamed(found)) for found in samples].count(["a", "b"]) >= 6


@mostly(0.9)
def test_the_users_knowledge_is_never_turned_round():
    assert sorted(blamed(chain((4, 0, 0, 0), 50, ["b --> a", "b --> c"], knowledge={"required": [["b", "a"]]}))) == [
        "a",
        "b",
    ]


@pytest.mark.parametrize("link", [np.tanh, lambda x: 0.4 * x * x, lambda x: x + np.sin(2 * x)])
def test_a_curve_that_is_carried_beyond_its_range_is_not_blamed(link):
    assert [blamed(chain((5, 0, 0, 0), 200, link=link, seed=seed)) for seed in range(20)].count(["a"]) >= 18


def walks(noise):
    return noise.cumsum(axis=1)


OWN_PASTS = [f"{name}[t-1] --> {name}" for name in "abcd"]


@pytest.mark.parametrize("rows", [5, 100])
@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"alter": lambda noise: np.sinh(1.2 * noise)},
        {"alter": lambda noise: with_memory(noise, 0.8)},
        {"alter": lambda noise: noise + np.arange(noise.shape[1]) / 100, "changing": "abcd"},
        {"alter": walks, "edges": CHAIN + OWN_PASTS},
    ],
)
def test_calm_rows_are_not_blamed(fields, rows):
    assert sum(bool(blamed(chain(rows=rows, seed=seed, **fields))) for seed in range(16)) <= 4


def usual_of(values):
    study, _ = known(pd.DataFrame({"a": values, "t": range(len(values))}), [], "t")
    return study.table, np.ones(len(values), dtype=bool)


def test_ratings_that_dip_below_their_ceiling_are_not_taken_for_old_episodes():
    series = np.random.default_rng(0).normal(5.8, 1, size=(60, 600)).round().clip(max=5)
    assert sum(learning_split(usual_of(values)[0], 560, None).unusual.any() for values in series) <= 6


def test_white_noise_is_granted_no_wandering_level():
    noise = np.random.default_rng(0).normal(size=(200, 300))
    usuals = (Usual(*usual_of(values), UsualGraph({}, {}, frozenset(), {})) for values in noise)
    assert sum(usual.gauges("a", frozenset())[0].level.wander > 0 for usual in usuals) <= 7


def test_a_counter_that_leaves_zero_explains_what_moves_with_it_though_the_graph_has_no_edge():
    rng = np.random.default_rng(0)
    drops = rng.poisson(20, START + 60) * (np.arange(START + 60) >= START)
    frame = pd.DataFrame({"drops": drops, "wait": 2 * drops + rng.normal(size=len(drops)), "t": range(len(drops))})
    first = answers_of(frame, [], "t", incident=START, outcome="wait")["root_causes"][0]
    assert (first.variable, first.share) == ("drops", pytest.approx(1, abs=0.1))


def test_a_step_in_a_random_walk_shows_at_its_first_time():
    samples = (chain((0, 12, 0, 0), 100, CHAIN + OWN_PASTS, alter=walks, seed=seed) for seed in range(8))
    firsts = [found["root_causes"][0] for found in samples]
    assert [(first.variable, first.changed, first.at) for first in firsts].count(("b", True, START)) >= 5


@mostly(0.9)
def test_a_wider_spread_moves_the_mean_of_what_follows_a_curve():
    def louder(noise):
        noise[0, START:] *= 3 * noise[0, :START].std() / noise[0, START:].std()
        return noise

    first = chain(rows=300, link=np.abs, alter=louder, outcome="c")["root_causes"][0]
    assert (first.variable, first.aspect) == ("a", "spread")
    assert (first.size, first.share) == (pytest.approx(3, abs=0.5), pytest.approx(1, abs=0.1))


@mostly(0.75)
def test_a_shift_travels_over_lags():
    a, b = np.random.default_rng(0).normal(size=(2, 700)) + np.array([[3], [2]]) * (np.arange(700) >= START)
    frame = pd.DataFrame({"a": a, "b": with_memory(b + 2 * np.roll(a, 1), 0.5), "t": np.arange(700)})
    found = answers_of(frame, ["a[t-1] --> b", "b[t-1] --> b"], "t", incident=START, outcome="b")
    assert [cause.contribution for cause in found["root_causes"]] == pytest.approx([12, 4], abs=0.8)


@mostly(0.9)
def test_a_product_is_divided_by_shapleys_rule():
    price, units, noise = np.random.default_rng(0).normal(size=(3, 2000))
    price, units = price + 10 + 2 * (late := np.arange(2000) >= 1500), units + 5 + late / 2
    frame = pd.DataFrame({"price": price, "units": units, "y": price * units + noise, "t": np.arange(2000)})
    causes = answers_of(frame, ["price --> y", "units --> y"], "t", incident=1500, outcome="y")["root_causes"]
    before, after = (np.array([price[rows].mean(), units[rows].mean()]) for rows in (~late, late))
    parts = (after - before) * (before + after)[::-1] / 2
    for cause, name, part in zip(causes, ["price", "units"], parts, strict=False):
        assert (cause.variable, cause.contribution) == (name, pytest.approx(part, abs=0.5))
        assert cause.low < part / parts.sum() < cause.high < cause.low + 0.3


@mostly(0.9)
def test_near_copies_that_may_as_well_be_the_cause_come_next_before_a_small_sure_change():
    def copies(noise):
        return noise * np.array([[1], [0.01], [0.01], [1]])

    causes = chain((30, 0, 0, 3), 5, ["a o-o b", "b o-o c"], alter=copies)["root_causes"]
    assert [cause.changed for cause in causes] == [True, False, False, True]
    assert (causes[0].unless, causes[3].variable) == (sorted(cause.variable for cause in causes[1:3]), "d")


def test_a_variable_that_stays_put_ranks_below_one_that_leaps():
    (a, b, d), late = np.random.default_rng(0).normal(size=(3, START + 20)), np.arange(START + 20) >= START
    frame = pd.DataFrame({"a": a, "b": a * ~late + b / 100, "d": d + 8 * late, "t": range(START + 20)})
    found = answers_of(frame, ["a --> b"], "t", incident=START, knowledge={"required": [["a", "b"]]})
    assert blamed(found)[:2] == ["d", "b"]


def test_too_many_causes_for_every_order_are_divided_by_sampling():
    shifts, names = np.linspace(3, 8, 10), list("abcdefghij")
    *causes, noise = np.random.default_rng(0).normal(size=(11, START + 100))
    causes = np.array(causes) + shifts[:, None] * (np.arange(START + 100) >= START)
    frame = pd.DataFrame(causes.T, columns=names).assign(y=causes.sum(axis=0) + noise, t=range(START + 100))
    found = answers_of(frame, [f"{x} --> y" for x in names], "t", incident=START, outcome="y")["root_causes"]
    parts = {cause.variable: cause.contribution for cause in found}
    assert [parts[name] for name in names] == pytest.approx(shifts, abs=0.7)


def test_an_outcome_that_was_constant_has_finite_shares():
    a, b, c = np.random.default_rng(0).normal(size=(3, 60))
    late = np.arange(60) >= 48
    frame = pd.DataFrame({"a": a, "b": np.where(np.arange(60) < 42, b, np.nan), "c": (c + 3) * late, "t": range(60)})
    found = answers_of(frame, ["a --> c", "b --> c", "c[t-1] --> c"], "t", incident=48, outcome="c")["root_causes"][0]
    assert (found.variable, found.share) == ("c", pytest.approx(1, abs=0.3))


def test_a_domain_is_judged_against_the_ways_in_which_the_others_differ():
    rng, site = np.random.default_rng(0), np.arange(2400) // 200
    a, b, d = rng.normal(size=(3, 2400))
    a, d = a + 3 * (site == 4) + 3 * (site == 9), d + np.sin(site * 2.5)
    frame = pd.DataFrame({"a": a, "b": a + b, "d": d, "site": [f"s{k}" for k in site]})
    found = answers_of(frame, ["a o-o b"], "site", "ad", incident="s4", outcome="b")
    assert (blamed(found), found["incident"].domain) == (["a"], "s4")


COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "huge": lambda rng, n: 1e12 + 1e9 * rng.normal(size=n),
    "tiny": lambda rng, n: 1e-12 * rng.normal(size=n),
    "rare": lambda rng, n: 1.0 * (np.arange(n) % 47 == 3),
    "late": lambda rng, n: rng.normal(size=n) * (np.arange(n) >= 0.8 * n),
    "stuck": lambda rng, n: rng.normal(size=n) * (np.arange(n) < 0.5 * n),
    "counts": lambda rng, n: rng.poisson(0.7, n),
    "gaps": lambda rng, n: np.where(rng.random(n) < 0.4, np.nan, rng.normal(size=n)),
    "ends": lambda rng, n: np.where(np.arange(n) < 0.7 * n, rng.normal(size=n), np.nan),
    "wild": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "labels": lambda rng, n: rng.choice(list("pqr"), n),
    "yes": lambda rng, n: rng.choice(["yes", "no"], n),
}


@given(
    st.lists(st.sampled_from(sorted(COLUMNS)), min_size=3, max_size=3),
    st.sampled_from([1, 2, 5, 30]),
    st.booleans(),
    st.sampled_from([60, 300]),
    st.sampled_from(["-->", "o-o", "<->"]),
)
@example(["labels", "normal", "normal"], 30, True, 60, "-->")  # no usual row has a past
def test_any_columns_give_finite_numbers_or_a_clear_error(kinds, units, has_time, rows, marks):
    rng, (unit, time) = np.random.default_rng(0), np.divmod(np.arange(rows), rows // units)
    frame = pd.DataFrame({name: COLUMNS[kind](rng, rows) for name, kind in zip("abc", kinds, strict=True)})
    context = {"unit": [f"u{k}" for k in unit]} if units > 1 else {}
    context |= {"t": time} if has_time or units == 1 else {}
    edges = [f"a {marks} b", "b --> c", "a --> c"] + ["c[t-1] --> c"] * (
        "t" in context and kinds[2] not in "labels yes"
    )
    asked = {"incident": int(time.max() * 0.8) + 1 if "t" in context else "u1", "outcome": "c", "effects": ["a", "c"]}
    try:
        study, found = known(frame.assign(**context), edges, list(context), "abc", **asked)
        for stage in (with_changes, with_effects, with_root_causes):
            found = stage(study, found)
    except DriftgraphError:
        return
    assert len(found.findings["root_causes"]) == 3
    assert not {"nan", "inf"} & set(re.findall("[a-z]+", repr([found.findings, found.edge_findings])))


def test_several_causes_that_move_together_are_not_blamed_on_their_common_effect():
    *causes, noise = np.random.default_rng(0).normal(size=(5, START + 30))
    causes = np.array(causes) + 3 * (np.arange(START + 30) >= START)
    frame = pd.DataFrame(causes.T, columns=list("abcd")).assign(y=causes.sum(axis=0) + noise, t=range(START + 30))
    assert sorted(blamed(answers_of(frame, [f"{x} --> y" for x in "abcd"], "t", incident=START))) == list("abcd")
