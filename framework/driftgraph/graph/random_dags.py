"""Random DAGs. Variables are numbered in causal order; only their names are shuffled."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

Parents = list[list[int]]


def random_parents(rng: np.random.Generator, variables: int, degree: float) -> Parents:
    """Join each pair independently, so that a variable has `degree` neighbours on average."""
    chance = degree / max(variables - 1, 1)
    return [np.flatnonzero(rng.random(child) < chance).tolist() for child in range(variables)]


def scale_free_parents(rng: np.random.Generator, variables: int, degree: float) -> Parents:
    """Each variable takes `degree` / 2 parents on average, and prefers those with many neighbours. Hubs are causes."""
    neighbours = np.zeros(variables)
    parents: Parents = [[]]
    for child in range(1, variables):
        count = min(int(degree / 2 + rng.random()), child)
        appeal = np.maximum(neighbours[:child], 1)
        parents.append(sorted(rng.choice(child, count, replace=False, p=appeal / appeal.sum()).tolist()))
        neighbours[parents[child]] += 1
        neighbours[child] = count
    return parents


def shuffled_names(rng: np.random.Generator, variables: int) -> list[str]:
    return [f"V{number + 1}" for number in rng.permutation(variables)]


def in_order_of_number(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: int(name[1:]))


def named_frame(values: np.ndarray, names: list[str]) -> pd.DataFrame:
    """From (variables, rows) in causal order, which the order of the columns does not show."""
    return pd.DataFrame(values.T, columns=names, copy=False)[in_order_of_number(names)]


def named_arrows(parents: Sequence[Collection[int]], names: list[str]) -> frozenset[tuple[str, str]]:
    return frozenset((names[parent], names[child]) for child, causes in enumerate(parents) for parent in causes)
