from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.io import savemat

import driftgraph
from driftgraph.data.reading import ReadOptions, read_frame
from driftgraph.errors import DataError, SpecError

VALUES = np.random.default_rng(0).normal(size=(30, 6)).round(4)
DAYS = pd.bdate_range("2020", periods=30, name="Date")


def same(left, right):
    assert_frame_equal(left, right, check_dtype=False)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("levels", "names", "index"),
    [
        ([["Close", "Volume"], ["AAA", "BBB", "CCC"]], ["Price", "Ticker"], DAYS),
        ([list("uvwxyz"), ["AAA"]], ["Price", "Ticker"], DAYS),
        ([["Close"], ["AAA"]], ["Price", "Ticker"], DAYS),
        ([["Close"], list("ABCDEF")], [None, None], DAYS),
        ([["a", "b"], ["x"], ["p", "q", "r"]], [None] * 3, DAYS.rename(None)),
        ([["yield", "rain"], [2019, 2020, 2021]], [None, None], DAYS),
        ([["a", "b"], ["p", "q", "r"]], [None, None], pd.RangeIndex(30)),
        (
            [["a", "b"], ["p", "q", "r"]],
            [None, None],
            pd.MultiIndex.from_arrays([["x"] * 30, DAYS], names=["site", "day"]),
        ),
    ],
)
def test_a_header_of_several_lines_reads_as_its_frame(tmp_path, suffix, levels, names, index):
    columns = pd.MultiIndex.from_product(levels, names=names)
    frame, path = pd.DataFrame(VALUES[:, : len(columns)], index, columns), tmp_path / f"table.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path)
    same(read_frame(path), read_frame(frame))


def test_a_header_of_several_lines_may_have_blank_lines_and_cells(tmp_path):
    (tmp_path / "table.csv").write_text("Price,Open,Open,\n\nTicker,A,B,\nDate,,,\n2020-01-02,1,2,\n2020-01-03,3,4,\n")
    assert list(read_frame(tmp_path / "table.csv")) == ["Date", "Open_A", "Open_B"]


def test_blank_first_rows_are_no_header(tmp_path):
    (tmp_path / "table.csv").write_text("id,city,dose\nx,Lyon,\ny,,\nz,Nice,1\n")
    assert read_frame(tmp_path / "table.csv").id.tolist() == ["x", "y", "z"]


def test_stata(tmp_path):
    frame = pd.DataFrame({"day": DAYS, "x": VALUES[:, 0], "arm": pd.Categorical(["drug", "placebo"] * 15)})
    frame.to_stata(tmp_path / "trial.dta", write_index=False, convert_dates={"day": "td"})
    same(read_frame(tmp_path / "trial.dta"), read_frame(frame))
    pd.DataFrame({"age": [*range(20, 49), 99]}).to_stata(tmp_path / "ages.dta", value_labels={"age": {99: "refused"}})
    assert read_frame(tmp_path / "ages.dta", ReadOptions(missing="refused")).age.max() == 48


def test_numpy_files_never_run_code(tmp_path):
    np.save(tmp_path / "table.npy", VALUES)
    same(read_frame(tmp_path / "table.npy"), read_frame(VALUES))
    np.save(tmp_path / "objects.npy", VALUES.astype(object))
    with pytest.raises(DataError, match="objects"):
        read_frame(tmp_path / "objects.npy")


def test_matlab(tmp_path):
    savemat(path := tmp_path / "table.mat", {"data": VALUES, "rate": 2.0})
    same(read_frame(path), read_frame(VALUES))
    savemat(path, {"a": VALUES[:, 0], "b": VALUES[:, 1:2], "note": "made up"})
    same(read_frame(path), pd.DataFrame(VALUES[:, :2], columns=["a", "b"]))
    savemat(path, {"ts": VALUES, "net": np.eye(6)})
    with pytest.raises(DataError, match=r"'ts', 'net'.*read\.sheet"):
        read_frame(path)
    same(read_frame(path, ReadOptions(sheet="ts")), read_frame(VALUES))


@pytest.mark.parametrize(("typed", "spelling"), [("03/02/2020", "%d/%m/%Y"), ("2020-03-02", "%Y-%d-%m")])
def test_a_date_format_is_for_typed_dates_only(tmp_path, typed, spelling):
    book = openpyxl.Workbook()
    for row in [["day", "x"], [date(2020, 2, 1), 1], [datetime(2020, 2, 2, 12), 2], [typed, 3]]:
        book.active.append(row)
    book.save(tmp_path / "days.xlsx")
    days = read_frame(tmp_path / "days.xlsx", ReadOptions(date_format=spelling)).day
    assert days.dt.strftime("%m-%d %H").tolist() == ["02-01 00", "02-02 12", "02-03 00"]


def test_full_width_digits_are_digits():
    assert read_frame({"x": ["\uff11\uff0e\uff15", "\uff0d\uff12"]}).x.tolist() == [1.5, -2]


@pytest.mark.parametrize("cells", [["1659-01-01"], [date(1659, 1, 1)], pd.period_range("1659-01", periods=1, freq="M")])
def test_an_old_date_is_read_or_explained(cells):
    try:
        read = str(read_frame({"x": cells}).x[0])
    except DataError as error:
        read = str(error)
    assert read == "1659-01-01 00:00:00" or (pd.__version__ < "3" and "need pandas 3" in read)


def test_a_minus_may_follow_its_number():
    assert read_frame({"x": ["0.49-", "1,200.5-", "3"]}).x.tolist() == [-0.49, -1200.5, 3]


@pytest.mark.parametrize(
    ("cells", "read"),
    [
        (["18.00.00", "19.30.00"], [64800, 70200]),
        (["9:30", "10:00"], [34200, 36000]),
        (["12:15 AM", "1:05 pm"], [900, 47100]),
        (["1:10", "1:20"], ["1:10", "1:20"]),
        (["18.30", "19.00"], [18.3, 19]),
    ],
)
def test_times_of_day(cells, read):
    assert read_frame({"x": cells}).x.tolist() == read


def test_other_layouts_in_a_file_are_named(tmp_path):
    (path := tmp_path / "table.txt").write_text("100\nA\tB\tC\n1\n0.5\t1\n0.2\t0.3\t1\n")
    with pytest.raises(DataError, match="covariance"):
        read_frame(path)
    pd.DataFrame(VALUES, columns=range(2000, 2006)).assign(country="x").to_csv(path, index=False)
    with pytest.raises(DataError, match="Times run across the columns"):
        driftgraph.discover(path)


def test_columns_outside_the_chosen_ones_cannot_cause_a_refusal(tmp_path):
    rows = [f"{a},{b},{t},1,2,{'oops' if t == 3 else t},7" for t, (a, b) in enumerate(VALUES[:, :2])]
    (path := tmp_path / "table.csv").write_text("\n".join(["A,B,t,twice,twice,broken,", *rows]))
    result = driftgraph.discover(path, columns=["B", "A"], context="t")
    assert [variable["name"] for variable in result.to_dict()["variables"]] == ["A", "B"]
    for fields, message in [
        ({"columns": ["A", "brokn"]}, "Did you mean 'broken'"),
        ({"columns": ["A", "B"], "ignore": "B"}, "also under `ignore`"),
        ({"columns": ["A", "B"], "knowledge": {"tiers": [["t"], ["A"]]}}, "'t' is not among `columns`"),
    ]:
        with pytest.raises(SpecError, match=message):
            driftgraph.discover(path, **fields)


TIME = np.arange(30.0)


@pytest.mark.parametrize("data", [VALUES, pd.DataFrame(VALUES, index=TIME[::-1])], ids=["array", "frame"])
@pytest.mark.parametrize(
    ("context", "kind"),
    [(TIME[:, None], "time"), (range(30), "time"), (DAYS, "time"), (TIME // 15, "domain"), (["a", "b"] * 15, "domain")],
)
def test_an_array_is_a_context(data, context, kind):
    document = driftgraph.discover(data, context=context, test="fisher-z").to_dict()
    assert (document["context"]["kind"], len(document["variables"])) == (kind, 6)


def test_a_series_as_the_context_is_matched_by_its_index():
    frame = pd.DataFrame({"A": VALUES[:, 0] + 9 * (TIME < 10), "site": np.where(TIME < 10, "x", "y")})
    for data in (frame, frame[["A"]]):
        assert driftgraph.discover(data, context=frame.site[::-1], test="fisher-z").changing == ["A"]
    with pytest.raises(SpecError, match="29 values, and the table has 30 rows"):
        driftgraph.discover(VALUES, context=TIME[1:])
