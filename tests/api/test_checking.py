"""New rows against a live or a saved result, through the API and the command."""

import json
import pickle
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import driftgraph
from draws import mostly
from driftgraph.cli import main
from driftgraph.stages.checking.model import checksum
from shift_samples import with_memory

PAST, NEW, FAULT = 600, 200, 120
FORMATS = Path(__file__).parents[1] / "formats"
QUICK = {"context": "hour", "workers": 1}


def plant(seed=0, level=0, gain=1, spread=1):
    """load -> heat -> fan, with a shift that acts on the load, and a fault in the heat."""
    rng, late = np.random.default_rng(seed), np.arange(PAST + NEW) >= PAST + FAULT
    load, heat, fan = rng.uniform(-1.7, 1.7, (3, PAST + NEW))
    shift = rng.choice(["day", "night"], PAST + NEW)
    load = load + (shift == "day") - 0.5
    heat = 2 * np.where(late, gain, 1) * load + np.where(late, spread, 1) * heat + level * late
    hour = pd.date_range("2024-03-01", periods=PAST + NEW, freq="h")
    return pd.DataFrame({"hour": hour, "shift": shift, "load": load, "heat": heat, "fan": heat + fan})


def learnt(history, **fields):
    return driftgraph.discover(history, **QUICK | fields)


def longest(checked):
    return checked.alarms.loc[checked.alarms.rows.idxmax()]


@pytest.fixture(scope="module")
def usual():
    return learnt(plant()[:PAST])


@pytest.fixture(scope="module")
def folder(usual, tmp_path_factory):
    usual.save(folder := tmp_path_factory.mktemp("usual"))
    return folder


@pytest.fixture
def calm():
    return plant()[PAST:]


@pytest.fixture
def faulty():
    return plant(level=8)[PAST:]


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["driftgraph", "check", *map(str, arguments)])
        for name in ("freeze", "set_threshold"):  # these would outlast the test
            monkeypatch.setattr(f"gc.{name}", lambda *_: None)
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or 0, *capsys.readouterr()

    return run


def test_an_alarm_has_its_start_its_mechanism_and_its_size(usual, faulty):
    checked = usual.check(faulty)
    alarm = longest(checked)
    assert (alarm.variable, alarm.variables, alarm.aspect, alarm.ongoing) == ("heat", ["heat"], "level", True)
    assert alarm["size"] == pytest.approx(8, abs=0.8)
    assert abs(alarm.start - faulty.hour.iloc[FAULT]) <= pd.Timedelta(hours=2)
    assert checked.rows.index.equals(faulty.index)
    assert (checked.rows.variable[FAULT:] == "heat").mean() > 0.9
    assert "still going on" in repr(checked)


@pytest.mark.parametrize(("aspect", "fault"), [("gain", {"gain": -1}), ("spread", {"spread": 5})])
def test_an_alarm_says_how_the_mechanism_differs(usual, aspect, fault):
    alarm = longest(usual.check(plant(**fault)[PAST:]))
    assert (alarm.variable, alarm.aspect) == ("heat", aspect)


@mostly(0.9)
def test_an_alarm_ends_when_the_fault_does():
    usual, calm = learnt(plant()[:PAST]), plant()[PAST:]
    checked = usual.check(calm.assign(fan=calm.fan + 8 * (np.arange(NEW) // 20 == 2)))
    assert (longest(checked).variable, longest(checked).ongoing) == ("fan", False)
    assert longest(checked)["size"] == pytest.approx(8, abs=1)
    assert checked.rows.alarm[40:60].mean() > 0.8 > 0.2 > checked.rows.alarm[100:].mean()


def test_a_short_pause_does_not_make_two_alarms(usual, calm):
    checked = usual.check(calm.assign(fan=calm.fan + 30 * np.isin(np.arange(NEW), [50, 58, 150])))
    starts = checked.alarms.start.tolist()
    assert [calm.hour.iloc[row] in starts for row in (50, 58, 150)] == [True, False, True]


def test_two_faults_are_both_named_the_earlier_first(usual, faulty):
    alarm = longest(usual.check(faulty.assign(fan=faulty.fan - 12 * (np.arange(NEW) >= FAULT + 30))))
    assert alarm.variables == ["heat", "fan"]


def test_false_alarms_are_no_more_than_the_stated_rate(usual):
    rows = pd.concat([plant(seed) for seed in range(1, 11)])
    checked = usual.check(rows.assign(hour=pd.date_range("2024-03-26", periods=len(rows), freq="h")))
    assert len(checked.alarms) / len(rows) <= checked.to_dict()["false_alarms"] == 0.005
    assert checked.rows.alarm.mean() < 0.02


@pytest.mark.parametrize("broken", ["a", "b", "c"])
@mostly(0.85)
def test_open_edges_are_read_so_that_the_fewest_mechanisms_are_broken(broken):
    noise = np.random.default_rng(0).normal(size=(PAST + NEW, 3))
    noise[PAST:, "abc".index(broken)] += 6
    table = pd.DataFrame((noise * [1, 0.5, 0.5]).cumsum(axis=1), columns=list("abc")).assign(hour=range(PAST + NEW))
    result = learnt(table[:PAST], algorithm="pc", test="fisher-z", orientation=[], alpha=1e-4)
    assert not any(edge.directed for edge in result.findings.edges)
    assert (result.check(table[PAST:]).rows.variable == broken).mean() > 0.8


@pytest.mark.parametrize("rows", [1, 50, FAULT + 1, FAULT + 9])
def test_a_verdict_uses_only_the_rows_up_to_it(usual, faulty, rows):
    faulty = faulty.assign(load=faulty.load.mask(np.arange(NEW) % 7 == 0))
    pd.testing.assert_frame_equal(usual.check(faulty[:rows]).rows, usual.check(faulty).rows[:rows], atol=1e-5)


def test_the_order_of_rows_and_columns_and_further_columns_do_not_matter(usual, faulty):
    untidy = faulty.sample(frac=1, random_state=0).iloc[:, ::-1].assign(note="seen", more=1.5)
    pd.testing.assert_frame_equal(usual.check(untidy).rows.sort_index(), usual.check(faulty).rows)


def test_a_column_that_the_model_does_not_use_is_not_even_read(usual, faulty, tmp_path):
    noted = faulty.assign(note=["oops", *map(str, range(len(faulty) - 1))])  # `discover` would refuse it
    noted.to_csv(file := tmp_path / "new.csv", index=False)
    for source in (noted, file):
        assert usual.check(source).rows.alarm.tolist() == usual.check(faulty).rows.alarm.tolist()


def test_one_hot_columns_are_joined_as_in_the_history():
    rng = np.random.default_rng(0)
    crew = rng.integers(3, size=700)
    frame = pd.DataFrame(
        {"time": range(700), "crew": np.array(list("abc"))[crew], "y": 4 * crew + rng.normal(size=700)}
    )
    flags = pd.get_dummies(frame)
    result = driftgraph.discover(flags[:600], context="time")
    pd.testing.assert_frame_equal(result.check(flags[600:]).rows, result.check(frame[600:]).rows)
    with pytest.raises(driftgraph.DataError, match="no longer exclude each other"):
        result.check(flags[600:].assign(crew_a=True))


def test_a_loaded_result_gives_the_verdicts_of_the_live_one(usual, folder, faulty, tmp_path):
    faulty.to_csv(file := tmp_path / "new.csv", index=False)
    expected = usual.check(faulty)
    for result in (driftgraph.load(folder), pickle.loads(pickle.dumps(usual))):
        assert result.check(faulty).to_dict() == expected.to_dict()
        assert result.check(file).rows.score.tolist() == pytest.approx(expected.rows.score.tolist(), abs=1e-4)


def test_seasons_carry_on_even_after_a_gap():
    hour = np.arange(1500)
    noise = np.random.default_rng(0).normal(size=(2, len(hour)))
    table = pd.DataFrame({"hour": hour, "a": 6 * np.sin(hour * np.pi / 12) + noise[0], "b": noise[1]})
    result, later = learnt(table[:PAST]), table[PAST + 107 : PAST + 307]
    assert result.check(later).rows.alarm.mean() < 0.1
    assert result.check(later.assign(hour=later.hour + 12)).rows.alarm.mean() > 0.8


def test_lags_carry_on_from_the_history_but_not_over_a_gap():
    a, b = np.random.default_rng(0).normal(size=(2, PAST + 1))
    a[PAST - 1] = 2
    table = pd.DataFrame({"hour": range(PAST + 1), "a": a, "b": np.roll(a, 1) + 0.05 * b})
    result, row = learnt(table[:PAST]), table[PAST:].assign(a=0)
    assert not result.check(row.assign(b=2)).rows.alarm.item()
    assert result.check(row.assign(b=0)).rows.variable.item() == "b"
    assert not result.check(row.assign(b=0, hour=PAST + 10)).rows.alarm.item()


def test_memory_raises_no_alarm_and_hides_no_step():
    a, b = with_memory(np.random.default_rng(0).normal(size=(2, PAST + NEW)), 0.9)
    table = pd.DataFrame({"hour": range(PAST + NEW), "a": a, "b": b + 20 * (np.arange(PAST + NEW) >= PAST + FAULT)})
    rows = learnt(table[:PAST]).check(table[PAST:]).rows
    assert rows.alarm[:FAULT].mean() < 0.15
    assert (rows.variable[FAULT:] == "b").mean() > 0.8


def test_missing_cells_raise_no_alarm_and_hide_none(usual, faulty):
    gaps = np.random.default_rng(0).random((NEW, 4)) < 0.05
    rows = usual.check(faulty.mask(np.column_stack([np.zeros(NEW, dtype=bool), gaps]))).rows
    assert rows.alarm[:FAULT].mean() < 0.15
    assert (rows.variable[FAULT:] == "heat").mean() > 0.8


@pytest.mark.parametrize(
    ("column", "value", "aspect", "words"),
    [
        ("fan", np.nan, "silence", "fan has no values"),
        ("fan", 0.5, "spread", "fan is stuck"),
        ("shift", "strike", "category", "shift holds the unknown category strike"),
    ],
)
def test_a_silent_or_stuck_column_and_an_unknown_category_raise_an_alarm(usual, calm, column, value, aspect, words):
    checked = usual.check(calm.assign(**{column: calm[column].mask(np.arange(NEW) >= FAULT, value)}))
    assert (longest(checked).variable, longest(checked).aspect) == (column, aspect)
    assert words in repr(checked)


@pytest.mark.parametrize("context", [["site", "hour"], ["site"]])
def test_each_unit_has_its_own_level_and_its_own_alarm_and_may_be_new(context):
    rng, (site, hour) = np.random.default_rng(0), np.divmod(np.arange(9 * 150), 150)
    a, b = rng.normal(size=(2, len(site)))
    a += np.array([-3, -2, -1, 0, 1, 2, 3, 0.5, 0.5])[site]
    table = pd.DataFrame({"site": [f"s{k}" for k in site], "hour": hour, "a": a, "b": a + b})
    table.loc[(hour >= 100) & np.isin(site, [2, 8]), "b"] += 12
    table = table[[*context, "a", "b"]]
    checked = learnt(table[(hour < 100) & (site < 7)], context=context).check(table[hour >= 100])
    lasting = checked.alarms[checked.alarms.rows > 25]
    assert sorted(zip(lasting.domain, lasting.variable, strict=True)) == [("s2", "b"), ("s8", "b")]


def test_a_number_that_was_constant_is_watched(calm, tmp_path):
    learnt(plant()[:PAST].assign(errors=0, site="north")).save(tmp_path)
    checked = driftgraph.load(tmp_path).check(calm.assign(errors=3 * (np.arange(NEW) >= FAULT), site="south"))
    assert (longest(checked).variable, longest(checked)["size"]) == ("errors", pytest.approx(3, abs=0.5))
    assert checked.rows.alarm[:FAULT].mean() < 0.15


def test_a_series_that_the_long_form_lacks_is_silent(calm):
    def long(rows):
        return rows.drop(columns="shift").melt("hour")

    result = learnt(long(plant()[:PAST]), read={"long": {"names": "variable", "values": "value"}})
    alarm = longest(result.check(long(calm.drop(columns="fan"))))
    assert (alarm.variable, alarm.aspect) == ("fan", "silence")


def test_rows_without_a_context_are_checked_in_their_order(faulty):
    checked = learnt(plant()[:PAST].drop(columns="hour"), context=[]).check(faulty)
    assert longest(checked).variable == "heat"
    assert checked.to_dict()["alarms"][-1]["start"] is None


def test_a_baseline_names_the_rows_that_are_learnt():
    table = plant(level=8)
    result = learnt(table, baseline=["2024-03-01", "2024-03-25"])
    later = table[PAST:].assign(hour=table.hour[PAST:] + pd.Timedelta(days=30))
    rows = result.check(later).rows
    assert rows.alarm[:FAULT].mean() < 0.15
    assert (rows.variable[FAULT:] == "heat").mean() > 0.8


def test_an_old_episode_is_not_learnt_as_usual(faulty):
    history = plant()[:PAST]
    history.loc[200:280, ["heat", "fan"]] += 25
    assert learnt(history).check(faulty).rows.alarm[FAULT:].mean() > 0.9


def test_times_inside_the_history_or_missing_get_a_warning(usual):
    rows = plant()[PAST - 10 : PAST + 10]
    checked = usual.check(rows.assign(hour=rows.hour.mask(rows.index == PAST + 5)))
    assert "No verdict for 1 row without 'hour'" in checked.warnings[0]
    assert "10 of these rows came no later" in checked.warnings[1]
    assert checked.rows.score.isna().tolist() == (rows.index == PAST + 5).tolist()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda rows: rows.drop(columns="fan"), "lack 'fan'"),
        (lambda rows: rows.drop(columns="hour"), "'hour'"),
        (lambda rows: rows[:0], "no row"),
        (lambda rows: rows.assign(fan="off"), "'fan'"),
        (lambda rows: rows.assign(fan=np.inf), "'fan'"),
        (lambda rows: rows.assign(hour=range(NEW)), "written as in the history"),
    ],
)
def test_rows_that_cannot_be_checked_get_a_clear_message(usual, calm, spoil, words):
    with pytest.raises(driftgraph.DriftgraphError, match=words):
        usual.check(spoil(calm))


@pytest.mark.parametrize("old", ["1/cdnod", "2/cdnod", "2/domains"])
def test_older_results_open_and_say_to_run_again(old, calm):
    result = driftgraph.load(FORMATS / old)
    assert result.findings.edges
    with pytest.raises(driftgraph.SpecError, match="run its spec again"):
        result.check(calm)


def leaves(value):
    parts = list(value.values()) if isinstance(value, dict) else value
    return [leaf for part in parts for leaf in leaves(part)] if isinstance(parts, list) else [value]


def test_the_saved_model_is_plain_data_without_rows(folder):
    def refuse(constant):
        raise ValueError(constant)

    document = json.loads((folder / "result.json").read_text(encoding="utf-8"), parse_constant=refuse)
    assert document["format_version"] == 3
    cells = set(plant()[:PAST][["load", "heat", "fan"]].to_numpy().ravel())
    assert len(cells.intersection(leaves(document["model"]))) <= 6
    assert document["model"]["checksum"] == checksum(document["model"])


def edited(folder, home, edit):
    document = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    edit(document)
    (home / "result.json").write_text(json.dumps(document), encoding="utf-8")
    return driftgraph.load(home)


def test_checking_runs_nothing_that_a_result_names(folder, faulty, tmp_path):
    (tmp_path / "trap.py").write_text("raise SystemExit('it ran')", encoding="utf-8")
    named = {"algorithm": f"{tmp_path / 'trap.py'}:run", "test": "no-such-test", "data": "no-such-file.csv"}
    result = edited(folder, tmp_path, lambda document: document["spec"].update(named))
    assert longest(result.check(faulty)).variable == "heat"


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model.pop("variables"),
        lambda model: model.update(false_alarms=0),
        lambda model: model["timing"].update(step="hourly"),
        lambda model: model["variables"]["heat"].update(readings=[]),
        lambda model: model["variables"]["heat"]["readings"][0][0]["mechanism"].update(weights=[1.0] * 99),
        lambda model: model["variables"]["heat"]["readings"][0][0].update(scale=None),
    ],
)
def test_a_damaged_model_gets_a_clear_message(folder, calm, tmp_path, damage):
    with pytest.raises(driftgraph.DataError, match="damaged"):
        edited(folder, tmp_path, lambda document: damage(document["model"])).check(calm)


def test_the_command_has_an_exit_status_for_an_alarm_and_keeps_earlier_pages(command, folder, faulty, tmp_path):
    file = tmp_path / "today.csv"
    faulty[:1].assign(shift="day", load=0.5, heat=1, fan=1).to_csv(file, index=False)
    status, out, _ = command(folder, file)
    assert (status, out.splitlines()[0]) == (0, "No alarm in 1 row.")
    faulty.to_csv(file, index=False)
    status, out, _ = command(folder, file)
    assert status == 3
    assert "heat" in out
    assert {page.name for page in (folder / "checks").iterdir()} == {"today.html", "today-2.html"}
    faulty.drop(columns="fan").to_csv(file, index=False)
    status, _, error = command(folder, file)
    assert status == 2
    assert "lack 'fan'" in error


def test_the_command_can_be_told_how_to_read_what_a_day_leaves_ambiguous(command, folder, faulty, tmp_path):
    faulty[-8:].to_csv(file := tmp_path / "today.csv", index=False, date_format="%d/%m/%Y %H:%M")
    status, _, error = command(folder, file, "--no-page")
    assert status == 2
    assert "read.date_format" in error
    status, out, _ = command(folder, file, "--no-page", "--set", "read.date_format=%d/%m/%Y %H:%M")
    assert status == 3
    assert "2024-04-03" in out
    assert command(folder, file, "--set", "alpha=0.1")[0] == 2


def test_the_command_prints_json_alone_on_request(command, usual, folder, faulty, tmp_path):
    faulty.to_csv(file := tmp_path / "today.csv", index=False)
    status, out, _ = command(folder, file, "--json", "--out", tmp_path / "page.html")
    printed, alarm = json.loads(out), longest(usual.check(faulty))
    assert (status, printed["rows"]) == (3, NEW)
    assert pd.Timestamp(printed["alarms"][-1]["start"]) == alarm.start
    assert printed["alarms"][-1]["size"] == pytest.approx(alarm["size"])
    assert "usual, given its causes" in (tmp_path / "page.html").read_text(encoding="utf-8")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_the_users_text_stays_text_on_the_page_and_in_the_terminal(tmp_path):
    name, label = "</script><blink>{{ 7 * 7 }}", "<marquee>\x1b[31m"
    table = plant(level=8).rename(columns={"heat": name})
    table.loc[PAST + 20 : PAST + 30, "shift"] = label
    checked = learnt(table[:PAST]).check(table[PAST:])
    checked.save(tmp_path / "page.html")
    page = Page((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert not page.tags & {"blink", "marquee"}
    assert name in page.text
    assert "<marquee>" in page.text
    assert "<marquee>" in repr(checked)
    assert "\x1b" not in repr(checked)
    with pytest.raises(driftgraph.DriftgraphError, match="overwrite"):
        checked.save(tmp_path / "page.html")
