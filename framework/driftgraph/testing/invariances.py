"""What must not change a plugin's output. Each kind supplies a probe, which boils its output down to numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from driftgraph.testing.samples import Sample, networks
from driftgraph.testing.subject import Check, CheckFailed, Subject, require

Readings = Mapping[str, float]  # on a scale of about 0 to 1; one that is absent is 0
Probe = Callable[[Subject, Sample, int], Readings]  # the last argument is the plugin's seed

TOLERANCE = 2e-3  # single precision
SEEDS = 8
STANDARD_ERRORS = 6
RANDOM_TOLERANCE = 0.02


def invariance_checks(subject: Subject, probe: Probe, tolerance: float = TOLERANCE) -> Iterator[tuple[str, Check]]:
    originals = [(sample, cache(partial(probe, subject, sample))) for sample in networks(subject)]

    def unchanged_by(change: Callable[[Sample], Sample], how: str, subject: Subject) -> None:
        for sample, before in originals:
            require_alike(before, partial(probe, subject, change(sample)), f"{how}, on {sample}", tolerance)

    def determinism(subject: Subject) -> None:
        for sample, before in originals:
            require_equal(before(0), probe(subject, sample, 0), f"a second run, on {sample}", 1e-9)

    yield "determinism", determinism
    yield "column-order", partial(unchanged_by, _reordered, "renaming the columns, which reorders nodes and rows")
    if "continuous" in subject.able.columns:
        yield "units", partial(unchanged_by, _in_other_units, "a change of units")
    if "categorical" in subject.able.columns or {"domain", "panel"}.intersection(subject.able.contexts):
        yield "labels", partial(unchanged_by, _relabelled, "relabelling categories and domains")


def leaves_table(use: Callable[[Sample, Any], object], subject: Subject) -> None:
    """Every plugin of a run reads the same arrays."""
    for sample in networks(subject):
        used, fresh = sample.table(), sample.table()
        use(sample, subject.bound(used))
        after, before = (np.array([*table.values, *map(table.scores, table.variables)]) for table in (used, fresh))
        require(np.array_equal(before, after, equal_nan=True), "it writes into the table's values or scores")


def require_equal(before: Readings, after: Readings, how: str, tolerance: float = TOLERANCE) -> None:
    _require_close([before], [after], how, tolerance)


def require_alike(
    before: Callable[[int], Readings],
    after: Callable[[int], Readings],
    how: str,
    tolerance: float = TOLERANCE,
    seeds: int = SEEDS,
) -> None:
    """Equal or, where the output depends on the seed, equal on average over seeds."""
    try:
        require_equal(before(0), after(0), how, tolerance)
    except CheckFailed:
        _require_close([*map(before, range(seeds))], [*map(after, range(seeds))], how, tolerance)


def _require_close(before: list[Readings], after: list[Readings], how: str, tolerance: float) -> None:
    for label in sorted(set().union(*before, *after)):
        # An untestable query reads as -1, so that it equals only another one.
        values = np.nan_to_num([[each.get(label, 0.0) for each in side] for side in (before, after)], nan=-1)
        (first, second), error = values.mean(axis=1), np.sqrt(values.var(axis=1).sum() / max(len(before) - 1, 1))
        slack = STANDARD_ERRORS * error + RANDOM_TOLERANCE if error > 1e-9 else 0
        require(abs(first - second) <= tolerance + slack, f"{label} went from {first:.4g} to {second:.4g} after {how}")


def _reordered(sample: Sample) -> Sample:
    return replace(sample, prefixes="zyxw")


def _in_other_units(sample: Sample) -> Sample:
    scales = zip(sample.kinds.items(), (1000, 30, 0.2, 0.001), strict=True)
    return sample.changed(**{r: s * (sample.columns[r] + 5) for (r, kind), s in scales if kind == "continuous"})


def _relabelled(sample: Sample) -> Sample:
    columns = {role: (sample.columns[role] + 2) % 3 for role, kind in sample.kinds.items() if kind == "categorical"}
    if "site" in sample.columns:
        columns["site"] = np.array([f"s{(3 * int(site[1:]) + 5) % 8}" for site in sample.columns["site"]])
    return sample.changed(**columns)
