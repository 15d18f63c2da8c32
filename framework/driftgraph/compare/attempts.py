"""What comparisons and studies of tests share in running: supervised jobs, and a tidy table of their outcomes."""

from __future__ import annotations

import json
import os
import platform
import zlib
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

import pandas as pd

from driftgraph.compare.grid import Point
from driftgraph.engine.executor import Executor
from driftgraph.engine.executor.worker import Failure
from driftgraph.engine.store import Store
from driftgraph.spec.resources import Resources

Outcome = dict[str, Any]  # plain data, with a `status`


@dataclass(frozen=True)
class MemoryStore(Store):
    """For work without a folder, which can then still be scored anew."""

    packed: dict[str, bytes] = field(default_factory=dict)

    def get(self, key: str) -> Any:
        return json.loads(zlib.decompress(self.packed[key])) if key in self.packed else None

    def put(self, key: str, value: Any) -> None:
        self.packed[key] = zlib.compress(json.dumps(value).encode(), 1)


def attempts(
    function: Callable[[Any, Any], Outcome], jobs: Mapping[str, Any], shared: Any, where: Resources, limit: float | None
) -> Generator[tuple[str, Outcome]]:
    """Each job's key and outcome, as they finish."""
    if keys := list(jobs):
        with Executor(where.workers, where.cluster) as executor:
            for index, value in executor.attempt(function, jobs.values(), shared, limit):
                if isinstance(value, Failure):
                    yield keys[index], {"status": value.status, "message": value.message, "time_limit": limit}
                else:
                    yield keys[index], {"status": "ok", **value}


def still_holds(outcome: Outcome | None, limit: float | None) -> bool:
    """Errors and crashes may have had a passing cause, and are tried again. A timeout is, once given more time."""
    if outcome is None:
        return False
    return outcome["status"] == "ok" or (outcome["status"] == "timeout" and (limit or inf) <= outcome["time_limit"])


def tidy(rows: Iterable[tuple[Point, Point, int, Outcome]], columns: Iterable[str]) -> pd.DataFrame:
    """From the data set, variant, seed and outcome of each run."""
    names, settings, outcomes = [], [], []
    for dataset, variant, seed, outcome in rows:
        names.append({"dataset": dataset.name, "variant": variant.name, "seed": seed})
        sides = (("data", dataset), ("spec", variant))
        settings.append({f"{side}.{axis}": value for side, point in sides for axis, value in point.places.items()})
        outcomes.append({"message": ""} | outcome)
    results = pd.DataFrame(outcomes).reindex(columns=["status", *(numbers := list(columns)), "message"])
    parts = [
        pd.DataFrame(names),
        pd.DataFrame(settings).convert_dtypes(),
        results.astype(dict.fromkeys(numbers, float)),
    ]
    return pd.concat(parts, axis=1)


def machine(where: Resources) -> str:
    return "a Dask cluster" if where.cluster else f"{platform.platform()}, {os.cpu_count()} cores"
