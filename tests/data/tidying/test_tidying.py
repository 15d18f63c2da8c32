import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import driftgraph
from driftgraph.data import build_table
from driftgraph.data.reading import ReadOptions, read_frame
from driftgraph.errors import DataError

N = 600


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def built(frame, *context, types=None, **keywords):
    return build_table(read_frame(frame), context, types, **keywords)


def noise(rng, names="AB", rows=N):
    return pd.DataFrame({name: rng.normal(size=rows) for name in names})


def series(rng, memory=0.9, rows=N):
    return noise(rng, "ABC", rows).apply(lambda column: lfilter([1], [1, -memory], column))


def said(table):
    return " ".join(table.warnings)


HOURS = pd.date_range("2019-12-20", periods=N, freq="h")
MINUTES = pd.date_range("2019-12-31 20:00", periods=N, freq="10min")
DAYS = pd.date_range("2019-06-01", periods=N)
MONTHS = pd.date_range("1980-01-01", periods=N, freq="MS")
QUARTERS = pd.date_range("1850-01-01", periods=N, freq="QS")
WEEKS = pd.date_range("2009-01-05", periods=N, freq="7D")
SPLIT = {
    "clock": (HOURS, {"Date": HOURS.strftime("%Y-%m-%d"), "Time": HOURS.strftime("%H:%M:%S")}),
    "dotted clock": (HOURS, {"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M.%S")}),
    "short clock": (HOURS, {"Datum": HOURS.date, "Uhrzeit": [f"{hour}:00" for hour in HOURS.hour]}),
    "half days": (MINUTES, {"date": MINUTES.date, "time": MINUTES.strftime("%I:%M %p")}),
    "time objects": (MINUTES, {"date": MINUTES.date, "time": MINUTES.time}),
    "hhmm": (MINUTES, {"date": MINUTES.date, "time": 100 * MINUTES.hour + MINUTES.minute}),
    "hours to 24": (HOURS + pd.Timedelta(hours=1), {"date": HOURS.date, "Hour": HOURS.hour + 1}),
    "year to hour": (HOURS, {"YEAR": HOURS.year, "MO": HOURS.month, "DY": HOURS.day, "HR": HOURS.hour}),
    "year to minute": (MINUTES, {part: getattr(MINUTES, part) for part in ("minute", "hour", "day", "month", "year")}),
    "day of year": (DAYS, {"year": DAYS.year, "day_of_year": DAYS.day_of_year}),
    "month name": (MONTHS, {"year": MONTHS.year, "month": MONTHS.month_name()}),
    "short month name": (MONTHS, {"Year": MONTHS.year, "Period": MONTHS.month_name().str[:3].str.upper()}),
    "quarter": (QUARTERS, {"year": QUARTERS.year, "quarter": QUARTERS.quarter}),
    "quarter name": (QUARTERS, {"year": QUARTERS.year, "q": [f"Q{quarter}" for quarter in QUARTERS.quarter]}),
    "week": (WEEKS, {part: WEEKS.isocalendar()[part].to_numpy(dtype=int) for part in ("year", "week")}),
}


@pytest.mark.parametrize(("times", "parts"), SPLIT.values(), ids=SPLIT)
def test_a_split_time_is_one_time(rng, times, parts):
    context = built(noise(rng).assign(**parts), *parts).context
    assert context.kind == "time"
    assert np.array_equal(context.stamps, times)


def test_a_unit_beside_a_split_time_stays_a_domain(rng):
    one = noise(rng).assign(date=HOURS.date, hour=HOURS.hour)
    both = pd.concat([one.assign(station=3), one.assign(station=7, A=one.A + 1)])
    context = built(both, "station", "date", "hour").context
    assert (context.domains, len(context.stamps)) == ((3, 7), N)


def test_parts_that_form_no_date_are_named(rng):
    with pytest.raises(DataError, match="year 2021, month 2, day 29"):
        built(noise(rng).assign(year=2021, month=2, day=np.arange(N) % 30 + 1), "year", "month", "day")


def test_a_float32_time_keeps_its_digits(rng):
    context = built(noise(rng).assign(time=np.arange(N, dtype="float32") / 10), "time").context
    assert context.stamps[:3].tolist() == [0, 0.1, 0.2]


@pytest.mark.parametrize("again", [slice(-120, None), slice(None), slice(5, 6)])
def test_rows_exported_twice_count_once(rng, again):
    frame = series(rng).assign(day=DAYS)
    table = built(pd.concat([frame, frame[again]]), "day")
    assert table.fingerprint == built(frame, "day").fingerprint
    assert str(DAYS[again][0].date()) in said(table)


def test_coarse_rows_that_repeat_are_never_dropped_on_a_guess(rng):
    frame = series(rng).round().assign(day=DAYS)
    assert built(pd.concat([frame, frame[5:8]]), "day").rows == N + 3
    twice = pd.concat([frame, frame[-120:]])
    with pytest.raises(DataError, match=r"120 rows repeat.*read.drop_copies.*lags = 0"):
        built(twice, "day")
    assert built(twice, "day", independent=True).rows == N + 120
    assert build_table(read_frame(twice, ReadOptions(drop_copies=True)), ["day"]).rows == N


def test_a_revised_stretch_is_refused_by_its_stamps(rng):
    frame = series(rng).assign(day=DAYS)
    frame = pd.concat([frame, frame[-120:].assign(A=0.5)])
    with pytest.raises(DataError, match="120 times from 2020-09-23 to 2021-01-20"):
        built(frame, "day")
    assert built(frame, "day", independent=True).rows == N + 120


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("stamps", [np.arange(N) // 2, np.arange(N) // 50, np.arange(N) * 3 // 4])
def test_replicates_are_all_kept(rng, stamps, coarse):
    frame = noise(rng) > 2 if coarse else noise(rng)
    table = built(frame.assign(time=stamps), "time")
    assert table.rows == N
    assert "no lags" in said(table)


def test_a_column_that_tells_replicates_apart_is_named(rng):
    frame = noise(rng).assign(time=np.arange(N) // 3, shop=["x", "y", "z"] * (N // 3))
    assert "'shop' tells them apart" in said(built(frame, "time"))


@pytest.mark.parametrize("name", ["{}", "X{}", "{0} [YR{0}]", "{}-01-31"])
def test_years_across_the_columns_are_refused(rng, name):
    frame = noise(rng, [name.format(year) for year in range(1990, 2000)])
    with pytest.raises(DataError, match=r"Times run across the columns.*Transpose"):
        built(frame)
    with pytest.raises(DataError, match="Times run across the columns"):
        built(frame, "year")
    assert len(built(frame, types={name.format(1990): "continuous"}).variables) == 10


@pytest.mark.parametrize("size", [4, 30])
def test_a_covariance_matrix_is_called_one(rng, size):
    with pytest.raises(DataError, match="covariance"):
        built(noise(rng, [f"V{k}" for k in range(size)]).cov().reset_index())


def test_the_order_of_the_rows_is_remembered_and_is_no_time(rng):
    frame = series(rng, 0.97)
    table = built(frame)
    assert (table.context, table.warnings) == (None, ())
    assert table.fingerprint == built(frame[::-1]).fingerprint
    for part in (table, table.thinned(100), table.take(np.arange(5, 50))):
        assert np.array_equal(part.values[0], frame.A[part.given_order])
    assert built(frame, independent=True).given_order is None


def test_the_given_order_counts_the_rows_that_were_left_out(rng):
    frame = noise(rng).assign(site=rng.choice(["x", "y", None], N))
    table = built(frame, "site")
    assert np.array_equal(table.values[0], frame.A[table.given_order])


def test_required_arrows_say_which_column_an_identity_defines(rng):
    frame = noise(rng, ["cost", "rain", "revenue", "tax"]).eval("profit = revenue - cost\nnet = profit - tax")
    first = [("revenue", "profit"), ("cost", "profit"), ("rain", "profit")]
    table = built(frame, required=[*first, ("profit", "net"), ("tax", "net"), ("rain", "cost")])
    defined = {table.nodes[v].name: table.names(parts) for v, parts in table.defined.items()}
    assert defined == {"profit": ["cost", "revenue"], "net": ["profit", "tax"]}
    with pytest.raises(DataError, match=r"'net'.*exact sum.*`ignore`.*knowledge.required"):
        built(frame, required=[*first, ("tax", "net")])


@pytest.mark.parametrize("units", [1, 3])
def test_no_lag_reaches_across_a_restart_of_counters(rng, units):
    rows = N // units
    frame = pd.DataFrame(rng.poisson(20, (N, 2)), columns=["A", "B"])
    frame = frame.groupby(np.isin(np.arange(N), [70, 150, 200, 400, 530]).cumsum()).cumsum().astype(float)
    frame = frame.assign(unit=np.arange(N) // rows, t=np.arange(N) % rows)
    frame.loc[69, ["A", "B"]] = np.nan
    table = built(frame, "unit", "t")
    assert np.flatnonzero(table.context.previous(1) < 0).tolist() == [0, 70, 150, 200, 400, 530]
    assert np.array_equal(table.values[0], frame.A, equal_nan=True)
    assert not built(frame.assign(B=rng.normal(size=N)), "unit", "t").context.restarts


def test_counters_that_restart_together_get_no_edge_by_it(rng):
    steps = pd.DataFrame(rng.poisson(20, (N, 3)), columns=["A", "B", "C"])
    frame = steps.groupby(np.digitize(range(N), [130, 310, 420])).cumsum().assign(t=range(N))
    assert driftgraph.discover(frame, context="t", alpha=1e-4).edges.query("source != target").empty
    assert not built(steps.groupby(np.arange(N) // 24).cumsum().assign(t=range(N)), "t").context.restarts


def test_a_product_needs_no_knowledge(rng):
    assert len(built(np.exp(noise(rng)).eval("C = A * B")).variables) == 3


def test_the_limits_on_domains(rng):
    frame = noise(rng, rows=6000).assign(unit=np.arange(6000) // 2, wave=np.arange(6000) % 2)
    assert len(built(frame, "unit", "wave").context.domains) == 3000
    with pytest.raises(DataError, match="3,000 domains"):
        built(frame, "unit")
