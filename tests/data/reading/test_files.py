import gzip
import re
import sys
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from pydantic import ValidationError

from driftgraph.data.reading import ReadOptions, limits, read_frame
from driftgraph.errors import DataError, DriftgraphError, SpecError

PLAIN = "site,dose,n\nnorth,0.5,1\nsouth,1234.25,2000\nnorth,-3.5,3\neast,,7\n"
TABLE = pd.DataFrame(
    {"site": ["north", "south", "north", "east"], "dose": [0.5, 1234.25, -3.5, np.nan], "n": [1, 2000, 3, 7]}
)
HEAD, *LINES = PLAIN.splitlines()
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", labels=(), ignore=(), **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_frame(tmp_path / name, ReadOptions(**options), labels=labels, ignore=ignore)

    return read


def joined(*lines):
    return "\n".join(lines) + "\n"


SAME = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "blanks": PLAIN.replace(",,", ",NA,").replace(",", "  \t ").replace("\n", " \n  "),
    "decimal commas": EUROPEAN,
    "decimal commas between blanks": EUROPEAN.replace(";;", ";NA;").replace(";", " "),
    "thousands": EUROPEAN.replace("1234", "1.234").replace("2000", "2.000"),
    "quoted thousands": PLAIN.replace("1234.25", '"1,234.25"').replace("2000", '"2,000"'),
    "declared separator": "sep=:\n" + PLAIN.replace(",", ":"),
    "BOM and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.strip(),
    "padded": PLAIN.replace(",", " , "),
    "empty rows": "\n" + PLAIN.replace("\n", "\n\n,,\n  \n"),
    "empty columns": joined(*(f",{line},," for line in (HEAD, *LINES))),
    "trailing separators": joined(HEAD, *(f"{line}," for line in LINES)),
    "title": "Doses in 2020, by site\nmade by the lab\n\n" + PLAIN,
    "padded title": "Doses,,\n,,\n" + PLAIN,
    "comments": "# one, two\n# three\n" + PLAIN,
    "notes": PLAIN + "\nSource: the lab\n",
    "padded notes": PLAIN + ",,\nSource: the lab,,\n",
    "repeated header": joined(HEAD, *LINES[:2], HEAD, *LINES[2:]),
    "pandas index": TABLE.set_axis([0, 3, 4, 9]).to_csv(),
    "joined pandas index": TABLE.set_axis([0, 1, 0, 1]).to_csv(),
    "R row names": joined(HEAD, *(f'"{i}",{line}' for i, line in enumerate(LINES, 1))),
    **{word: PLAIN.replace(",,", f",{word},") for word in ("NA", "n/a", "NuLL", " . ", "-", "#DIV/0!", "None")},
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_files_as_people_save_them(read, content):
    assert_frame_equal(read(content), TABLE)


REFUSED = {
    "stray word": (PLAIN.replace("-3.5", "oops"), "table.csv: Column 'dose', line 4: 'oops'"),
    "stray word after blank lines": ("\n" + PLAIN.replace("\nnorth,-3.5", "\n\nnorth,oops"), "line 6: 'oops'"),
    "late stray word": (joined("a,b", *["1.5,2"] * 300_000, "x,3"), "line 300002: 'x'"),
    "units": (joined(HEAD, ",mg,count", *LINES), "line 2: 'mg'.*read.skip"),
    "extra name": (PLAIN.replace(",n\n", ",n,more\n"), "Line 2 has 3 cells where 4"),
    "total": (PLAIN + "Total,1231.25,2011\n", "'Total' on line 6"),
    "unlabelled total": ("a,b\n1,2\n3,4\n5,6\n7,9\n16,21\n", "line 6 are the totals"),
    "stray word alone at the end": ("a,b\n1,2\n3,4\nabout 5,\n", "line 4: 'about 5'"),
    "long line": (PLAIN + "west,1,2,3\n", "Line 6 has 4 cells"),
    "long first line": (joined(HEAD, "west,1,2,3", *LINES), "Line 2 has 4 cells"),
    "short line": (joined(HEAD, "west,1", *LINES), "Line 2 has 2 cells"),
    "cut short": (PLAIN + "west,1", "Line 6 has 2 cells"),
    "remark within": (joined(HEAD, "second batch", *LINES), "Line 2 has 1 cells"),
    "open quote": (PLAIN + 'west,1,"2\n', "quote"),
    "repeated name": (PLAIN.replace(",n\n", ",dose\n"), "named 'dose'"),
    "blank name": (PLAIN.replace("dose", ""), "Column 2 has no name"),
    "missing name": (PLAIN.replace("dose,", ""), "one name fewer"),
    "1.234": ("a;b\n1.234;1\n12;2\n", "'1.234'.*read.decimal"),
    "late 1.234": (joined("a;b", *["1;2"] * 20_000, "1.234;3"), "line 20002: '1.234'.*read.decimal"),
    "1,234": ('a,b\n"1,234",1\n12,2\n', "'1,234'.*read.decimal"),
    "day or month": ("t,a\n01/02/2020,1\n01/03/2020,2\n", 'line 2.*"%d/%m/%Y" or "%m/%d/%Y"'),
    "years or data": ("2019,2020\n1,2\n3,4\n", "read.header"),
    "latin-1": (PLAIN.replace("east", "süd").encode("cp1252"), "read.encoding"),
    "utf-16": (PLAIN.encode("utf-16-le"), "read.encoding"),
    "empty": ("\n", "empty"),
    "header only": (HEAD, "no rows"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_faults_are_named(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (PLAIN.encode("utf-16"), {"encoding": "utf-16"}),
        (PLAIN.replace(",", "~"), {"separator": "~"}),
        (PLAIN.replace(",,", ",-999,"), {"missing": [-999]}),
        (PLAIN.replace(",,", ",lost,"), {"missing": ["lost"]}),
        ("a,b,c\n" + PLAIN, {"header": 2}),
        (joined(HEAD, ",mg,count,more", *LINES, "Total,1,2"), {"skip": [2, 7]}),
    ],
)
def test_options_are_the_way_out(read, content, options):
    assert_frame_equal(read(content, **options), TABLE)


def test_ambiguity_is_settled_by_options(read):
    assert read("a;b\n1.234;1\n12;2\n", decimal=",").a.tolist() == [1234, 12]
    assert read("a;b\n1.234;1\n12;2\n", decimal=".").a.tolist() == [1.234, 12]
    assert read("a,b\n1.234,1\n12,2\n").a.tolist() == [1.234, 12]
    assert read("a,b\n1.234,1\nlost,2\n", missing=["lost"]).a.dropna().tolist() == [1.234]
    assert read("a;b\n1,5;1\n-9,9;2\n", missing=["-9,9"]).a.dropna().tolist() == [1.5]
    assert read("t,a\n01/02/2020,1\n", date_format="%d/%m/%Y").t[0] == pd.Timestamp("2020-02-01")
    assert read("t,a\n01022020,1\n", date_format="%d%m%Y").t[0] == pd.Timestamp("2020-02-01")
    assert read("2019,2020\n1,2\n", header=0).to_dict("list") == {"X1": [2019, 1], "X2": [2020, 2]}
    assert read("2019,2020\n1,2\n", header=1).to_dict("list") == {"2019": [1], "2020": [2]}


@pytest.mark.parametrize("options", [{"encoding": "zip"}, {"separator": '"'}, {"date_format": "dd/mm"}, {"sep": ";"}])
def test_wrong_options_are_refused(options):
    with pytest.raises(ValidationError, match=next(iter(options))):
        ReadOptions(**options)


@pytest.mark.parametrize(("header", "names"), [("", ["X1", "X2", "X3"]), ("a b c", ["a", "b", "c"])])
def test_what_numpy_writes(tmp_path, header, names):
    values = np.array([[0.3, -1.2, 0.7], [1.5, 2.5, 0.1], [4.5, 1e-30, 2.0]])
    np.savetxt(tmp_path / "x.txt", values, header=header)
    assert_frame_equal(read_frame(tmp_path / "x.txt"), pd.DataFrame(values, columns=names), rtol=1e-12, atol=0)


def test_unnamed_dates_and_years_are_kept(read):
    assert read(",a\n2020-01-01,1\n2020-01-02,5\n")["index"].dt.day.tolist() == [1, 2]
    assert read(",a\n1990,1\n1991,5\n")["index"].tolist() == [1990, 1991]


def test_categories_that_look_missing_are_kept(read):
    frame = read(joined("country,pain,side", *["NA,None,none"] * 3000, "DE,mild,unknown"))
    assert frame.iloc[0].tolist() == ["NA", "None", "none"]


def test_labels_keep_their_spelling_far_down_a_long_file(read):
    frame = read(joined("code,x", *["01,1", "a,2"] * 5, *["01,1"] * 300_000, *["b,2"] * 400_000))
    assert set(frame.code) == {"01", "a", "b"}


def test_a_repeated_header_is_no_category(read):
    assert read("a,b\nx,y\na,b\ny,x\n").to_dict("list") == {"a": ["x", "y"], "b": ["y", "x"]}


def test_labels_and_ignored_columns(read):
    content = "id,id,code,site,stage\n1,x,01,1,1\n2,2,1,2,2\n3,3,1.10,2,3+\n"
    frame = read(content, labels=["code", "site", "stage"], ignore=["id"])
    assert frame.to_dict("list") == {"code": ["01", "1", "1.10"], "site": [1, 2, 2], "stage": ["1", "2", "3+"]}
    with pytest.raises(SpecError, match="Did you mean 'dose'"):
        read(PLAIN, ignore=["does"])


@given(
    numbers=st.lists(st.floats(allow_infinity=False, allow_nan=False), min_size=1, max_size=8),
    words=st.lists(
        st.text("ab,;|\t\" 'é", max_size=6).map(lambda word: f"x{re.sub(' +', ' ', word)}y"), min_size=9, max_size=9
    ),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|."]),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, numbers, words, marks):
    frame = pd.DataFrame({"x": [0.5, *numbers], "word": words[: len(numbers) + 1]})
    path = tmp_path_factory.mktemp("written") / "table.csv"
    frame.to_csv(path, sep=marks[0], decimal=marks[1], index=False)
    assert_frame_equal(read_frame(path), frame, rtol=1e-12, atol=0)  # the C parser may round the last digits


def test_gzip(read):
    assert_frame_equal(read(gzip.compress(EUROPEAN.encode()), "table.csv.gz"), TABLE)
    with pytest.raises(DataError, match="cannot be read"):
        read(gzip.compress(PLAIN.encode())[:-10], "table.csv.gz")


def test_parquet(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    TABLE.set_index("site").to_parquet(tmp_path / "table.parquet")
    assert_frame_equal(read_frame(tmp_path / "table.parquet"), TABLE)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(DriftgraphError, match=r"\.\[parquet\]"):
        read_frame(tmp_path / "table.parquet")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    rows = [["Doses"], [], [None, "t", "x", "n", "ok"], [None, date(2020, 1, 2), 1.234, 1, True]]
    rows += [[None, "2020-01-03", "n/a", "2", False], [None, date(2020, 1, 4), "#DIV/0!", 3, True]]
    frame = read_frame(workbook(tmp_path / "one.xlsx", data=rows))
    assert frame.t.dt.day.tolist() == [2, 3, 4]
    expected = pd.DataFrame({"x": [1.234, np.nan, np.nan], "n": [1, 2, 3], "ok": [True, False, True]})
    assert_frame_equal(frame.drop(columns="t"), expected)

    path = workbook(tmp_path / "two.xlsx", first=rows, second=[["a", "b"], [1, 2], [3, 4], [5, "oops"]])
    assert_frame_equal(read_frame(path, ReadOptions(sheet="first")), frame)
    with pytest.raises(DataError, match=r"read\.sheet"):
        read_frame(path)
    with pytest.raises(DataError, match="'b', sheet row 4: 'oops'"):
        read_frame(path, ReadOptions(sheet="second"))
    with pytest.raises(SpecError, match="Did you mean 'second'"):
        read_frame(path, ReadOptions(sheet="secnd"))


def test_a_cell_merged_down_fills_its_rows(tmp_path):
    frame = pd.DataFrame({"site": list("aabb"), "t": [1, 2, 1, 2], "x": [0.5, 1.5, 2.5, 3.5]})
    frame.set_index(["site", "t"]).to_excel(tmp_path / "merged.xlsx")
    assert_frame_equal(read_frame(tmp_path / "merged.xlsx"), frame)


def test_a_far_cell_is_refused_before_the_grid_is_built(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ1000000"] = 1, 2
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(DataError, match="cells or more"):
        read_frame(tmp_path / "far.xlsx")


@pytest.mark.parametrize("limit", ["MAX_COLUMNS", "MAX_ROWS", "MAX_CELLS", "MAX_FILE_BYTES"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(DataError, match="limit"):
        read(PLAIN)


def test_what_is_no_table(tmp_path, read):
    for source, message in ((tmp_path, "not a file"), (tmp_path / "none.csv", "No such"), (tmp_path.as_uri(), "URL")):
        with pytest.raises(DataError, match=message):
            read_frame(source)
    for name in ("table.xlsx", "table.parquet", "table.json", "table.dta", "table.npy", "table.mat", "table.rds"):
        with pytest.raises(DataError, match=name):
            read(PLAIN, name)
