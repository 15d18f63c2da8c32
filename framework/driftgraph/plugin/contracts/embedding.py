"""The contract of an embedding of causal modules."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from driftgraph.data import Context, Table
from driftgraph.errors import DataError, PluginError
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin.base import BoundPlugin, blamed_on


class Embedding(BoundPlugin, ABC):
    """An estimator of how P(children | parents) varies with the context, bound to one table."""

    kind = "embedding"

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        self._modules: dict[tuple[tuple[int, ...], tuple[int, ...]], Floats] = {}

    @property
    def context(self) -> Context:
        if self.table.context is None:
            raise DataError("A module can be embedded only where there is a context with more than one value.")
        return self.table.context

    @abstractmethod
    def embed(self, children: tuple[int, ...], parents: tuple[int, ...]) -> Floats:
        """A (points, rank) factor of the module's linear Gram matrix: one row for each of `self.context.points`.

        There are several children where Eq. 7 needs the joint distribution of a variable's causes.
        """

    def module(self, children: Iterable[int], parents: Iterable[int] = ()) -> Floats:
        """`embed`, computed once and checked. Callers use this."""
        key = (tuple(sorted(children)), tuple(sorted(parents)))
        if key not in self._modules:
            with blamed_on(self):
                factor = np.asarray(self.embed(*key), dtype=float)
            if factor.ndim != 2 or len(factor) != len(self.context.points) or not np.isfinite(factor).all():
                raise PluginError(f"The embedding {self.name!r} must give a finite row for each context point.")
            self._modules[key] = factor
        return self._modules[key]
