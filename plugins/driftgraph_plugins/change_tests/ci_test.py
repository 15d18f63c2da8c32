"""The rule of CD-NOD's paper (Huang et al. 2017, Algorithm 1, step 2), asked of the parents."""

from __future__ import annotations

from driftgraph.plugin import ChangeTest, ChangeVerdict, Query, Study


class ByCITest(ChangeTest):
    """The paper's rule: the CI test of a variable against the context, given its parents."""

    name = "ci-test"

    def test(self, study: Study, variable: int, parents: frozenset[int]) -> ChangeVerdict:
        table = study.table
        given = sorted({*parents, *table.nodes_with("factor", "season")})
        answer = study.tester.answer(Query((variable,), table.nodes_with("context"), tuple(given)))
        return ChangeVerdict(answer.p_value, answer.effect, answer.rows)
