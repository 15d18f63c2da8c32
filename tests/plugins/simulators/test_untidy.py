import numpy as np
import pytest

from driftgraph.compare.measure import Bench, measure
from driftgraph.compare.plan import make_plan
from driftgraph.simulate import Simulation
from driftgraph.spec.comparison import read_comparison
from driftgraph_plugins.simulators.untidy import untidy_world
from driftgraph_plugins.simulators.untidy.world import LAYOUTS, SERIES_TRAITS, TRAITS

WORLDS = [untidy_world(seed) for seed in range(150)]


def test_a_seed_fixes_the_world():
    again = untidy_world(7)
    assert again.frame.equals(WORLDS[7].frame)
    assert (again.causes, again.fields) == (WORLDS[7].causes, WORLDS[7].fields)


def test_every_layout_and_flaw_occurs():
    assert {*LAYOUTS, *TRAITS, *SERIES_TRAITS} <= set().union(*(world.traits for world in WORLDS))


def test_the_truth_is_about_the_columns_and_has_cycles_only_with_feedback():
    for world in WORLDS:
        assert {end for pair in world.causes for end in pair} <= {*world.frame} - {*world.fields["context"]}
        assert "feedback" in world.traits or not any(a != b and (b, a) in world.causes for a, b in world.causes)
        assert not np.isinf(world.frame.select_dtypes("number").to_numpy(float)).any()


def test_in_a_flawless_world_only_a_cause_or_a_common_cause_makes_a_correlation():
    checked = 0
    for world in (world for world in WORLDS if world.traits == {"rows"}):
        sources = {b: {b} | {a for a, effect in world.causes if effect == b} for b in world.frame}
        for (a, b), correlation in world.frame.corr("spearman").stack().items():
            if sources[a].isdisjoint(sources[b]):
                checked += 1
                assert abs(correlation) < 4.5 / len(world.frame) ** 0.5
    assert checked > 50


def test_the_direct_edges_lie_within_the_ancestry():
    for world in WORLDS:
        edges = {edge[:2] for edge in (*world.truth.arrows, *world.truth.lagged)}
        assert {edge for edge in edges if edge[0] != edge[1] and world.truth.hidden.isdisjoint(edge)} <= world.causes


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_plugin_draws_the_rows_asked_for_with_a_valid_truth(layout):
    for seed in range(12):
        world = Simulation(simulate="untidy", layout=layout, flaws="rough", rows=61, seed=seed).draw()
        assert len(world.frame) == 61
        assert len(world.context_columns) == {"rows": 0, "panel": 2}.get(layout, 1)
        assert bool(world.interventions) == (layout == "experiments")


def test_each_seed_of_a_comparison_runs_with_its_own_context_and_known_interventions():
    data = {"simulate": "untidy", "rows": 120, "flaws": "none"}
    worlds = {seed: Simulation(**data, seed=seed).draw() for seed in range(60)}
    seeds = list({(w.context_columns, bool(w.interventions)): seed for seed, w in worlds.items()}.values())
    variant = {"name": "told", "known_interventions": True}
    plan = make_plan(read_comparison({"datasets": [{"data": data}], "variants": [variant], "seeds": seeds}))
    assert len(plan.runs) == 5
    for run in plan.runs:
        spec, world = measure(Bench({}, warm={run.job.series}), run.job)["kept"]["spec"], worlds[run.seed]
        assert tuple(spec["context"]) == world.context_columns
        assert spec["interventions"].keys() == world.interventions.keys()
