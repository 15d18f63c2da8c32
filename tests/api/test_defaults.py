"""Ordinary tables come out right with no option set, or are refused by name."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgraph
from core_samples import arrows, chain, graph, lagged, pairs, world
from draws import mostly
from driftgraph import DataError, SpecError

TRUE_CHAIN = ({"AB", "BD"}, {("A", "B"), ("B", "D")}, set(), {"B"})
NOISE = np.random.default_rng(1).normal(size=(4, 900))


def run(frame, **fields):
    """At a level at which no seed gives a finding by chance. `alpha=None` is the default's own."""
    return driftgraph.discover(frame, **{"context": "time", "alpha": 1e-4, **fields})


@mostly(0.65, against=0.35)
def test_a_chain_with_one_shift_is_mostly_recovered_whole():
    assert graph(run(chain(), alpha=None)) == TRUE_CHAIN


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from(["smooth", "sudden", "domains"]), st.sampled_from([500, 2500]))
def test_order_units_and_labels_do_not_matter(seed, change, rows):
    truth, rng = world(seed, simulate="random", variables=6, change=change, rows=rows), np.random.default_rng(seed)
    other = truth.frame.sample(frac=1, random_state=seed)[rng.permutation(truth.frame.columns)]
    for name in other.columns.drop(truth.context):
        other[name] = other[name] * 10.0 ** rng.integers(-4, 5) + rng.normal() * 100
    if change == "domains":
        labels = other[truth.context].unique()
        other[truth.context] = other[truth.context].map(dict(zip(labels, rng.permutation(len(labels)), strict=True)))
    assert graph(run(other, context=truth.context)) == graph(run(truth.frame, context=truth.context))


def test_independent_columns_rarely_get_an_edge_however_many_there_are():
    for columns in (4, 12, 40):
        tables = np.random.default_rng(columns).normal(size=(6, 300, columns))
        found = [run(pd.DataFrame(values).assign(time=np.arange(300)), alpha=None) for values in tables]
        assert sum(len(pairs(result)) + len(result.changing) for result in found) <= 4


@mostly(0.9)
def test_a_sign_that_flips_is_a_change():
    time, (a, noise) = np.arange(900), np.random.default_rng(0).normal(size=(2, 900))
    result = run(pd.DataFrame({"A": a, "B": np.where(time < 450, 2, -1) * a + noise, "time": time}))
    assert pairs(result) == {"AB"}
    assert "B" in result.changing


def test_a_change_of_spread_is_a_change():
    assert run(chain()[["A", "time"]].assign(B=lambda f: f.A + NOISE[0] * np.linspace(0.4, 1.6, 900))).changing == ["B"]


def test_both_columns_of_a_context_are_exogenous():
    site, time = np.arange(900) % 3, np.arange(900) // 3
    frame = pd.DataFrame({"A": site + NOISE[0], "B": time / 100 + NOISE[1], "time": time, "site": site})
    result = run(frame, context=["site", "time"])
    assert (pairs(result), result.changing) == (set(), ["A", "B"])


@mostly(0.85)
def test_a_year_and_a_month_are_one_date():
    frame = chain().assign(year=lambda f: 1940 + f.time // 12, month=lambda f: f.time % 12 + 1).drop(columns="time")
    result = run(frame, context=["year", "month"])
    assert graph(result) == TRUE_CHAIN
    assert result.findings.driving_forces["B"].context[:2] == ["1940-01-01", "1940-02-01"]


def test_many_domains_do_not_make_a_stable_variable_change():
    level = np.repeat(np.random.default_rng(0).normal(size=100), 9)
    frame = pd.DataFrame(
        {"A": level + NOISE[0], "B": NOISE[1], "firm": np.arange(900) // 9, "year": np.arange(900) % 9}
    )
    result = run(frame, context=["firm", "year"])
    assert (result.findings.context.kind, result.changing) == ("panel", ["A"])


def test_text_counts_numbers_and_flags_mix():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=900)
    count = rng.poisson(np.exp(0.8 * (kind == 1) + 0.5))
    size = 0.6 * count + NOISE[0]
    frame = pd.DataFrame({"A": np.array(list("xyz"))[kind], "B": count, "C": size, "D": size + NOISE[1] > 1.5})
    result = run(frame, context=None)
    assert pairs(result) == {"AB", "BC", "CD"}
    assert [v.kind for v in result.findings.variables] == ["categorical", "discrete", "continuous", "discrete"]


@mostly(0.7)
def test_missing_cells_are_deleted_test_by_test():
    frame = chain()
    frame[list("ABD")] = frame[list("ABD")].mask(np.random.default_rng(2).random((900, 3)) < 0.08)
    result = run(frame)
    assert (pairs(result), result.changing) == ({"AB", "BD"}, ["B"])
    for edge in result.findings.edges:
        assert set(edge.given) <= set(frame)  # no lag, whose cells are missing in other rows
        assert edge.rows == len(frame[[edge.source, edge.target, *edge.given]].dropna())


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("flat", 1.0, "constant"),
        ("row", np.arange(900) + 1, "identifier"),
        ("patientID", np.random.default_rng(0).choice(10**6, 900, replace=False), "identifier"),
        ("subject_id", np.arange(900) // 4, "identifier"),
        ("label", [f"case {number}" for number in range(900)], "identifier"),
        ("seen", pd.date_range("2001-01-01", periods=900), "dates"),
        ("sparse", np.where(np.arange(900) < 5, NOISE[0], np.nan), "only 5 values"),
    ],
)
def test_useless_columns_are_set_aside_by_name(name, values, reason):
    result = run(chain().assign(**{name: values}))
    assert graph(result) == graph(run(chain()))
    assert pairs(result) >= {"AB", "BD"}
    assert [name in warning and reason in warning for warning in result.warnings] == [True]


def test_a_property_of_the_domain_is_set_aside():
    frame = chain().assign(time=lambda f: f.time // 150, height=lambda f: f.time**1.5).rename(columns={"time": "site"})
    assert "'height' is determined by 'site'" in run(frame, context="site").warnings[0]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda f: f.assign(total=f.A + 2 * f.D), "'A', 'D', 'total' are tied"),
        (lambda f: f.assign(total=(f.A + f.D).where(f.time % 5 > 0)), "'total'"),
        (lambda f: f.assign(kelvin=f.B + 273.15), "'B', 'kelvin' are copies"),
        (lambda f: f.assign(B=f.B.where(f.time != 7, np.inf)), "infinite values in 'B'"),
        (lambda f: f.rename(columns={"D": "A"}), "'A'"),
        (lambda f: f.head(3), "3 usable rows"),
        (lambda f: f.assign(time=[f"day {number}" for number in f.time]), "900 domains"),
    ],
)
def test_bad_tables_are_refused_by_name(spoil, words):
    with pytest.raises(DataError, match=words):
        run(spoil(chain()))


def test_one_huge_row_is_no_exact_relation():
    frame = chain()
    frame.loc[5, ["A", "B", "D"]] = [1e9, 2e9, 3e9]
    assert pairs(run(frame)) == {"AB", "BD"}


def test_more_variables_than_rows_are_allowed_and_still_checked():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 60))).add_prefix("v")
    frame["v1"] += 3 * frame.v0
    assert "v0v1" in pairs(driftgraph.discover(frame, test="fisher-z"))
    with pytest.raises(DataError, match="'total'"):
        driftgraph.discover(frame.assign(total=frame.v5 + frame.v9), test="fisher-z")


def test_identical_discrete_columns_get_a_warning():
    result = run(chain().assign(flag=NOISE[0] > 0, word=np.where(NOISE[0] > 0, "yes", "no")))
    assert "'flag', 'word' are identical" in result.warnings[0]


def test_two_series_that_only_rise_are_no_copies():
    totals = np.random.default_rng(0).poisson(50, (2, 900)).cumsum(axis=1)
    assert not run(pd.DataFrame({"A": totals[0], "B": totals[1], "time": np.arange(900)})).warnings


def test_counts_with_an_open_end_are_categories():
    children = np.array(["0", "1", "2-3", "4+"])[np.digitize(chain().A, [-1, 0, 1])]
    assert "AB" in pairs(run(chain().assign(A=children)))
    with pytest.raises(DataError, match="not a number like the rest"):
        run(chain().assign(A=np.where(children == "4+", "1O", np.char.strip(children, "-3"))))


def test_a_context_that_only_names_the_rows_is_told_so():
    with pytest.raises(DataError, match=r"900 domains in 900 rows.*needs several rows"):
        run(chain().assign(time=[f"row {k}" for k in range(900)]))


def test_a_few_events_at_one_irregular_time_do_not_stop_the_search():
    time = np.random.default_rng(0).integers(0, 30_000, 900)
    assert pairs(run(chain(shift=0).assign(time=time))) == {"AB", "BD"}


def test_a_context_with_one_value_means_that_nothing_changes():
    result = run(chain(shift=0).assign(time="here"))
    assert (pairs(result), result.changing) == ({"AB", "BD"}, [])
    assert "one value" in result.warnings[0]


@pytest.mark.parametrize("algorithm", ["cdnod", "pc"])
def test_knowledge_is_obeyed(algorithm):
    knowledge = {"required": [["A", "D"]], "forbidden": [["A", "B"], ["B", "A"]], "tiers": [["D"], ["B"]]}
    assert arrows(run(chain(), algorithm=algorithm, knowledge=knowledge)) == {("A", "D"), ("D", "B")}


@mostly(0.85)
def test_an_excluded_pair_makes_no_collider():
    result = run(chain(shift=0), knowledge={"forbidden": [["A", "D"], ["D", "A"]]})
    assert (pairs(result), arrows(result)) == ({"AB", "BD"}, set())


def test_knowledge_reaches_lags_and_the_context():
    frame = chain().assign(E=lambda f: np.roll(f.A, 1) + NOISE[0])
    assert ("A", "E", 1) in lagged(run(frame))
    result = run(frame, knowledge={"forbidden": [["A", "E"], ["time", "B"]], "required": [["time", "E"]]})
    assert ("A", "E", 1) not in lagged(result)
    assert "E" in result.changing
    assert "B" not in result.changing


@pytest.mark.parametrize(
    ("knowledge", "words"),
    [
        ({"required": [["A", "B"], ["B", "A"]]}, "cycle"),
        ({"required": [["A", "B"]], "forbidden": [["A", "B"]]}, "both required and forbidden"),
        ({"required": [["A", "B"]], "tiers": [["B"], ["A"]]}, "earlier tier"),
        ({"tiers": [["A"], ["A"]]}, "more than one tier"),
        ({"forbidden": [["A", "b"]]}, "Did you mean 'B'"),
        ({"required": [["A", "time"]]}, "nothing can cause the context"),
    ],
)
def test_impossible_knowledge_is_refused(knowledge, words):
    with pytest.raises(SpecError, match=words):
        run(chain(), knowledge=knowledge)
