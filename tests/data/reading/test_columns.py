import subprocess
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from pandas.testing import assert_frame_equal

from driftgraph.data.reading import ReadOptions, read_frame
from driftgraph.errors import DataError


def cleaned(cells, **options):
    return read_frame({"x": cells}, ReadOptions(**options)).x


@pytest.mark.parametrize(
    ("cells", "values", "kind"),
    [
        ([" 1", "+2 "], [1, 2], "i"),
        (["1,5", "1.234", "\N{MINUS SIGN}2"], [1.5, 1234, -2], "f"),
        (["1 234,5", "1'000", "1,5e-3"], [1234.5, 1000, 0.0015], "f"),
        (["$1,234.50", "-$2", "($3)", "4", "1,23,456.5"], [1234.5, -2, -3, 4, 123456.5], "f"),
        (["12.5%", "7 %", "0"], [0.125, 0.07, 0], "f"),
        (["1", "inf", "N/A", None, "2"], [1, np.inf, nan, nan, 2], "f"),
        ([1.234, "n/a", "2", Decimal("0.5"), np.int8(3), pd.NA], [1.234, nan, 2, 0.5, 3, nan], "f"),
        (["TRUE", "false"], [True, False], "b"),
        ([True, None, False], [1, nan, 0], "f"),
        (["10:30", "00:00:05"], [37800, 5], "f"),
        (pd.array([1, 2], "Int64"), [1, 2], "i"),
        (pd.array([1, None], "Int64"), [1, nan], "f"),
        (pd.array([True, False], "boolean"), [True, False], "b"),
        (pd.array([True, None], "boolean"), [1, nan], "f"),
        (pd.arrays.SparseArray([0.0, 1.5]), [0, 1.5], "f"),
        (pd.Series([1, 10**30], dtype=object), [1, 1e30], "f"),
        ([Decimal("1.5"), None], [1.5, nan], "f"),
        ([timedelta(minutes=1), None], [60, nan], "f"),
        ([None, None], [nan, nan], "f"),
    ],
)
def test_numbers(cells, values, kind):
    column = cleaned(cells)
    np.testing.assert_array_equal(column, values)
    assert isinstance(column.dtype, np.dtype)
    assert column.dtype.kind == kind


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_amounts_come_back(cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert cleaned(cells).tolist() == [amount / 100 for amount in cents]


DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%A, %B %d, %Y", "%d%b%Y"]
CLOCKS = ["T%H:%M:%S", " %H:%M:%S", " %I:%M:%S %p", " %H:%M:%SZ", " %H:%M:%S UTC"]


@pytest.mark.parametrize("day", DAYS)
@given(stamps=st.lists(st.datetimes(datetime(1950, 1, 1), datetime(2049, 1, 1))), clock=st.sampled_from(["", *CLOCKS]))
def test_dates_come_back(day, stamps, clock):
    stamps = pd.Series([datetime(2020, 1, 31), *stamps]).dt.floor("s" if clock else "D")
    stamps = stamps.dt.tz_localize("UTC") if clock.endswith(("Z", "UTC")) else stamps
    assert cleaned(stamps.dt.strftime(day + clock), first_year=1950).tolist() == stamps.tolist()


@pytest.mark.parametrize(
    "cell",
    [
        *("2020-04", "2020M04", "4/2020", "April 2020", "2020Q2", "Q2 2020", "1st Apr. 2020", "2020年4月1日"),
        *(date(2020, 4, 1), pd.Period("2020Q2"), "Wed Apr  1 00:00:00 2020"),
    ],
)
def test_periods(cell):
    assert cleaned([cell, None]).tolist() == [pd.Timestamp("2020-04-01"), pd.NaT]


@pytest.mark.parametrize("cells", [["01/02/2020"], ["13.02.21"], ["1-2-2020 3:04:05 PM"], ["01/02/2020 13:04"]])
def test_the_formats_offered_for_an_ambiguous_date_work(cells):
    with pytest.raises(DataError, match="ambiguous") as error:
        cleaned(cells)
    offered = str(error.value).split('"')[1::2]
    assert len({cleaned(cells, date_format=spelling)[0] for spelling in offered}) == 2


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "two"], "'x', row 2: 'two'"),
        ([1.5, 2.5, True], "row 2: 'True'"),
        (["<LOD"] * 9 + ["0.5", "0.7"], "row 0: '<LOD'"),
        (["1.5", "2.5", "3,5"], "row 2: '3,5'"),
        (["1.234", "2.500"], "read.decimal"),
        (["$1", "$2", "€3"], "'€3' is not in the same unit"),
        (["91.3 ms", "80.1 ms", "1.2 s"], "row 2: '1.2 s' is not in the same unit"),
        ([*(f"{k}ms" for k in range(30)), "2s"], "'2s' is not in the same unit"),
        (["1.5k", "2.5k", "350"], "'350' is not in the same unit"),
        (["1.5 kg", "2.5 kg", "heavy"], "'heavy' is not a number"),
        (["1%", "2%", "3"], "'3' is not in the same unit"),
        (["2020-01-01"] * 6 + ["today"], "row 6: 'today'"),
        (["2020-01-01", "2020-02-30"], "'2020-02-30'"),
        (["13/01/2020", "01/14/2020", "15/01/2020"], "row 1"),
        (["2020-01-01 10:00 EST"], "EST"),
        (["Jan-20", "Feb-20"], "read.date_format"),
        ([[1], [2]], "list values"),
        ([1j, 2j], "complex values"),
    ],
)
def test_faulty_cells_are_named(cells, message):
    with pytest.raises(DataError, match=message):
        cleaned(cells)


@pytest.mark.parametrize(
    "cells",
    [
        *(["NA", "DE"], ["None", "mild"], ["+", "-"], ["yes", "no"], ["May", "June"], ["0-10", "10-20"], ["1a", "2b"]),
        *(["NULL", "WT"], ["4G", "5G"], ["3 months", "1 year"], ["2", "4", "more"], ["1 dose", "placebo"]),
        *([f"{k}{seat}" for k in range(9) for seat in "ABC"], [f"{k}th" for k in range(4, 30)]),
    ],
)
def test_words_stay_words(cells):
    column = cleaned([*cells, " "])
    assert column[:-1].tolist() == cells
    assert column.isna().sum() == 1


def test_a_categorical_dtype_is_a_declaration():
    assert cleaned(pd.Categorical([1, 2, "3+"])).tolist() == ["1", "2", "3+"]
    assert cleaned(pd.Categorical([10, 20])).tolist() == ["10", "20"]
    assert read_frame({"x": pd.Categorical([10, 20])}, numbers=["x"]).x.tolist() == [10, 20]


def test_stored_and_declared_labels_are_never_missing_words():
    labels = ["NULL", "nan", "NA", "#N/A", "WT"]
    assert cleaned(pd.Categorical([*labels, " WT"])).tolist() == [*labels, " WT"]
    assert read_frame({"x": labels}, labels=["x"]).x.tolist() == labels
    assert cleaned(pd.Categorical([*labels, None]), missing="NA").isna().tolist() == [0, 0, 1, 0, 0, 1]
    assert read_frame({"x": ["01", "NA", "NULL"]}, labels=["x"]).x.isna().tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["91.3 ms", "1,200 ms", "0", "n/a"], [91.3, 1200, 0, nan]),
        (["-1,5m/s", "2,0m/s"], [-1.5, 2]),
        (["12 \u00b5g/m\u00b3", "7 \u00b5g/m\u00b3"], [12, 7]),
        (["1.5e3 kWh", "2 kWh", "0 Wh"], [1500, 2, 0]),
        (["120 mm Hg", "95 mm Hg"], [120, 95]),
        (["3.5 m3/h", "4 m3/h"], [3.5, 4]),
        ([f"{k}ms" for k in range(30)], range(30)),
    ],
)
def test_a_unit_in_every_cell_leaves_the_number(cells, values):
    np.testing.assert_array_equal(cleaned(cells), values)


def test_the_callers_frame_is_untouched():
    frame = pd.DataFrame({0: ["1", "2"], "b": [-9.0, 1.0], "c": [1, 2]}, index=pd.Index([5, 3], name="t"))
    before = frame.copy(deep=True)
    result = read_frame(frame, ReadOptions(missing=["-9"]), ignore=["c"])
    assert_frame_equal(result, pd.DataFrame({"t": [5, 3], "0": [1, 2], "b": [nan, 1.0]}))
    assert_frame_equal(frame, before)


def test_indexes():
    frame = pd.DataFrame({"site": ["a", "b"], "t": [1, 2], "x": [0.5, 1.5]})
    assert_frame_equal(read_frame(frame.set_index(["site", "t"])), frame)
    assert_frame_equal(read_frame(frame.set_index("t", drop=False)), frame)
    assert_frame_equal(read_frame(frame.set_axis([7, 7])), frame)
    for index in (pd.date_range("2020", periods=2, freq="MS"), pd.period_range("2020", periods=2, freq="M")):
        assert read_frame(frame.set_axis(index))["index"].dt.month.tolist() == [1, 2]


def test_numbers_pass_through_without_a_copy():
    values = np.arange(6.0).reshape(3, 2)
    frame = read_frame(values)
    assert frame.to_dict("list") == {"X1": [0, 2, 4], "X2": [1, 3, 5]}
    assert np.shares_memory(frame.to_numpy(), values)


def test_polars_equals_pandas():
    columns = {"n": [1, None], "ok": [True, None], "t": [date(2020, 1, 1), None], "s": ["a", None]}
    columns |= {"d": [Decimal("1.5"), None], "span": [timedelta(1), None]}
    frame = pl.DataFrame(columns).with_columns(c=pl.col("s").cast(pl.Categorical))
    expected = read_frame(columns | {"c": pd.Categorical(columns["s"])})
    assert_frame_equal(read_frame(frame).astype({"t": expected.t.dtype}), expected)


def test_polars_needs_no_pyarrow():
    program = (
        "import sys; sys.modules['pyarrow'] = None; import polars; from driftgraph.data.reading import read_frame;"
        "print(read_frame(polars.DataFrame({'a': ['1', '2'], 'b': ['x', 'y']})).to_dict('list'))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "{'a': [1, 2], 'b': ['x', 'y']}\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "named '1'"),
        (pd.DataFrame({"a": []}), "no rows"),
        ({"a": [1], "b": [1, 2]}, "one length"),
        (np.zeros(3), "shape"),
        (np.zeros((1, 10_001)), "10,001 columns"),
        (np.broadcast_to(0.0, (10_000_001, 2)), "rows"),
        (3, "Give a path"),
    ],
)
def test_faulty_sources_are_named(source, message):
    with pytest.raises(DataError, match=message):
        read_frame(source)
