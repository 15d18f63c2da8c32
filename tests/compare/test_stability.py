import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftgraph.compare import stability
from driftgraph.compare.stability import aligned, subsample, with_stability
from driftgraph.engine import load_table, search
from driftgraph.errors import DataError
from driftgraph.findings import Edge
from driftgraph.spec import Spec, parse

ROWS = 600
FORCE = np.sin(np.arange(ROWS) / 50)


def prepared(context="t", resamples=8, **fields):
    noise = np.random.default_rng(0).normal(size=(4, ROWS))
    frame = pd.DataFrame({"t": np.arange(ROWS), "site": np.repeat(list("abc"), [300, 200, 100])})
    frame = frame.assign(Z=noise[0] + 2 * FORCE, N=noise[2], B=noise[3])
    frame["A"] = frame["Z"] + frame["B"] + noise[1]
    ignore = [name for name in ("t", "site") if name not in context]
    spec = {"context": context, "ignore": ignore, "stability": {"resamples": resamples}, **fields}
    return load_table(parse(Spec, spec), frame)


@pytest.fixture(scope="module")
def run():
    table, spec = prepared()
    findings = search(table, spec)
    return table, spec, findings, with_stability(table, spec, findings).stability


@given(st.sampled_from([(), "t", "site", ("site", "t")]), st.floats(0.2, 0.95), st.integers(0, 99))
def test_subsamples_keep_a_share_of_each_domain_in_blocks_and_repeat_no_row(context, share, seed):
    table, _ = prepared(context, lags=0)
    rows = subsample(table, share, np.random.default_rng(seed))
    assert np.all(np.diff(rows) > 0)
    domain = table.context.domain if context else np.zeros(ROWS, dtype=int)
    assert np.bincount(domain[rows]) / np.bincount(domain) == pytest.approx(share, abs=0.06)
    gaps = np.count_nonzero(np.diff(rows) > 1)
    assert 0 < len(rows) < ROWS
    assert gaps <= 22 if "t" in tuple(context)[-1:] else gaps > 22


@given(st.floats(-9, 9).filter(lambda scale: abs(scale) > 0.01), st.floats(-9, 9))
def test_alignment_undoes_sign_scale_and_level(scale, level):
    assert aligned(scale * FORCE + level, FORCE) == pytest.approx(FORCE, abs=1e-9)


def test_clear_findings_recur_and_the_band_follows_the_force(run):
    *_, findings, found = run
    assert found.resamples == 8
    assert [(e.source, e.target, e.adjacent, e.forward, e.backward) for e in found.edges[:2]] == [
        ("B", "A", 1, 1, 0),
        ("Z", "A", 1, 1, 0),
    ]
    assert found.changing["Z"] == 1
    assert sum(found.changing[name] for name in "ABN") / 3 < 0.15  # tests err at their level
    low, high, force = map(
        np.array, (found.bands["Z"].low, found.bands["Z"].high, findings.driving_forces["Z"].components[0])
    )
    assert np.all(low <= high)
    assert 0 < np.median(high - low) < 0.5
    assert np.corrcoef(low + high, force)[0, 1] > 0.98


def test_shares_count_each_subsample_once_whichever_way_an_edge_is_written(run):
    edges = [
        [["Z", "A", 0, True]],
        [["A", "Z", 0, True], ["N", "B", 0, True]],
        [["A", "Z", 0, False]],
        [["A", "Z", 1, True]],
    ]
    replicates = [{"edges": own, "changing": []} for own in edges]
    own = [Edge(source=source, target="A", directed=True) for source in "BZ"]
    tallied = stability._tallied(replicates, run[2].model_copy(update={"edges": own, "driving_forces": {}}))
    assert {(e.source, e.target, e.lag): (e.adjacent, e.forward, e.backward) for e in tallied.edges} == {
        ("B", "A", 0): (0, 0, 0),
        ("Z", "A", 0): (0.75, 0.25, 0.25),
        ("B", "N", 0): (0.25, 0, 0.25),
        ("A", "Z", 1): (0.25, 0.25, 0),
    }


def test_it_is_the_same_when_resumed_and_on_other_cores(run, tmp_path, monkeypatch, slow_down):
    table, spec, findings, expected = run
    with_stability(table, prepared(resamples=3)[1], findings, tmp_path)
    slow_down()
    assert with_stability(table, spec, findings, tmp_path).stability == expected
    assert len(list(tmp_path.glob("*.json"))) == 8
    monkeypatch.setattr(stability, "search", None)
    assert with_stability(table, spec, findings, tmp_path).stability == expected


def test_subsamples_that_cannot_be_searched_are_told(run, monkeypatch):
    def refuse(*_):
        raise DataError("Too few rows.")

    monkeypatch.setattr(stability, "search", refuse)
    findings = with_stability(*run[:3])
    assert findings.stability is None
    assert findings.warnings[-1] == "8 of 8 subsamples could not be searched for stability: Too few rows."


@pytest.mark.parametrize("context", [(), "site", ("site", "t")])
def test_every_kind_of_context(context):
    table, spec = prepared(context, resamples=2)
    findings = with_stability(table, spec, search(table, spec))
    assert set(findings.stability.bands) == set(findings.driving_forces) >= ({"Z"} if context else set())
    assert all(len(band.low) == len(findings.driving_forces[v].context) for v, band in findings.stability.bands.items())
    assert {e.adjacent for e in findings.stability.edges if {e.source, e.target} == {"A", "B"}} == {1}
