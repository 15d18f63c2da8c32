"""Nonlinear mechanisms, some of which follow a driving force."""

from collections.abc import Sequence

import numpy as np

from driftgraph.errors import SpecError
from driftgraph.graph.random_dags import Parents, named_arrows, named_frame, random_parents, shuffled_names
from driftgraph.plugin import Simulator, World
from driftgraph.simulate import drifting
from driftgraph.simulate.simulation import check_size
from driftgraph_plugins.simulators.options import ChangeOptions, RandomOptions

# The paper's text names the modules that change. The edges are a reconstruction of its Fig. 1.
PAPER_PARENTS: Parents = [[], [0], [0], [1, 2], [2], [1, 4], [2], [5]]
PAPER_GAIN_CHANGES = (1, 2, 4)
PAPER_NOISE_CHANGES = (1, 5, 6)


class Paper(Simulator):
    """The 8 variables of Huang et al. (2017), five of whose mechanisms change."""

    name = "paper"
    Options = ChangeOptions

    def check(self, rows: int) -> None:
        if self.options.change == "domains" and self.options.domains > rows:
            raise SpecError(f"{self.options.domains} domains need at least as many rows.")

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        names = [f"V{i + 1}" for i in range(len(PAPER_PARENTS))]
        return self._world(rng, rows, PAPER_PARENTS, names, PAPER_GAIN_CHANGES, PAPER_NOISE_CHANGES)

    def _world(
        self,
        rng: np.random.Generator,
        rows: int,
        parents: Parents,
        names: list[str],
        gain_changes: Sequence[int],
        noise_changes: Sequence[int],
    ) -> World:
        options = self.options
        changing = [] if options.change == "none" else sorted({*gain_changes, *noise_changes})
        forces = {i: drifting.driving_force(rng, rows, options.change, options.domains) for i in changing}
        values = drifting.drifting_values(
            rng, rows, parents, forces, gain_changes, noise_changes, options.mechanism, options.memory
        )
        frame, context = named_frame(values, names), "domain" if options.change == "domains" else "time"
        if context == "domain":
            labels = np.array([f"D{i + 1}" for i in range(options.domains)])
            frame[context] = labels[drifting.domain_of_rows(rows, options.domains)]
        else:
            frame[context] = np.arange(rows)
        lagged = frozenset((name, name, 1) for name in names if options.memory)
        return World(frame, context, named_arrows(parents, names), {names[i]: forces[i] for i in forces}, lagged=lagged)


class RandomGraph(Paper):
    """The mechanisms of `paper` on a random graph."""

    name = "random"
    Options = RandomOptions

    def check(self, rows: int) -> None:
        super().check(rows)
        check_size(rows, self.options.variables)

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        variables = self.options.variables
        parents, names = random_parents(rng, variables, self.options.degree), shuffled_names(rng, variables)
        chosen = rng.permutation(variables)[: round(self.options.changing * variables)].tolist()
        return self._world(rng, rows, parents, names, chosen[::2], chosen[1::2])
