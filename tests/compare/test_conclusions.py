from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

import driftgraph
from compare_helpers import LINEAR, invented, small
from driftgraph.compare.conclusions import fewest_seeds, holm, signed_rank_test
from driftgraph.compare.outline import DatasetOutline, Outline
from driftgraph.compare.power import adjusted_rejections
from driftgraph.compare.scoring import AFTER_THE_GRAPH


@settings(max_examples=30, deadline=None)
@given(st.lists(st.integers(-3, 4).filter(bool), min_size=2, max_size=7))
def test_the_signed_rank_test_is_exact_with_ties(differences):
    expected = stats.wilcoxon(differences, method=stats.PermutationMethod()).pvalue
    assert signed_rank_test(np.array([0, *differences]))[0] == pytest.approx(expected)


def test_with_many_pairs_it_is_scipy_s_approximation():
    differences = np.random.default_rng(0).integers(-5, 7, 400)
    assert signed_rank_test(differences) == pytest.approx((stats.wilcoxon(differences).pvalue, 1))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
@settings(max_examples=10, deadline=None)
def test_holm_s_correction(p_values):
    assert holm(np.array(p_values)) == pytest.approx(multipletests(p_values, method="holm")[1])


def ordered(variant, rows, seed):
    """b always has the least distance. a and c take turns."""
    return {"shd": {"b": 1, "a": 3 + seed % 2, "c": 4 - seed % 2}[variant]}


def test_ranks_and_tests_follow_the_metric_s_direction_and_open_the_report():
    result = invented(ordered, headline="shd")
    assert result.mean_ranks().set_index("variant")["mean_rank"].to_dict() == {"b": 1, "a": 2.5, "c": 2.5}
    pooled = result.paired_tests().query("datasets == 'all data sets'")
    assert list(pooled["better"]) == ["b", "", "b"]
    assert list(pooled["pairs"]) == [10] * 3  # the seeds, which both data sets share
    assert pooled["holm"].iloc[0] == pytest.approx(3 * 2 / 2**10)
    assert "b ranks first of 3, with a mean rank of 1.0, significantly ahead of the rest." in str(result)


def test_it_says_when_the_seeds_are_too_few():
    needed = fewest_seeds(3)
    assert invented(ordered, needed, headline="shd").paired_tests()["better"].any()
    assert f"fewer than {needed} seeds" in str(invented(ordered, needed - 1, headline="shd"))


def test_a_variant_gains_nothing_by_failing_on_the_hard_seeds():
    def scores(variant, rows, seed):
        return None if variant == "a" and seed > 1 else {"skeleton_f1": 0.9 if variant == "a" else 0.5}

    result = invented(scores, 30, variants="ab", headline="skeleton_f1")
    assert result.mean_ranks()["variant"].iloc[0] == "b"
    assert set(result.paired_tests()["better"]) == {"b"}


def test_a_metric_ranks_only_the_variants_to_which_it_applies():
    result = invented(lambda variant, rows, seed: {} if variant == "c" else {"changing_f1": ord(variant) / 100})
    assert list(result.mean_ranks("changing_f1")["variant"]) == ["b", "a"]


def test_one_fixed_table_is_ranked_and_not_tested():
    result = invented(ordered, headline="shd")
    fixed = {name: each.model_copy(update={"redrawn": False}) for name, each in result.outline.datasets.items()}
    result = replace(result, outline=result.outline.model_copy(update={"datasets": fixed}))
    assert len(result.mean_ranks()) == 3
    assert result.paired_tests().empty


def test_adjusted_power_is_the_same_for_any_rising_map_of_the_p_values_and_uses_the_nearest_null():
    rng, parts = np.random.default_rng(0), []
    grid = {f"{rows} {shift}": {"rows": rows, "shift": shift} for rows in (1, 2) for shift in (0, 2)}
    for name, axes in grid.items():
        honest = stats.norm.sf(rng.normal(axes["shift"], size=4000))
        for variant, p_values in (("honest", honest), ("eager", honest ** (1 + 3 * axes["rows"]))):
            fields = {"dataset": name, "variant": variant, "status": "ok", "independent": not axes["shift"]}
            parts.append(pd.DataFrame(fields | {"p_value": p_values}))
    runs = pd.concat(parts, ignore_index=True)
    outline = Outline.model_construct(datasets={n: DatasetOutline(family="", axes=axes) for n, axes in grid.items()})
    power = adjusted_rejections(runs, outline, 0.05).groupby([runs["variant"], runs["dataset"]]).mean().dropna()
    assert list(power["eager"]) == list(power["honest"]) == pytest.approx([stats.norm.sf(1.645 - 2)] * 2, abs=0.05)


def test_seconds_cover_the_graph_and_the_stages_are_saved(tmp_path):
    spec = small(seeds=1, datasets=[{"data": LINEAR | {"simulate": "random"}}])
    graph = driftgraph.run_comparison(spec, tmp_path)
    whole = driftgraph.run_comparison(spec, tmp_path, timed="all")
    stages = driftgraph.load_comparison(tmp_path).stages.set_index("stage")["seconds"]
    assert whole.reused == 1
    assert {"load", "search", "forces"} <= set(stages.index)
    later = stages[stages.index.isin(AFTER_THE_GRAPH)].sum()
    assert whole.runs["seconds"][0] - graph.runs["seconds"][0] == pytest.approx(later)
    assert "Seconds by stage" in (tmp_path / "report.html").read_text()
