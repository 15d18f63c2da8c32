"""Times keep their zone, and two-digit years their order."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftgraph
from draws import mostly
from driftgraph.data import build_table
from driftgraph.data.reading import ReadOptions, read_frame
from driftgraph.engine import load_frame
from driftgraph.errors import DataError, SpecError
from driftgraph.spec import Spec, parse
from driftgraph.stages.root_causes.rows import split_rows

ZONE = "Europe/Rome"
SPRING, AUTUMN = "2024-03-10", "2024-10-06"  # three weeks before the clocks change
FORMS = {
    "zoned": lambda when: when,
    "ISO": lambda when: [time.isoformat() for time in when],
    "typed": lambda when: when.strftime("%d %b %Y %H:%M:%S %z"),
    "objects": lambda when: pd.Series([pd.Timestamp(time.isoformat()) for time in when], dtype=object),
}


def table_of(when, *context, read=None, **columns):
    columns = {"x": np.random.default_rng(0).normal(size=len(when)), "time": when, **columns}
    frame, spec = load_frame(parse(Spec, {"context": [*context, "time"], "read": read or {}}), columns)
    return build_table(frame, spec.context)


def hours(start, freq="h", periods=1008):
    return pd.date_range(start, periods=periods, freq=freq, tz=ZONE)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("start", [SPRING, AUTUMN])
def test_seasons_follow_the_local_clock_and_lags_the_time_that_passed(form, start):
    when = hours(start)
    context = table_of(form(when)).context
    assert np.array_equal(context.clock % 24, when.hour)
    assert np.array_equal(context.previous(3)[3:], np.arange(len(when) - 3))
    assert context.times(np.arange(len(when))) == [time.isoformat() for time in when]
    assert context.step_seconds == 3600


@pytest.mark.parametrize("start", [SPRING, AUTUMN])
@pytest.mark.parametrize(
    "recorded",
    [
        lambda when: when[(when.hour >= 9) & (when.hour < 17)],
        lambda when: when[when.day_of_week < 5],
        lambda when: when[when.hour % 6 == 0],
        lambda when: when[::6],
        lambda when: when[when.hour == 0],
        lambda when: hours(when[0].tz_localize(None), "15min", 2500),
    ],
)
def test_each_row_follows_the_last_when_the_clocks_change(start, recorded):
    when = recorded(hours(start, periods=2016))
    context = table_of(when).context
    assert np.array_equal(context.previous(1), np.arange(len(when)) - 1)
    assert np.all(np.diff(context.clock) >= 0)
    assert [context.stamp_at(time) for time in context.times(np.arange(0, len(when), 7))] == [*range(0, len(when), 7)]


def test_polars_and_a_date_format_keep_the_zone():
    when = hours(AUTUMN)
    zoned = pl.DataFrame({"time": when.tz_convert(None).to_numpy()}).select(pl.col("time").dt.convert_time_zone(ZONE))
    typed = read_frame({"time": when.strftime("%d/%m/%y %H:%M%z")}, ReadOptions(date_format="%d/%m/%y %H:%M%z"))
    for frame in (read_frame(zoned), typed, read_frame(typed)):
        assert [time.isoformat() for time in frame.time] == [time.isoformat() for time in when]


@pytest.mark.parametrize(
    ("start", "incident", "first", "rows"),
    [
        (SPRING, ("2024-03-31", "2024-03-31"), "2024-03-31 00:00+01:00", 23),
        (AUTUMN, ("2024-10-27", "2024-10-27"), "2024-10-27 00:00+02:00", 25),
        (SPRING, ("2024-03-31 02:30", "2024-03-31 04"), "2024-03-31 03:00+02:00", 2),
        (AUTUMN, ("2024-10-27 02:00", "2024-10-27 02:00"), "2024-10-27 02:00+02:00", 2),
        (AUTUMN, ("2024-10-27T02:00+01:00", "2024-10-27T02:00Z"), "2024-10-27 02:00+01:00", 2),
    ],
)
def test_an_incident_is_a_local_time_or_an_instant(start, incident, first, rows):
    inside = hours(start)[split_rows(table_of(hours(start)), incident).inside]
    assert (inside[0], len(inside)) == (pd.Timestamp(first), rows)


def test_an_offset_needs_a_table_that_has_a_zone():
    with pytest.raises(SpecError, match="Its times have no zone"):
        split_rows(table_of(pd.date_range(SPRING, periods=1008, freq="h")), "2024-03-31T10:00+02:00")
    for cells in (["2024-01-01T00:00+01:00", "2024-01-01T01:00"], [hours(SPRING)[0], pd.Timestamp(SPRING)]):
        with pytest.raises(DataError, match="names no zone"):
            read_frame({"time": cells})


def test_units_in_several_zones_each_keep_their_clock():
    local = pd.date_range("2024-01-01", periods=96, freq="h")
    when = [time.isoformat() for zone in (ZONE, "Asia/Tokyo") for time in local.tz_localize(zone)]
    assert np.array_equal(table_of(when, "site", site=np.repeat(["a", "b"], 96)).context.stamps, local)
    assert table_of(when).context.times(np.array([0])) == ["2023-12-31T15:00:00+00:00"]


@pytest.mark.parametrize(("form", "freq"), [("zoned", "D"), ("zoned", "4h"), ("ISO", "4h")])
@mostly(0.8)
def test_dates_come_back_in_their_zone(tmp_path, form, freq):
    when, noise = hours(SPRING, freq, 300), np.random.default_rng(0).normal(size=300)
    table = {"time": FORMS[form](when), "A": noise + 20 * (np.arange(300) >= 200)}
    driftgraph.discover(table, context="time", incident=when[200], out=tmp_path, overwrite=True)
    result = driftgraph.load(tmp_path)
    assert result.to_dict()["incident"]["start"] == when[200].isoformat()[: 10 if freq == "D" else None]
    assert list(map(str, result.driving_forces["A"].index)) == list(map(str, when))
    assert result.driving_forces["A"].attrs["change_points"] == [when[200]]


@given(first=st.integers(1930, 2024), count=st.integers(1, 98), spelling=st.sampled_from([None, "%d-%b-%y"]))
def test_two_digit_years_are_one_stretch(first, count, spelling):
    first = max(first, date.today().year - 98)
    years = list(range(first, first + count))
    table = {"day": [f"01-Jan-{year % 100:02}" for year in years]}
    frame, spec = load_frame(parse(Spec, {"context": "day", "read": {"date_format": spelling}}), table)
    assert (frame.day.dt.year.tolist(), spec.read.first_year) == (years, first)


def test_the_first_year_can_be_set_and_is_never_in_the_future():
    def years(cells, **options):
        return read_frame({"x": [f"1 Feb {cell}" for cell in cells]}, ReadOptions(**options)).x.dt.year.tolist()

    coming = date.today().year + 2
    assert years([f"{coming % 100:02}"]) == [coming - 100]
    assert years(["99", "05"], first_year=1890) == [1899, 1905]
    assert years(["1899", "00", "01"]) == [1899, 1900, 1901]
    with pytest.raises(DataError, match=r"read\.first_year"):
        years([f"{year:02}" for year in range(100)])


def test_a_column_of_two_digit_years_runs_on_through_the_century():
    years = np.arange(1985, 2015)
    frame, spec = load_frame(parse(Spec, {"context": "yy"}), {"yy": years % 100})
    assert (frame.yy.tolist(), spec.read.first_year) == (years.tolist(), 1985)
    assert load_frame(parse(Spec, {"context": "year"}), {"year": range(100)})[0].year.max() == 99
    assert load_frame(parse(Spec, {"context": ["yr", "mo"]}), {"yr": [45, 46], "mo": [12, 1]})[0].yr.max() == 1946


@pytest.mark.parametrize("year", [2013, 2015, 2019, 2024])
@pytest.mark.parametrize("weekday", ["MON", "SUN"])
def test_weeks_of_iso_and_of_the_cdc_leave_no_gap(year, weekday):
    starts = pd.date_range(f"{year}-06-01", periods=100, freq=f"W-{weekday}")
    middles = starts + pd.Timedelta(days=3)  # a week belongs to the year of its fourth day
    parts = {"year": middles.year, "week": (middles.day_of_year - 1) // 7 + 1}
    split = build_table(read_frame({"x": np.sin(np.arange(100)), **parts}), list(parts)).context
    typed = table_of([f"{year}-W{week:02}" for year, week in zip(*parts.values(), strict=True)]).context
    assert np.array_equal(split.stamps, typed.stamps)
    assert np.all(np.diff(split.stamps) == np.timedelta64(7, "D"))
    assert abs(split.stamps[0] - starts[0]) <= pd.Timedelta(days=1)


def test_a_week_that_no_calendar_has_is_refused():
    with pytest.raises(DataError, match="'2022-W53'"):
        read_frame({"x": ["2022-W52", "2022-W53"]})
