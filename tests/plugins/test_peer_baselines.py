import subprocess
import sys

import numpy as np
import pytest

import driftgraph
from compare_helpers import scores_of
from draws import mostly
from driftgraph.compare.cases import simulated_case
from driftgraph.simulate import Simulation
from driftgraph.simulate.sortability import sortability
from driftgraph.spec import Spec

pytest.importorskip("driftgraph_peers")


def scores(algorithm, names, **data):
    world = Simulation(**data).draw()
    result = driftgraph.discover(world.frame, context=world.context, algorithm=algorithm)
    return scores_of(result.findings, simulated_case(world, Spec()), *names.split())


@pytest.mark.parametrize("library", ["causal-learn", "andrey"])
@mostly(0.9)
def test_ges_finds_the_equivalence_class(library):
    a, b, *noise = np.random.default_rng(0).normal(size=(6, 5000))
    data = {"a": a, "b": b, "c": (c := a + b + noise[0]), "d": c + noise[1], "e": noise[2], "f": noise[2] + noise[3]}
    edges = driftgraph.discover(data, algorithm={"name": "ges", "library": library}).findings.edges
    assert {f"{e.source}{e.marks}{e.target}" for e in edges} == {"a-->c", "b-->c", "c-->d", "e---f"}


@mostly(0.9)
def test_direct_lingam_directs_every_edge_under_uniform_noise():
    found = scores("direct-lingam", "direction_accuracy auroc", simulate="sem", noise="uniform", variables=6, rows=3000)
    assert found == {"direction_accuracy": 1, "auroc": 1}


def test_sorting_works_only_where_the_table_is_sortable():
    pytest.importorskip("CausalDisco")

    def accuracy(algorithm, scale):
        data = {"simulate": "sem", "variables": 15, "degree": 4, "scale": scale}
        runs = [scores(algorithm, "direction_accuracy", **data, seed=seed) for seed in range(4)]
        return np.mean([run["direction_accuracy"] for run in runs])

    assert accuracy("var-sort-regress", "raw") > 0.85 > accuracy("var-sort-regress", "standardized")
    assert accuracy("r2-sort-regress", "standardized") > accuracy("r2-sort-regress", "internal")


@pytest.mark.parametrize("seed", range(3))
def test_the_sortabilities_equal_their_authors(seed):
    analytics = pytest.importorskip("CausalDisco.analytics")
    world = Simulation(simulate="sem", scale="raw", degree=4, weights=[0.2, 1], seed=seed).draw()
    matrix = np.array([[(a, b) in world.arrows for b in world.frame] for a in world.frame], dtype=float)
    for by, theirs in (("variance", analytics.var_sortability), ("r2", analytics.r2_sortability)):
        assert sortability(world.frame, world.arrows, by) == pytest.approx(theirs(world.frame.to_numpy(), matrix))


def test_pcmci_plus_finds_each_edge_at_its_own_lag():
    pytest.importorskip("tigramite")
    algorithm = {"name": "pcmci-plus", "longest_lag": 3, "alpha": 1e-4}
    found = scores(
        algorithm, "lagged_f1 skeleton_f1", simulate="series", variables=5, degree=3, longest_lag=3, rows=1500
    )
    assert min(found.values()) > 0.85
    with pytest.raises(driftgraph.DataError, match="needs a time"):
        driftgraph.discover({"simulate": "sem"}, algorithm="pcmci-plus")


def test_a_peer_without_a_use_for_the_context_pools_the_rows_and_claims_nothing_of_changes():
    data = {"simulate": "sem", "variables": 4, "interventions": 1}
    result = driftgraph.discover(data, algorithm={"name": "causal-learn", "search": "fci"}, test="fisher-z")
    assert result.findings.edges
    assert not result.findings.changes_examined


def test_causal_learns_progress_bar_leaves_no_warning_after_a_comparison():
    spec = {
        "seeds": 1,
        "time_limit": 100,  # so that it runs in a worker
        "datasets": [{"data": {"simulate": "paper", "rows": 100}}],
        "variants": [{"algorithm": "causal-learn", "test": "fisher-z"}],
    }
    program = f"import driftgraph; assert list(driftgraph.run_comparison({spec}).runs.status) == ['ok']"
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "leaked" not in ran.stderr
