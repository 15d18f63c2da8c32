"""Algorithm 1 as printed, and the parts of the default search that guard it."""

from itertools import chain, combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgraph
from core_samples import pairs, world
from driftgraph.api.queries import study_of
from driftgraph.plugin import Query

PRINTED = {"name": "cdnod", "search": "printed"}
QUICK = {"orientation": ["colliders", "meek"], "forces": {"components": 0}}


def subsets(nodes):
    return chain.from_iterable(combinations(nodes, size) for size in range(len(nodes) + 1))


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from(["smooth", "domains"]), st.sampled_from(["kci", "fisher-z"]))
def test_the_printed_search_equals_a_plain_reading_of_algorithm_1(seed, change, test):
    truth = world(seed, simulate="random", variables=4, rows=200, change=change)
    fields = {"context": truth.context, "algorithm": PRINTED, "alpha": 0.05, "test": test, **QUICK}
    study = study_of(truth.frame, fields)
    nodes, context = range(len(study.table.nodes)), study.table.context_node
    kept = {
        (a, b)
        for a, b in combinations(nodes, 2)
        if not any(
            study.tester.test.test(Query((a,), (b,), held)).p_value > 0.05
            for held in subsets([node for node in nodes if node not in (a, b)])
        )
    }
    result = driftgraph.discover(truth.frame, **fields)
    assert pairs(result) == {"".join(study.table.names(pair)) for pair in kept if context not in pair}
    assert result.changing == study.table.names(sorted(a for a, b in kept if b == context))


def test_the_printed_search_has_no_lags_and_refuses_what_it_could_not_finish():
    frame = world(simulate="random", variables=13, memory=0.6).frame
    with pytest.raises(driftgraph.DataError, match=r"at most 12 variables.*13"):
        driftgraph.discover(frame, context="time", algorithm=PRINTED)
    by_pc = driftgraph.discover(frame, context="time", algorithm=PRINTED | {"search": "pc"}, test="fisher-z", **QUICK)
    assert by_pc.findings.search.variant == "pc"
    assert not by_pc.edges.lag.any()
    with pytest.raises(driftgraph.SpecError, match="lags"):
        driftgraph.discover(frame[["V1", "V2", "time"]], context="time", algorithm=PRINTED, lags=2)


def test_pc_is_the_textbook_with_or_without_alpha():
    frame = world(simulate="linear", variables=12, degree=4).frame
    alone = driftgraph.discover(frame, algorithm="pc", test="fisher-z").findings
    told = driftgraph.discover(frame, algorithm="pc", test="fisher-z", alpha=alone.search.alpha).findings
    assert (alone.edges, alone.search) == (told.edges, told.search)
    assert driftgraph.discover(frame, test="fisher-z", **QUICK).findings.spec["algorithm"]["name"] == "cdnod"


@pytest.mark.parametrize("test", ["kci", "fisher-z"])
def test_the_data_guard_whichever_test_was_chosen(test):
    def false_edges(shift_test):
        flags = np.random.default_rng(1).random((3, 1000, 12)) < 0.008
        fields = {"algorithm": {"name": "cdnod", "shift_test": shift_test}, "test": test, "alpha": 0.01, **QUICK}
        return sum(len(pairs(driftgraph.discover(pd.DataFrame(own), **fields))) for own in flags)

    guarded = false_edges(shift_test=True)
    assert guarded <= 2  # of 198 pairs
    assert false_edges(shift_test=False) > guarded or test == "kci"  # whose own null allows for rare values


def test_the_level_tightens_where_there_is_little_to_find():
    noise, linked = (world(simulate="linear", variables=20, degree=degree).frame for degree in (0, 2))
    empty, full = (driftgraph.discover(f, test="fisher-z", **QUICK).findings.search.alpha for f in (noise, linked))
    assert empty == pytest.approx(0.05 / 190)
    assert 10 * empty < full < 0.05


def test_what_cannot_be_tested_is_no_edge():
    values = np.random.default_rng(0).normal(size=(400, 2))
    values[::2, 0] = values[1::2, 1] = np.nan
    result = driftgraph.discover(pd.DataFrame(values, columns=["A", "B"]))
    assert not pairs(result)
    assert any("'A - B'" in warning for warning in result.warnings)
