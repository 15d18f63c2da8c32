"""The counting core against plain references."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from draws import mostly
from driftgraph.numerics.binning import joint_codes, level_codes, quantile_codes, split_cells
from driftgraph_plugins.ci_tests.counting.permutation import Coded, _drawn, _shuffled, permutation_test
from driftgraph_plugins.ci_tests.counting.tables import Counts, Crosstab

seeds = st.integers(0, 10**6)


def one_stratum(table):
    return Counts.of_array(np.array(table)[None, None])


def dense(x, y, z):
    tables = np.zeros((z.max() + 1, x.max() + 1, y.max() + 1), dtype=int)
    np.add.at(tables, (z, x, y), 1)
    return tables


def random_codes(seed, rows, *levels):
    rng = np.random.default_rng(seed)
    return [level_codes(rng.integers(count, size=rows)) for count in levels]


@pytest.mark.parametrize(
    ("table", "plain", "weighted"),
    [
        ([[2, 0], [0, 2]], 2 / 3, 1 / 6),
        ([[3, 1], [1, 3]], 3 / 70, 3 / 280),
        ([[4, 1, 0], [0, 2, 3]], 2 / 15, 0.0316700843),
    ],
)
def test_u_has_its_known_values(table, plain, weighted):
    assert one_stratum(table).u_statistics(weighted=False) == pytest.approx([plain])
    assert one_stratum(table).u_statistics() == pytest.approx([weighted])


@given(seeds, st.integers(4, 7), st.booleans())
def test_closed_form_u_equals_the_sum_over_all_quadruples(seed, rows, weighted):
    x, y = random_codes(seed, rows, 3, 3)
    xs, ys = np.eye(x.max() + 1)[x], np.eye(y.max() + 1)[y]
    weights = np.outer(*(1 / (1 + weighted * side.shape[1] * side.mean(axis=0)) for side in (xs, ys)))

    def phi(i, j):
        return np.outer(xs[i], ys[i] - ys[j])

    brute = np.mean([(weights * phi(i, j) * phi(k, m)).sum() for i, j, k, m in permutations(range(rows), 4)])
    assert Crosstab(x, y, np.zeros_like(x)).count().u_statistics(weighted) == pytest.approx([brute], abs=1e-12)


@given(seeds, st.integers(10, 400), st.sampled_from([2, 4, 60]), st.sampled_from([3, 60]), st.integers(1, 12))
def test_statistics_equal_those_of_each_stratum_alone(seed, rows, height, width, strata):
    x, y, z = random_codes(seed, rows, height, width, strata)
    tables, plain = dense(x, y, z), np.zeros(5)
    for table in tables:
        size, occupied = table.sum(), table[table.any(axis=1)][:, table.any(axis=0)]
        pearson, _, freedom, expected = stats.chi2_contingency(occupied, correction=False)
        ratio = stats.chi2_contingency(occupied, correction=False, lambda_="log-likelihood").statistic
        t = size * np.sqrt(np.minimum(size, table.shape).prod()) * one_stratum(table).u_statistics()[0] * (size >= 4)
        plain += [pearson, ratio, freedom, np.abs(occupied - expected).sum() / rows, t]
    for counts in (Crosstab(x, y, z).count(), Counts.of_array(tables[None])):
        fast = [counts.pearson(), counts.likelihood_ratio(), counts.freedom(), counts.epsilon(), counts.minimax()]
        assert np.ravel(fast) == pytest.approx(plain, abs=1e-9)


@given(seeds)
def test_net_counts_are_measured_against_the_fine_cells(seed):
    x, y, cells = random_codes(seed, 200, 3, 4, 12)
    tables = dense(x, y, cells)
    expected = tables.sum(2, keepdims=True) * tables.sum(1, keepdims=True) / tables.sum((1, 2), keepdims=True)
    excess = np.add.reduceat(tables - expected, [0, 4, 8])
    assert Crosstab(x, y, cells // 4, cells).count().epsilon() == pytest.approx([np.abs(excess).sum() / 200])


@mostly(0.9)
def test_both_ways_to_draw_keep_the_margins_and_have_the_known_mean():
    x, y, z = random_codes(0, 600, 3, 4, 2)
    order, rng = np.lexsort([x, z]), np.random.default_rng(0)
    x, y, z = x[order], y[order], z[order]
    crosstab = Crosstab(x, y, z)
    observed = crosstab.count()
    for draws in (_shuffled(crosstab, z, 2000, rng), _drawn(Coded(x, y, z, z), 2000, rng)):
        batches = list(draws)
        assert all((b.column_totals.reshape(-1, 8) == observed.column_totals).all() for b in batches)
        assert all((b.row_totals.reshape(-1, 6) == observed.row_totals).all() for b in batches)
        assert np.concatenate([b.pearson() for b in batches]).mean() == pytest.approx(12, rel=0.03)
        assert np.concatenate([b.epsilon() for b in batches]).mean() == pytest.approx(
            observed.null_epsilon()[0], rel=0.03
        )


@mostly(0.9)
def test_permutation_p_value_is_near_fishers_exact_one():
    x, y = np.repeat([0, 0, 1, 1], [15, 5, 5, 15]), np.repeat([0, 1, 0, 1], [15, 5, 5, 15])
    coded = Coded(x, y, 0 * x, 0 * x)
    p_values = [permutation_test(coded, Counts.pearson, 20_000, np.random.default_rng(s))[0] for s in range(10)]
    assert np.mean(p_values) == pytest.approx(stats.fisher_exact([[15, 5], [5, 15]]).pvalue, rel=0.25)


def test_one_coincidence_of_rare_values_is_not_taken_for_certainty():
    x = (np.arange(500) < 2).astype(int)
    y = np.roll(x, 1)
    coded, rng = Coded(x, y, 0 * x, 0 * x), np.random.default_rng(0)
    # A tail that is fitted regardless goes wrong in only one run of a hundred.
    p_values = [permutation_test(coded, Counts.pearson, 1023, rng)[0] for _ in range(400)]
    assert min(p_values) >= 1 / 1024  # the least that the draws can show: no tail is fitted beyond them
    assert np.mean(p_values) == pytest.approx(0.009, abs=0.001)  # the exact 0.008, and 1 / 1024 for the table itself


@given(seeds, st.integers(2, 7))
def test_quantile_codes_follow_the_midranks_of_each_group(seed, bins):
    values, groups = random_codes(seed, 90, 25, 3)
    codes = quantile_codes(values.astype(float), bins, groups)
    for inside in (groups == group for group in range(3)):
        assert (codes[inside] == (stats.rankdata(values[inside]) - 0.5) * bins // inside.sum()).all()


@given(seeds)
def test_cells_are_small_nested_and_blind_to_row_order(seed):
    rng = np.random.default_rng(seed)
    features, strata, order = rng.normal(size=(2, 300)).round(1), rng.integers(2, size=300), rng.permutation(300)
    cells = split_cells(strata, features, 10)
    assert np.bincount(cells).max() <= 10
    assert len(set(zip(cells, strata, strict=True))) == cells.max() + 1
    assert (split_cells(strata[order], features[:, order], 10) == cells[order]).all()


def test_joint_codes_of_many_wide_columns_do_not_overflow():
    columns = random_codes(0, 300, *[250] * 30)
    assert (joint_codes(columns, 300) == np.unique(np.transpose(columns), axis=0, return_inverse=True)[1].ravel()).all()


def test_a_cell_of_equal_rows_stays_whole_however_its_mean_rounds():
    for value in np.random.default_rng(0).uniform(1e8, 1e9, 50):
        assert not split_cells(np.zeros(30, dtype=int), np.full((1, 30), value), 10).any()
