"""Structural equation models with additive noise, as the field's benchmarks draw them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from driftgraph.errors import SpecError
from driftgraph.graph.random_dags import named_arrows, named_frame, random_parents, scale_free_parents, shuffled_names
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.plugin import Options, Simulator, World
from driftgraph.simulate.drifting import LIGHT_NOISES, OTHER_NOISES, Noise, domain_of_rows
from driftgraph.simulate.simulation import check_size

FEATURES = 100  # of a Gaussian process, and hidden units of a network
FEWEST_ROWS_A_DOMAIN = 10
LARGEST_VALUE = 1e12  # beyond it, a raw variable's noise is lost in rounding

# Each has mean 0 and variance 1.
NOISES: dict[str, Noise] = {
    "gaussian": LIGHT_NOISES[0],
    "uniform": LIGHT_NOISES[1],
    "laplace": OTHER_NOISES["heavy-tailed"][1],
    "student": OTHER_NOISES["heavy-tailed"][0],
    "exponential": OTHER_NOISES["skewed"][0],
    "gumbel": lambda rng, rows: (rng.gumbel(size=rows) - np.euler_gamma) * 6**0.5 / np.pi,
}


class SEMOptions(Options):
    variables: int = Field(10, ge=2, le=4_999, description="Number of variables, with the hidden ones.")
    graph: Literal["random", "scale-free"] = Field("random", description="Erdős and Rényi's, or Barabási and Albert's.")
    degree: float = Field(2.0, ge=0, le=50, description="Mean number of neighbours. ER2 and SF2 have a degree of 4.")
    mechanism: Literal["linear", "additive", "gaussian-process", "neural"] = Field(
        "linear", description="How a variable follows its parents."
    )
    weights: tuple[float, float] = Field((0.5, 2.0), description="The range of a weight's size. Its sign is random.")
    noise: Literal["gaussian", "uniform", "laplace", "student", "exponential", "gumbel"] = Field(
        "gaussian", description="The noise's distribution."
    )
    deviations: tuple[float, float] = Field((1.0, 1.0), description="The range of the noise's standard deviation.")
    scale: Literal["raw", "standardized", "internal"] = Field(
        "standardized", description="`internal` standardises each variable before it acts on others."
    )
    interventions: int = Field(
        0, ge=0, le=499, description="Number of domains with an intervention, beside one without."
    )
    targets: int = Field(1, ge=1, description="Number of variables on which each intervention acts.")
    intervention: Literal["hard", "shift", "noise"] = Field(
        "hard", description="It cuts a target off from its parents and moves it, only moves it, or scales its noise."
    )
    strength: float = Field(2.0, gt=0, le=100, description="The move in the target's usual deviations, or the factor.")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for name in ("weights", "deviations"):
            low, high = getattr(self, name)
            if not 0 < low <= high <= 100:
                raise SpecError(f"{name} must be a range [low, high], above 0 and up to 100.")
        if self.targets > self.variables:
            raise SpecError(f"targets = {self.targets} needs at least as many variables.")
        return self


class SEM(Simulator):
    """A structural equation model with additive noise on a random or scale-free graph, perhaps with interventions."""

    name = "sem"
    Options = SEMOptions

    def check(self, rows: int) -> None:
        check_size(rows, self.options.variables)
        if rows < (needed := FEWEST_ROWS_A_DOMAIN * (self.options.interventions + 1)):
            raise SpecError(f"interventions = {self.options.interventions} needs at least {needed} rows.")

    def draw(self, rng: Generator, rows: int) -> World:
        """Each part has a stream of its own, so that a seed keeps its graph and mechanisms along a grid."""
        options, size = self.options, self.options.variables
        of_graph, of_mechanisms, of_noise, of_targets = rng.spawn(4)
        parents = {"random": random_parents, "scale-free": scale_free_parents}[options.graph](
            of_graph, size, options.degree
        )
        names, domain = shuffled_names(of_graph, size), domain_of_rows(rows, options.interventions + 1)
        acted_on = self._targets(of_targets)
        values = np.empty((size, rows))
        for child, causes in enumerate(parents):
            signal = MECHANISMS[options.mechanism](of_mechanisms, values[causes], self._weights) if causes else 0.0
            noise = of_mechanisms.uniform(*options.deviations) * NOISES[options.noise](of_noise, rows)
            values[child] = signal + noise
            mean, deviation = values[child, domain == 0].mean(), values[child, domain == 0].std()
            if not deviation < LARGEST_VALUE:
                raise SpecError('The variances explode on this graph. Lower `degree`, or set scale = "internal".')
            moved = options.strength * deviation
            acted = {"hard": mean + moved + noise, "shift": values[child] + moved}
            inside = acted_on[domain, child]
            values[child, inside] = acted.get(options.intervention, signal + options.strength * noise)[inside]
            if options.scale == "internal":
                values[child] = (values[child] - mean) / deviation
        frame = named_frame(standardise(values) if options.scale == "standardized" else values, names)
        if not options.interventions:
            return World(frame, arrows=named_arrows(parents, names))
        labels = np.array(["observed", *(f"I{k + 1}" for k in range(options.interventions))])
        return World(
            frame.assign(domain=labels[domain]),
            "domain",
            named_arrows(parents, names),
            forces={names[v]: acted_on[domain, v].astype(float) for v in np.flatnonzero(acted_on.any(axis=0))},
            interventions={
                str(label): tuple(sorted(names[v] for v in np.flatnonzero(own)))
                for label, own in zip(labels[1:], acted_on[1:], strict=True)
            },
        )

    def _weights(self, rng: Generator, shape: tuple[int, ...]) -> Floats:
        low, high = self.options.weights
        return rng.choice([-1, 1], shape) * rng.uniform(low, high, shape)

    def _targets(self, rng: Generator) -> np.ndarray:
        """(domains, variables). No variable is a target again until all have been."""
        options = self.options
        turns = np.resize(rng.permutation(options.variables), (options.interventions, options.targets))
        acted_on = np.zeros((options.interventions + 1, options.variables), dtype=bool)
        np.put_along_axis(acted_on[1:], turns, True, axis=1)
        return acted_on


# Each maps (parents, rows) to (rows,).
Weights = Callable[[Generator, tuple[int, ...]], Floats]


def _linear(rng: Generator, causes: Floats, weights: Weights) -> Floats:
    return weights(rng, (len(causes),)) @ causes


def _gaussian_process(rng: Generator, causes: Floats, weights: Weights) -> Floats:
    """With a Gaussian kernel of length scale 1, by random Fourier features. The weight is its amplitude."""
    frequencies, phases = rng.normal(size=(FEATURES, len(causes))), rng.uniform(0, 2 * np.pi, FEATURES)
    amplitudes = weights(rng, (1,)) * rng.normal(size=FEATURES) * (2 / FEATURES) ** 0.5
    waves = (a * np.cos(f @ causes + phase) for a, f, phase in zip(amplitudes, frequencies, phases, strict=True))
    return sum(waves, np.zeros(causes.shape[1]))


def _additive(rng: Generator, causes: Floats, weights: Weights) -> Floats:
    return np.sum([_gaussian_process(rng, cause[None], weights) for cause in causes], axis=0)


def _neural(rng: Generator, causes: Floats, weights: Weights) -> Floats:
    """One hidden layer of logistic units."""
    from scipy.special import expit

    layers = zip(weights(rng, (FEATURES, len(causes))), weights(rng, (FEATURES,)), strict=True)
    return sum((outer * expit(inner @ causes) for inner, outer in layers), np.zeros(causes.shape[1]))


MECHANISMS = {"linear": _linear, "additive": _additive, "gaussian-process": _gaussian_process, "neural": _neural}
