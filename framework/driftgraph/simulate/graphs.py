"""Random DAGs. Variables are numbered in causal order; only their names are shuffled."""

import numpy as np

Parents = list[list[int]]


def random_parents(rng: np.random.Generator, variables: int, degree: float) -> Parents:
    """Join each pair independently, so that a variable has `degree` neighbours on average."""
    chance = degree / max(variables - 1, 1)
    return [np.flatnonzero(rng.random(child) < chance).tolist() for child in range(variables)]


def shuffled_names(rng: np.random.Generator, variables: int) -> list[str]:
    return [f"V{number + 1}" for number in rng.permutation(variables)]
