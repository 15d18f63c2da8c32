"""A steady process whose causes act at once or after some steps."""

from typing import Literal

import numpy as np
from pydantic import Field

from driftgraph.graph.random_dags import named_frame, random_parents, shuffled_names
from driftgraph.numerics.arrays import standardise
from driftgraph.plugin import Options, Simulator, World
from driftgraph.simulate.simulation import check_size

WARM_UP = 200  # steps


class SeriesOptions(Options):
    variables: int = Field(6, ge=2, le=4_999, description="Number of variables, without the time.")
    degree: float = Field(2.0, ge=0, le=50, description="Mean number of neighbours of a variable, at any lag.")
    longest_lag: int = Field(2, ge=0, le=100, description="Each edge acts at one lag, drawn from 0 to this.")
    memory: float = Field(0.4, ge=0, le=0.95, description="Weight of each variable's own previous value.")
    link: Literal["linear", "saturating"] = Field("linear", description="How an effect follows each cause.")


class Series(Simulator):
    """Time series with Gaussian noise on a random graph without feedback, whose edges each have a lag."""

    name = "series"
    Options = SeriesOptions

    def check(self, rows: int) -> None:
        check_size(rows, self.options.variables)

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        from scipy.signal import lfilter

        options = self.options
        parents, names = random_parents(rng, options.variables, options.degree), shuffled_names(rng, options.variables)
        values = rng.normal(size=(options.variables, WARM_UP + rows))
        edges = {(name, name, 1) for name in names if options.memory}
        for child, causes in enumerate(parents):
            for cause in causes:
                lag, slope = int(rng.integers(options.longest_lag + 1)), rng.choice([-1, 1]) * rng.uniform(0.5, 0.9)
                earlier = values[cause, : WARM_UP + rows - lag]
                values[child, lag:] += slope * (earlier if options.link == "linear" else 1.3 * np.tanh(2 * earlier))
                edges.add((names[cause], names[child], lag))
            values[child] = standardise(np.asarray(lfilter([1], [1, -options.memory], values[child])))
        frame = named_frame(values[:, WARM_UP:], names).assign(time=np.arange(rows))
        arrows = frozenset((cause, effect) for cause, effect, lag in edges if not lag)
        return World(frame, "time", arrows, lagged=frozenset(edge for edge in edges if edge[2]))
