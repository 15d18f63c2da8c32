"""Files as dashboards, statistics offices and statistics packages export them."""

import bz2
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.io import savemat

import driftgraph
from driftgraph.data.reading import ReadOptions, read_frame
from driftgraph.errors import DataError, SpecError

VALUES = np.random.default_rng(0).normal(size=(40, 3)).round(3)
WIDE = pd.DataFrame({"Time": pd.date_range("2024-03-01", periods=40), "cpu": VALUES[:, 0], "wait": VALUES[:, 1]})
LONG = WIDE.melt("Time", var_name="Series", value_name="Value")
FORM = {"names": "Series", "values": "Value"}


def same(left, right):
    assert_frame_equal(left, right, check_dtype=False, check_like=True)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_packed_tables(tmp_path):
    text, path = WIDE.to_csv(index=False), tmp_path / "download.zip"
    same(read_frame(zipped(path, {"../a/t.csv": text, "__MACOSX/._t.csv": "", "README.txt": "Hello"})), WIDE)
    WIDE.to_excel(tmp_path / "t.xlsx", index=False, sheet_name="one")
    same(read_frame(zipped(path, {"t.xlsx": (tmp_path / "t.xlsx").read_bytes()}), ReadOptions(sheet="one")), WIDE)
    with pytest.raises(DataError, match=r"'t.csv', 'about.csv'.*read.sheet"):
        read_frame(zipped(path, {"t.csv": text, "about.csv": "a,b"}))
    same(read_frame(path, ReadOptions(sheet="t.csv")), WIDE)
    for suffix, packer in (("bz2", bz2), ("xz", lzma)):
        (path := tmp_path / f"t.csv.{suffix}").write_bytes(packer.compress(text.encode()))
        same(read_frame(path), WIDE)


@pytest.mark.parametrize("suffix", ["zip", "xz", "bz2", "gz", "sav", "xpt", "sas7bdat"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    (path := tmp_path / f"table.{suffix}").write_text("a,b\n1,2\n" * 100)
    with pytest.raises(DataError, match=path.name):
        read_frame(path)


@pytest.mark.parametrize(
    "comments", ["#group,false,true\n#datatype,time,double\n", "# Site 12, gauge 3; in feet\n" * 90, "#a\tb\tc\n"]
)
def test_comment_lines_above_the_header(tmp_path, comments):
    (path := tmp_path / "t.csv").write_text(comments + WIDE.to_csv(index=False))
    same(read_frame(path), WIDE)


@pytest.mark.parametrize("context", [["Time"], []])
def test_the_long_form_reads_as_the_wide(tmp_path, context):
    described = LONG.assign(code=LONG.Series.str[0], flag=np.where(LONG.index % 7, None, "p"), source="lab")
    described.sample(frac=1, random_state=0).to_csv(path := tmp_path / "long.csv", index=False)
    for source in (path, described):
        frame = read_frame(source, ReadOptions(long=FORM), context=context, ignore=["source"])
        same(frame.sort_values("Time", ignore_index=True), WIDE)
    assert list(read_frame(path, ReadOptions(long=FORM), context=context, only=["Time", "cpu"])) == ["Time", "cpu"]
    same(read_frame(WIDE, ReadOptions(long=FORM)), WIDE)


def test_each_series_of_the_long_form_has_its_own_unit_and_gaps():
    cells = LONG.Value.astype(str) + LONG.Series.map({"cpu": " W", "wait": " ms"})
    frame = read_frame(LONG.assign(Value=cells).drop(index=45), ReadOptions(long=FORM), context=["Time"])
    same(frame, WIDE.assign(wait=WIDE.wait.mask(WIDE.index == 5)))


def test_the_long_form_of_a_panel_keeps_its_units_apart():
    both = pd.concat([LONG.assign(host="a"), LONG.assign(host="b", Value=LONG.Value + 1)])
    expected = pd.concat([WIDE.assign(host="a"), WIDE.assign(host="b", cpu=WIDE.cpu + 1, wait=WIDE.wait + 1)])
    for context in (["Time"], ["host", "Time"]):
        same(read_frame(both, ReadOptions(long=FORM), context=context), expected.reset_index(drop=True))


@pytest.mark.parametrize(
    ("spoiled", "message"),
    [
        (pd.concat([LONG, LONG[:1]]), "Row 80 gives 'cpu' a second value"),
        (LONG.assign(unit=np.where(LONG.index == 3, "s", "ms")), "'cpu' has several values of 'unit'"),
        (LONG.assign(Time=LONG.Time + pd.to_timedelta(LONG.index, "s")), "No two of the series"),
        (LONG.assign(Value=LONG.Value.astype(str).mask(LONG.index == 50, "oops")), "'wait', row 50: 'oops'"),
        (LONG.assign(Series=LONG.Series.mask(LONG.index == 2)), "row 2: the series has no name"),
        (LONG.rename(columns={"Value": "value"}), "Did you mean 'value'"),
    ],
)
def test_faults_of_the_long_form_are_named(spoiled, message):
    with pytest.raises((DataError, SpecError), match=message):
        read_frame(spoiled, ReadOptions(long=FORM), context=["Time"])


def test_a_series_that_is_spelled_in_two_ways_is_asked_about():
    slipped = LONG.assign(Series=LONG.Series.mask(LONG.index == 2, "CPU"))
    with pytest.raises(DataError, match=r"'cpu', 'CPU'.*read.join_labels"):
        read_frame(slipped, ReadOptions(long=FORM))
    same(read_frame(slipped, ReadOptions(long=FORM, join_labels="Series")), WIDE)
    assert list(read_frame(LONG.replace({"wait": "CPU"}), ReadOptions(long=FORM))) == ["Time", "cpu", "CPU"]


def test_the_long_form_is_suggested_with_its_two_columns():
    with pytest.raises(DataError, match=r'read.long = \{ names = "Series", values = "Value" \}.*`context`'):
        driftgraph.discover(LONG.assign(code=LONG.Series.str[0]), context="Time")
    for fields, count in [({"read": {"long": FORM}}, 2), ({"context": ["Series", "Time"]}, 1)]:
        assert len(driftgraph.discover(LONG, **{"context": "Time", **fields}).findings.variables) == count


SURVEY = pd.DataFrame({name: np.resize([1.0, 2, 3, 4, 5], 40) for name in ("ends", "bands", "region")})
LABELS = {
    "ends": {1: "never", 5: "always", 9: "refused"},
    "bands": {1: "low", 2: "low", 3: "middle", 4: "high", 5: "high"},
    "region": dict(enumerate("vwxyz", 1)),
}


def write_labelled(frame, path, labels):
    if path.suffix == ".dta":
        return frame.to_stata(path, write_index=False, value_labels=labels)
    return pytest.importorskip("pyreadstat").write_sav(frame, str(path), variable_value_labels=labels)


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_a_scale_with_some_or_repeated_labels_keeps_its_numbers(tmp_path, suffix):
    write_labelled(SURVEY, path := tmp_path / f"survey.{suffix}", LABELS)
    same(read_frame(path), SURVEY.assign(region=pd.Categorical(np.resize(list("vwxyz"), 40))))
    same(read_frame(path, numbers=["region"]), SURVEY)

    write_labelled(SURVEY.replace({"ends": {3: 9}}), path, LABELS)
    with pytest.raises(DataError, match=r"'ends', 9 has the label 'refused'.*read.missing.*`types`"):
        read_frame(path)
    assert read_frame(path, ReadOptions(missing="refused")).ends.max() == 5
    assert read_frame(path, numbers=["ends"]).ends.max() == 9
    assert list(read_frame(path, ignore=["ends"])) == ["bands", "region"]


def test_sas_transport(tmp_path):
    frame = pd.DataFrame({"dose": [0, 1.5, np.nan] * 9, "arm": ["drug", "placebo", "drug"] * 9, "x": VALUES[:27, 0]})
    pytest.importorskip("pyreadstat").write_xport(frame, str(tmp_path / "t.xpt"), file_format_version=5)
    assert_frame_equal(read_frame(tmp_path / "t.xpt"), frame, atol=0)


def test_a_sas_data_set(tmp_path):
    write = getattr(pytest.importorskip("pyreadstat"), "write_sas7bdat", None) or pytest.skip(
        "It is too old to write one."
    )
    frame = WIDE.assign(arm=["drug", "plac\u00e9bo"] * 20)
    write(frame, str(tmp_path / "t.sas7bdat"))
    same(read_frame(tmp_path / "t.sas7bdat"), frame)


def test_a_matlab_vector_beside_a_matrix_is_a_column(tmp_path):
    savemat(path := tmp_path / "t.mat", {"X": VALUES[:, :2], "y": VALUES[:, 2], "rate": 2.0, "bands": np.arange(7)})
    same(read_frame(path), pd.DataFrame(VALUES, columns=["X1", "X2", "y"]))


@pytest.mark.parametrize("error", [MemoryError(), pd.errors.ParserError("C error: out of memory")])
def test_a_table_too_large_for_memory_is_explained(tmp_path, monkeypatch, error):
    def exhausted(*_, **__):
        raise error

    WIDE.to_csv(tmp_path / "t.csv")
    monkeypatch.setattr(pd, "read_csv", exhausted)
    with pytest.raises(DataError, match="too large for the memory"):
        driftgraph.discover(tmp_path / "t.csv")
