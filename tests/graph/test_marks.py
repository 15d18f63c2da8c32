from itertools import combinations
from typing import get_args

from hypothesis import given
from hypothesis import strategies as st

from driftgraph.graph import EdgeMarks, MixedGraph

marked_edges = st.dictionaries(
    st.sampled_from(list(combinations(range(5), 2))), st.tuples(st.booleans(), st.sampled_from(get_args(EdgeMarks)))
).map(lambda edges: {pair[::-1] if turned else pair: marks for pair, (turned, marks) in edges.items()})


@given(marked_edges)
def test_each_end_keeps_its_mark_and_only_an_arrow_makes_a_parent(edges):
    graph = MixedGraph.from_marks(5, edges)
    assert len(graph.edges) == len(edges)
    for (source, target), marks in edges.items():
        assert (graph.mark_at(source, target), graph.mark_at(target, source)) == (marks[0].replace("<", ">"), marks[2])
        assert (source in graph.parents[target]) == (marks == "-->")
        assert target in graph.neighbours[source]


def test_an_arrow_replaces_the_marks_of_its_line():
    graph = MixedGraph.from_marks(3, {(1, 0): "o->", (1, 2): "<->"}).oriented([(0, 1)])
    assert graph.edges == {(0, 1): "-->", (1, 2): "<->"}
