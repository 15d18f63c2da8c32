"""The tables on which papers study a CI test: X, Y and their common causes."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.plugin import Options, Simulator, World
from driftgraph.simulate.drifting import LIGHT_NOISES, LINKS, OTHER_NOISES, Noise
from driftgraph.simulate.simulation import check_size

NOISES: dict[str, Noise] = {
    "gaussian": LIGHT_NOISES[0],
    "uniform": LIGHT_NOISES[1],
    "skewed": OTHER_NOISES["skewed"][0],
    "heavy-tailed": OTHER_NOISES["heavy-tailed"][0],
}
# From the noise of X, the noise of Y and the dependence.
SHAPES: dict[str, Callable[[Floats, Floats, float], Floats]] = {
    "linear": lambda x, y, dependence: y + dependence * x,
    "even": lambda x, y, dependence: y + dependence * standardise(np.abs(x)),
    "spread": lambda x, y, dependence: y * np.exp(dependence * np.tanh(x)),
}


class QueryOptions(Options):
    given: int = Field(1, ge=0, le=100, description="The size of Z. Its members are independent and Gaussian.")
    link: Literal["linear", "additive", "index"] = Field(
        "additive", description="X and Y follow the sum of Z, a sum of curves of its members, or a curve of its sum."
    )
    dependence: float = Field(0.0, ge=0, le=100, description="The weight of X's noise in Y's. 0 is the null.")
    shape: Literal["linear", "even", "spread"] = Field(
        "linear", description="X's noise moves Y's mean, its size moves Y's mean, or it moves Y's spread."
    )
    noise: Literal["gaussian", "uniform", "skewed", "heavy-tailed"] = Field("gaussian", description="Of X and of Y.")
    noise_scale: float = Field(1.0, gt=0, le=100, description="The noise's deviation. That of the part from Z is 1.")


class OneQuery(Simulator):
    """X and Y that follow the same function of Z1, Z2 and so on, for studies of CI tests."""

    name = "query"
    Options = QueryOptions

    def check(self, rows: int) -> None:
        check_size(rows, self.options.given + 2)

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        options = self.options
        z = {f"Z{member + 1}": rng.normal(size=rows) for member in range(options.given)}
        common = standardise(self._function(rng, list(z.values()))) if z else 0
        x, y = (NOISES[options.noise](rng, rows) for _ in "xy")
        y = SHAPES[options.shape](x, y, options.dependence)
        frame = pd.DataFrame({"X": common + options.noise_scale * x, "Y": common + options.noise_scale * y, **z})
        arrows = {(member, end) for member in z for end in "XY"} | ({("X", "Y")} if options.dependence else set())
        return World(frame, arrows=frozenset(arrows))

    def _function(self, rng: np.random.Generator, members: list[Floats]) -> Floats:
        index = np.sum(members, axis=0) / len(members) ** 0.5
        if self.options.link == "linear":
            return index
        curved = members if self.options.link == "additive" else [index]
        return np.sum([standardise(LINKS[rng.integers(1, len(LINKS))](each)) for each in curved], axis=0)
