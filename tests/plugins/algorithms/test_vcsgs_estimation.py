"""Edge Estimation, interventions, and the measures of the paper's theorems."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftgraph
from draws import mostly
from driftgraph.compare.guarantees import distance, error_kind
from driftgraph.data import build_table
from driftgraph.simulate import DiscreteModel, Simulation
from driftgraph_plugins.algorithms.vcsgs.estimation import intervene, linear_estimate, read_estimate
from driftgraph_plugins.algorithms.vcsgs.histograms import histogram_estimate


def binary(chance):
    return np.stack([1 - np.array(chance), chance], axis=-1)


COLLIDER = DiscreteModel(
    {"W": ("Z",), "X": (), "Y": (), "Z": ("X", "Y")},
    {"W": binary([0.2, 0.8]), "X": binary(0.5), "Y": binary(0.5), "Z": binary([[0.1, 0.4], [0.6, 0.9]])},
)


def estimate_of(frame, child, parents, estimator=histogram_estimate, **options):
    table = build_table(frame)
    estimate = estimator(table, table.index(child), [table.index(name) for name in parents], **options)
    return json.loads(estimate.model_dump_json())


def with_oracle(frame, arrows, algorithm="vcsgs"):
    return driftgraph.discover(frame, algorithm=algorithm, test={"name": "d-separation", "arrows": arrows}).findings


@given(st.integers(0, 10**6), st.sampled_from(["unit", "discrete"]), st.integers(0, 2), st.sampled_from([0, 0.1]))
def test_conditionals_sum_to_one_and_intervals_hold_the_strengths(seed, design, parents, missing):
    frame = Simulation(simulate=design, variables=3, rows=1500, missing=missing, seed=seed).draw().frame
    estimate = read_estimate(estimate_of(frame, "V3", ["V1", "V2"][:parents]))
    assert [sum(cell.probabilities) for cell in estimate.cells] == pytest.approx([1] * len(estimate.cells))
    assert all(len(cell.probabilities) == len(estimate.axis.labels) for cell in estimate.cells)
    assert all(0 <= low <= estimate.strength[name] <= high <= 2 for name, (low, high) in estimate.intervals.items())


def test_intervals_cover_the_exact_strengths():
    covered = []
    for seed in range(40):
        model = DiscreteModel.random(3, degree=2, levels=3, seed=seed)
        child = max(model.names, key=lambda name: len(model.parents[name]))
        estimate = estimate_of(model.sample(8000, seed), child, model.parents[child])
        covered += [low <= model.edge_strength(v, child) <= high for v, (low, high) in estimate["intervals"].items()]
    assert len(covered) >= 40
    assert np.mean(covered) >= 0.95


def test_the_distance_shrinks_with_the_rows():
    def measured(rows, seed):
        findings = driftgraph.discover(COLLIDER.sample(rows, seed), algorithm="vcsgs", test="g-square").findings
        assert error_kind(findings, COLLIDER.arrows) == 0
        return distance(findings, COLLIDER)

    small, large = (np.mean([measured(rows, seed) for seed in range(3)], axis=0) for rows in (2000, 100_000))
    assert (small[1], large[1]) == (1, 1)
    assert 0 < large[0] < small[0] / 3 < 0.02


def test_the_distance_ranges_over_a_parent_that_was_missed():
    findings = with_oracle(COLLIDER.sample(100_000), [("X", "Z"), ("W", "Z")])
    only_z = findings.model_copy(update={"estimates": {"Z": estimate_of(COLLIDER.sample(100_000), "Z", ["X"])}})
    assert distance(only_z, COLLIDER) == pytest.approx((0.15, 0.25), abs=0.01)
    undirected = with_oracle(COLLIDER.sample(100), [("X", "Y"), ("Y", "Z"), ("Z", "W")])
    assert distance(undirected, COLLIDER) == (0, 0)
    assert "cause or an effect of 'Y'" in undirected.estimates["X"]["reason"]


@pytest.mark.parametrize("algorithm", ["vcsgs", "pc"])
@pytest.mark.parametrize(
    ("believed", "kind"),
    [(["XZ", "YZ", "ZW"], 0), (["XZ", "YZ"], 0), (["XY"], 1), (["XZ", "ZY"], 2), (["XZ", "WZ"], 3)],
)
def test_error_kinds(algorithm, believed, kind):
    findings = with_oracle(COLLIDER.sample(100), [tuple(arrow) for arrow in believed], algorithm)
    assert error_kind(findings, COLLIDER.arrows) == kind


@mostly(0.9)
def test_an_intervention_speaks_the_users_labels_and_units():
    rng = np.random.default_rng(0)
    dose, arm = rng.uniform(100, 200, 8000), rng.choice(["drug", "placebo"], 8000)
    cured = np.where(rng.random(8000) < np.where((arm == "drug") & (dose > 150), 0.9, 0.2), "yes", "no")
    estimate = estimate_of(pd.DataFrame({"dose": dose, "arm": arm, "cured": cured}), "cured", ["arm", "dose"])
    outcome = intervene(estimate, {"arm": "drug", "dose": dose.max()})
    assert outcome.axis.values == ["no", "yes"]
    assert outcome.probabilities == pytest.approx([0.1, 0.9], abs=0.06)
    assert intervene(estimate, {"arm": "drug", "dose": 120}).probabilities == pytest.approx([0.8, 0.2], abs=0.08)
    assert "outside the observed range" in intervene(estimate, {"arm": "drug", "dose": 201}).reason
    assert "never 'herb'" in intervene(estimate, {"arm": "herb", "dose": 120}).reason
    assert outcome.bins == {"arm": "drug", "dose": read_estimate(estimate).parent_axes[1].labels[-1]}
    assert "'dose' too" in intervene(estimate, {"arm": "drug"}).reason  # it was saved without its `kin`
    with pytest.raises(driftgraph.SpecError, match="Did you mean 'arm'"):
        intervene(estimate, {"arms": "drug"})
    with pytest.raises(driftgraph.SpecError, match="holds numbers"):
        intervene(estimate, {"arm": "drug", "dose": "high"})


def ordered(tiers, test, **columns):
    return driftgraph.discover(pd.DataFrame(columns), algorithm="vcsgs", test=test, knowledge={"tiers": tiers})


def test_setting_one_parent_averages_over_its_cause_and_lets_its_effect_respond():
    def world(x=None):
        u = np.random.default_rng(0).random((4, 200_000))
        c = u[0] < 0.3
        x = u[1] < 0.2 + 0.6 * c if x is None else x
        m = u[2] < 0.2 + 0.5 * x
        return {"C": c, "X": x, "M": m, "Y": u[3] < 0.05 + 0.3 * c + 0.2 * x + 0.4 * m}

    result = ordered([["C"], ["X"], ["M"], ["Y"]], "g-square", **world())
    outcome = result.do("Y", {"X": True})
    assert outcome.probabilities[1] == pytest.approx(world(x=True)["Y"].mean(), abs=0.006)
    assert (outcome.bins, outcome.averaged_over) == ({"X": "1"}, ["C", "M"])
    assert result.do("Y").probabilities[1] == pytest.approx(world()["Y"].mean())


def test_the_linear_version_sets_some_parents_too_unless_an_outside_cause_confounds_them():
    def world(x=None, confounding=0):
        c, outer, *noise = np.random.default_rng(0).normal(size=(5, 50_000))
        x = c + confounding * outer + noise[0] if x is None else x
        m = 3 + 2 * x + confounding * outer + noise[1]
        return {"C": c, "O": outer, "X": x, "M": m, "Y": 1 + 2 * c + x + 0.5 * m + noise[2]}

    tiers, truth = [["C", "O"], ["X"], ["M"], ["Y"]], world(x=2)["Y"]
    outcome = ordered(tiers, "fisher-z", **world()).do("Y", {"X": 2})
    assert (outcome.mean, outcome.standard_deviation) == pytest.approx((truth.mean(), truth.std()), abs=0.03)
    assert "'M' may respond" in ordered(tiers, "fisher-z", **world(confounding=-1)).do("Y", {"X": 2}).reason


def test_the_least_smoothness_converges_to_the_true_one():
    x, u = np.random.default_rng(0).random((2, 400_000))
    frame = pd.DataFrame({"X": x, "Y": u < 0.3 + 0.4 * x})
    few, many = (estimate_of(frame[:rows], "Y", ["X"])["least_smoothness"] for rows in (10_000, 400_000))
    assert 0.3 < few < many <= 0.8 < many + 0.1


@pytest.mark.parametrize("skew", [1, 6, 30])
@mostly(0.9)
def test_the_interval_allows_for_the_change_within_a_wide_bin(skew):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(50_000) < 0.02, rng.random(50_000), rng.beta(1, skew, 50_000))
    low, high = estimate_of(pd.DataFrame({"X": x, "Y": rng.random(50_000) < 0.2 + 0.5 * x}), "Y", ["X"])["intervals"][
        "X"
    ]
    assert 0 < low <= 1 <= high < 2


def test_the_interval_allows_for_a_level_too_rare_to_estimate():
    x = np.repeat(["a", "b", "rare"], [2000, 2000, 10])
    y = np.random.default_rng(0).random(len(x)) < np.select([x == "a", x == "b"], [0.1, 0.2], 1)
    assert estimate_of(pd.DataFrame({"X": x, "Y": y}), "Y", ["X"])["intervals"]["X"][1] >= 1.8


def test_an_empty_cell_and_an_unknown_variable_cannot_tell():
    frame = COLLIDER.sample(2000)
    estimate = estimate_of(frame[frame.X + frame.Y < 2], "Z", ["X", "Y"])
    assert intervene(estimate, {"X": 1, "Y": 0}).rows == ((frame.X == 1) & (frame.Y == 0)).sum()
    assert intervene(estimate, {"X": 1, "Y": 1}).status == "can't tell"
    unknown = estimate_of(frame[(frame.X == frame.Y) | (frame.index < 8)], "Z", ["X", "Y"])
    assert "differ in 'X' alone" in intervene(unknown, {}).reason


def test_smoothness_passes_noise_and_gentle_slopes_and_catches_a_jump():
    x, u = np.random.default_rng(0).random((2, 50_000))

    def status(y, smoothness):
        return estimate_of(pd.DataFrame({"X": x, "Y": y}), "Y", ["X"], smoothness=smoothness)["status"]

    assert [status(u, 0.1), status(u < x, 2), status(u < 0.1 + 0.8 * (x > 0.5), 2)] == ["estimated"] * 2 + ["unknown"]


@mostly(0.9)
def test_the_linear_version_is_least_squares_in_the_users_units():
    from statsmodels.regression.linear_model import OLS

    x, y, error = np.random.default_rng(0).normal(size=(3, 3000)) * [[1000], [0.01], [2]]
    frame = pd.DataFrame({"X": x + 50, "Y": y, "Z": 7 + 0.002 * (x + 50) - 300 * y + error})
    estimate = driftgraph.discover(frame, algorithm="vcsgs", test="fisher-z").findings.estimates["Z"]
    assert estimate["status"] == "estimated"
    fit = OLS(frame.Z, frame[["X", "Y"]].assign(one=1)).fit()
    assert estimate["strength"] == pytest.approx(fit.params[:2].to_dict())
    assert estimate["intervals"]["Y"] == pytest.approx(fit.conf_int().loc["Y"].tolist())
    outcome = intervene(estimate, {"X": 1000, "Y": 0.01})
    assert (outcome.mean, outcome.standard_deviation) == pytest.approx((6, 2), abs=0.15)
    assert intervene(estimate, {"X": 1000, "Y": 1}).status == "can't tell"


def test_a_parent_that_is_constant_in_the_complete_rows_has_no_coefficient():
    frame = COLLIDER.sample(500)
    frame = frame.assign(Z=frame.Z.where(frame.X == 1))
    assert "do not vary separately" in estimate_of(frame, "Z", ["X", "Y"], linear_estimate)["reason"]
