"""The plugin under test, and what a check of it is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from driftgraph.api.registration import register
from driftgraph.data import Table
from driftgraph.plugin import Capabilities, Options, registry
from driftgraph.plugin.contracts.algorithm import USUAL


@dataclass(frozen=True)
class Subject:
    plugin: Any  # a subclass of its kind's base class
    options: Options
    seed: int = 0  # of the simulated data

    @property
    def able(self) -> Capabilities:
        """What it may be given. An algorithm is run with its default test or score, which must take the table too."""
        own: Capabilities = self.plugin.capabilities
        if self.plugin.kind != "algorithm":
            return own
        kind, name = (
            ("test", self.plugin.default_test) if self.plugin.default_test else ("score", self.plugin.default_score)
        )
        if name is None:
            return own
        test: Capabilities = (
            registry().default(kind).capabilities if name == USUAL else registry().entry(kind, name).plugin.capabilities
        )
        return Capabilities(
            columns=tuple(kind for kind in own.columns if kind in test.columns),
            contexts=tuple(kind for kind in own.contexts if kind in test.contexts),
            missing=own.missing and test.missing,
            most_rows=min(filter(None, (own.most_rows, test.most_rows)), default=None),
            linear=own.linear or test.linear,
        )

    def rows(self, wanted: int) -> int:
        return min(wanted, self.able.most_rows or wanted)

    def rng(self, purpose: str) -> np.random.Generator:
        """Each purpose has a stream of its own, so that a check's data do not depend on which others run."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    @contextmanager
    def registered(self) -> Iterator[dict[str, Any]]:
        """The plugin as a spec names it. The class may be in no package, so it has a name of its own meanwhile."""
        name = f"{self.plugin.name} (under check)"
        register(self.plugin, name)
        try:
            yield {"name": name, **self.options.model_dump(mode="json")}
        finally:
            registry().remove(self.plugin.kind, name)

    def bound(self, table: Table, seed: int = 0) -> Any:
        """A test or an embedding on this table."""
        return self.plugin(table, self.options, seed)


# It raises where the plugin is at fault, and may return what it measured.
Check = Callable[[Subject], str | None]


class CheckFailed(AssertionError):
    """Says what the plugin did wrong."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise CheckFailed(fault)
