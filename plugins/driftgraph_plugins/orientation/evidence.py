"""Arrows from the graph under which the data are most probable."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.plugin import Doubt, Pattern, Proposal, Study
from driftgraph_plugins.orientation.likelihood import ByLikelihood, best_dag

MISFIT_THAT_HALVES = 50.0  # nats


class Evidence(ByLikelihood):
    """The orientation with the highest marginal likelihood, under nonlinear mechanisms that may change."""

    name = "evidence"

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal | Doubt]:
        """The score is the arrow's margin over the best graph that reverses it, discounted where the model misfits."""
        likelihood = self.likelihood(study, pattern)
        dag = best_dag(study, pattern, likelihood.score)
        for arrow, rival in dag.optimise(study.progress).items():
            source, target = study.table.names(arrow)
            if not rival:
                yield Proposal(*arrow, 1.0, "meek", 2, ("The reverse would close a cycle with arrows drawn before.",))
                continue
            misfit = sum(likelihood.misfit(end, dag.parents[end]) for end in arrow)
            margin = likelihood.margin(dag, rival) / (1 + misfit / MISFIT_THAT_HALVES)
            if margin < self.options.margin:
                yield Doubt(*arrow, "the data fit both directions about equally well")
                continue
            why = (
                f"A model of the mechanisms explains the rows better with {source} causing {target} than with the "
                f"best graph that reverses this, by {margin:.1f} in log-likelihood."
            )
            yield Proposal(*arrow, margin / (margin + 1), self.name, margin, (why,))
