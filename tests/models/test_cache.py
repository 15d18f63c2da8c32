import numpy as np
import pandas as pd

from driftgraph.models.cache import Cache
from shift_samples import known


def kept(cache, key, cheap=False):
    return cache.get_or_compute(key, lambda: None, cheap) is not None


def test_a_full_cache_forgets_the_cheap_array_that_was_used_longest_ago():
    cache = Cache(budget_bytes=300)
    cache.get_or_compute("verdict", lambda: 0.5)
    cache.get_or_compute("dear", lambda: np.zeros(10))
    for key in "abac":
        cache.get_or_compute(key, lambda: np.zeros(10), cheap=True)
    assert [kept(cache, key, cheap=True) for key in "abc"] == [True, False, True]
    cache.make_room()
    assert [kept(cache, "verdict"), kept(cache, "dear"), kept(cache, "a", cheap=True)] == [True, True, False]


def test_a_cache_that_never_filled_needs_no_room():
    cache = Cache(budget_bytes=300)
    cache.get_or_compute("a", lambda: np.zeros(10), cheap=True)
    cache.make_room()
    assert kept(cache, "a", cheap=True)


def test_a_part_of_the_rows_has_entries_of_its_own_that_end_with_the_whole():
    whole = known(pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["x", "y"]), [])[0].models
    part = whole.thinned(100)
    assert [models.basis(0).shape[1] for models in (whole, part)] == [400, part.table.rows]
    first = part.basis(0)
    assert part.basis(0) is first
    whole.clear()
    assert part.basis(0) is not first
