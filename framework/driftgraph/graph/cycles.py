"""The arrows that lie on cycles."""

from collections.abc import Collection

import numpy as np

from driftgraph.graph.mixed import Pair


def arrows_on_cycles(size: int, arrows: Collection[Pair]) -> set[Pair]:
    """Those whose ends are in one strongly connected component."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    sources, targets = np.array(list(arrows), dtype=np.int32).reshape(-1, 2).T
    matrix = coo_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))
    component = connected_components(matrix, connection="strong")[1]
    return {(source, target) for source, target in arrows if component[source] == component[target]}
