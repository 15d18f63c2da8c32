"""Independent rows from one distribution, on a random graph."""

import numpy as np

from driftgraph.graph.random_dags import in_order_of_number, named_arrows, named_frame, random_parents, shuffled_names
from driftgraph.plugin import Simulator, World
from driftgraph.simulate.simulation import check_size
from driftgraph_plugins.simulators.options import DiscreteOptions, SlopeOptions
from driftgraph_plugins.simulators.slopes import Slopes, discrete_model, linear_values, random_slopes, unit_values


class Stationary(Simulator):
    Options = SlopeOptions

    def check(self, rows: int) -> None:
        check_size(rows, self.options.variables)

    def _graph(self, rng: np.random.Generator, design: str) -> tuple[Slopes, list[str]]:
        variables = self.options.variables
        parents, names = random_parents(rng, variables, self.options.degree), shuffled_names(rng, variables)
        options = self.options.model_dump(include={"weak", "weak_scale", "cancelling", "cancellation"})
        return random_slopes(rng, parents, design, **options), names


class Linear(Stationary):
    """A linear Gaussian model, standardised."""

    name = "linear"

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        slopes, names = self._graph(rng, "linear")
        return World(named_frame(linear_values(rng, rows, slopes), names), arrows=named_arrows(slopes, names))


class Unit(Stationary):
    """Smooth densities on [0, 1]: uniform roots and Beta children."""

    name = "unit"

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        slopes, names = self._graph(rng, "unit")
        return World(named_frame(unit_values(rng, rows, slopes), names), arrows=named_arrows(slopes, names))


class Discrete(Stationary):
    """Uniform roots and binomial children, whose exact tables are the world's `model`."""

    name = "discrete"
    Options = DiscreteOptions

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        slopes, names = self._graph(rng, "discrete")
        model = discrete_model(slopes, names, self.options.levels)
        return World(model.sample(rows, rng)[in_order_of_number(names)], arrows=model.arrows, model=model)
