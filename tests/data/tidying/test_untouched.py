"""A table is altered only where it has one reading. Where it has two, the error says how to choose either."""

import numpy as np
import pandas as pd
import pytest

from driftgraph.data import build_table
from driftgraph.engine import load_frame
from driftgraph.errors import DataError
from driftgraph.spec import Spec, parse

N = 600


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture
def noise(rng):
    return pd.DataFrame(rng.normal(size=(N, 2)), columns=["A", "B"])


def built(frame, named=(), **fields):
    frame, spec = load_frame(parse(Spec, fields), frame)
    return build_table(frame, spec.context, spec.types, named=named)


def names(table):
    return table.names(table.variables)


@pytest.mark.parametrize(
    ("amounts", "codes"),
    [
        (lambda x: 10 + x, [-200]),
        (lambda x: 900 * np.abs(x), [-200]),
        (lambda x: x, [-999.9]),
        (lambda x: x * [1, 2000], [9999]),
        (lambda x: x, [-999, 9999]),
        (lambda x: np.clip(3 + x, 1, 5).round(), [98, 99]),
        (lambda x: np.clip(3 + x, 1, 5).round(), [-9]),
        (lambda x: np.clip(45 + 15 * x, 18, 90).round(), [999]),
        (lambda x: 25 * np.clip(x.round(), 0, 2), [-999]),
    ],
)
def test_a_possible_code_for_missing_is_asked_about(noise, amounts, codes):
    holes, coded = amounts(noise).copy(), amounts(noise).copy()
    for first, code in enumerate(codes):
        holes.iloc[first::20], coded.iloc[first::20] = np.nan, code
    with pytest.raises(DataError, match=r"'A'.*`types`") as error:
        built(coded)
    assert f"read.missing = {codes}" in str(error.value)
    assert built(coded, read={"missing": codes}).fingerprint == built(holes).fingerprint
    assert not built(coded, types=dict.fromkeys("AB", "continuous")).incomplete.any()


DATA = {
    "price points": lambda x: np.select([x > 1, x > 0, x > -1], [99.99, 29.99, 19.99], 9.99),
    "many prices": lambda x: np.where(x > 1, 999.99, np.round(40 + 9 * x) + 0.99),
    "plans": lambda x: np.select([x > 1, x > 0, x > -1], [999, 50, 20], 0),
    "timeouts": lambda x: np.where(x > 1, 30_000, 100 + x),
    "a pinned gauge": lambda x: np.where(x > 1, 100, 25 + x),
    "a gauge's floor": lambda x: np.where(x > 1, -120, x - 60),
    "a cap on a long tail": lambda x: np.where(x > 2, 99_999, np.round(5000 * np.exp(x))),
    "zeros": lambda x: np.where(x > 0, 0, 500 + x),
    "clipped": lambda x: np.clip(50 * x, -99, 99),
    "two values": lambda x: np.where(x > 1, 999, 0),
    "steps": lambda x: 10 * np.clip(x.round(), -1, 3),
    "a grid": lambda x: x.argsort() + 1,
    "a sorted grid": lambda x: 5 * np.arange(len(x)),
}


@pytest.mark.parametrize("column", DATA.values(), ids=DATA)
def test_all_else_is_data(rng, column):
    frame = pd.DataFrame({name: column(rng.normal(size=N)) for name in "AB"})
    frame["B"] = rng.permutation(frame["B"])
    table = built(frame)
    assert np.array_equal(table.values.T, frame.iloc[table.given_order])
    assert not table.warnings


@pytest.mark.parametrize(
    ("name", "step", "kept"),
    [("id", 7, False), ("patientID", 1, False), ("No", 1, False), ("Unnamed: 0", 1, False), ("price_index", 7, True)],
)
def test_numbers_are_an_identifier_by_their_name(noise, name, step, kept):
    frame = noise.assign(**{name: step * np.arange(N)})
    assert (name in names(built(frame))) == kept
    assert name in names(built(frame, types={name: "continuous"}))


@pytest.mark.parametrize("context", [(), ("site",)])
@pytest.mark.parametrize(
    ("typed", "read", "labels"),
    [
        (["Lyon", "lyon", "Lyon", "LYON", "Lyon.", "\uff2cyon", "Nice"], {"join_labels": "site"}, ("Lyon", "Nice")),
        (["yes", "Yes", "yes", "no", "No", "no"], {"join_labels": "site"}, ("no", "yes")),
        (["NULL", "HET", "WT"], {"missing": "NULL"}, ("HET", "WT")),
    ],
)
def test_labels_with_two_readings_are_asked_about(noise, context, typed, read, labels):
    def found(frame, **fields):
        table = built(frame, context=context, **fields)
        return table.context.domains if context else table.nodes[-1].labels

    frame, kind = noise.assign(site=np.resize(typed, N)), "domain" if context else "categorical"
    with pytest.raises(DataError, match=f'read.{next(iter(read))}.*"{kind}" in `types`'):
        found(frame)
    assert found(frame, read=read) == labels
    assert found(frame, types={"site": kind}) == found(frame.astype({"site": "category"})) == tuple(sorted(set(typed)))


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        (["Orl\u00e9ans", "Orle\u0301ans", "Le Mans", "Le\u00a0Mans", "Le  Mans"], ("Le Mans", "Orl\u00e9ans")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
    ],
)
def test_labels_with_one_reading_are_not(noise, typed, labels):
    assert built(noise.assign(site=np.resize(typed, N))).nodes[-1].labels == labels


def test_free_text_is_set_aside_without_a_question(noise):
    assert names(built(noise.assign(note=["NULL", "late", "Late", *(f"note {k}" for k in range(N - 3))]))) == ["A", "B"]


def test_dummies_that_fill_each_row_are_the_column_that_they_came_from(rng, noise):
    frame = noise.assign(job=rng.choice(["a_x", "a_y", "a_z", "d"], N), sex=rng.choice(["f", "m"], N))
    assert built(pd.get_dummies(frame)).fingerprint == built(frame).fingerprint
    assert len(built(pd.get_dummies(frame), named={"sex_f"}).variables) == 5


def test_dummies_without_their_first_level_are_asked_about(rng, noise):
    frame = pd.get_dummies(noise.assign(kind=rng.choice(list("abcd"), N)), drop_first=True)
    with pytest.raises(DataError, match=r"'kind_b', 'kind_c', 'kind_d'.*declare 'kind'.*type of one"):
        built(frame)
    assert built(frame, types={"kind": "categorical"}).nodes[-1].labels == ("(other)", "b", "c", "d")
    assert len(built(frame, types={"kind_b": "discrete"}).variables) == 5
    with pytest.raises(DataError, match="not flags"):
        built(frame.assign(kind_b=noise.A > 0), types={"kind": "categorical"})


@pytest.mark.parametrize(
    ("flags", "levels"),
    [
        (["is_vaccinated", "is_infected"], 3),
        (["is_day", "is_night"], 2),
        (["flag_vaccinated", "flag_infected"], 3),
        (["alarm_1", "alarm_2", "alarm_3", "alarm_4"], 100),
        (["idle", "busy", "down"], 3),
    ],
)
def test_other_flags_that_never_meet_stay_apart(flags, levels):
    frame = pd.DataFrame({name: np.arange(N) % levels == k for k, name in enumerate(flags)})
    assert names(built(frame)) == sorted(flags)


@pytest.mark.parametrize("rescaled", [np.exp, lambda values: values**4])
def test_a_column_beside_its_own_logarithm_or_power_is_asked_about(noise, rescaled):
    frame = noise.assign(A=noise.A + 8, E=lambda own: rescaled(own.A).round(6))
    with pytest.raises(DataError, match=r"'A' and 'E'.*`ignore`.*`types`"):
        built(frame)
    assert names(built(frame, ignore="A")) == ["B", "E"]
    assert names(built(frame, types=dict.fromkeys("AE", "continuous"))) == ["A", "B", "E"]
    assert names(built(frame, named={"A", "E"})) == ["A", "B", "E"]


def test_two_opposite_signals_among_others_stay_apart(noise):
    assert "oil_pump_on" in names(built(noise.assign(oil_pump_on=noise.A > 0, oil_pump_off=noise.A <= 0, oil_ok=1)))
