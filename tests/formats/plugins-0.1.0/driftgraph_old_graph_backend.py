import numpy as np
from scipy.sparse import csgraph, csr_array

from driftgraph.plugin import GraphBackend


class SparseGraphs(GraphBackend):
    """scipy's sparse graphs, drawn on a circle."""

    name = "old-graph-backend"

    def reachable(self, size, arrows, source):
        return set(csgraph.breadth_first_order(matrix(size, arrows), source)[0].tolist())

    def cycles(self, size, arrows):
        return [group for group in groups(matrix(size, arrows), "strong") if len(group) > 1]

    def topological_order(self, size, arrows):
        longest_paths = -csgraph.bellman_ford(-matrix(size, arrows))
        return np.argsort(longest_paths.max(axis=0), kind="stable").tolist()

    def components(self, size, edges):
        return groups(matrix(size, edges), "weak")

    def layout(self, size, edges):
        angles = np.linspace(0, 2 * np.pi, size, endpoint=False)
        return np.column_stack([np.cos(angles), np.sin(angles)])

    def to_native(self, nodes, edges):
        """The adjacency matrix, which has no room for attributes."""
        return matrix(len(nodes), [edge[:2] for edge in edges])


def matrix(size, arrows):
    ends = np.array(sorted(set(arrows)), dtype=np.int32).reshape(-1, 2).T
    return csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size))


def groups(graph, connection):
    count, labels = csgraph.connected_components(graph, connection=connection)
    return sorted((set(np.flatnonzero(labels == label).tolist()) for label in range(count)), key=min)
