import numpy as np

from driftgraph.simulate.untidy import untidy_world
from driftgraph.simulate.untidy.world import LAYOUTS, SERIES_TRAITS, TRAITS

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
