"""When the changing mechanisms move, whether by a jump or by a smooth drift."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftgraph.data import Label
from driftgraph.findings import DrivingForce, Findings
from driftgraph.numerics.arrays import Floats

PERIODS = 12  # the busiest period is at most one of this many parts of the times
LEAST_SHARE = 0.25  # of the mechanisms, for a period to be worth naming


class Period(NamedTuple):
    start: Label
    end: Label
    variables: list[str]  # those that jumped in it, or moved fastest


class Timeline(NamedTuple):
    times: list[Label]
    speeds: dict[str, Floats]  # how far each force moves in the step to each time. NaN where it has no such step
    jumps: dict[str, list[Label]]

    def busiest(self) -> Period | None:
        """None where the mechanisms move each in its own time."""
        place = {time: index for index, time in enumerate(self.times)}
        moments = sorted(
            (index, name)
            for name, speed in self.speeds.items()
            # A smoothed force lags or leads its jumps, which are dated exactly.
            for index in [place[time] for time in self.jumps[name]] + _fastest(speed, self.jumps[name], place)
        )
        places = np.array([index for index, _ in moments])
        ends = np.searchsorted(places, places + len(self.times) // PERIODS, side="right")
        windows = (_tightest(moments[start:end]) for start, end in enumerate(ends))
        best = max(windows, key=lambda found: (len(found), min(found.values()) - max(found.values())), default={})
        if len(best) < max(2, LEAST_SHARE * len(self.speeds)):
            return None
        return Period(self.times[min(best.values())], self.times[max(best.values())], list(best))


def timeline(findings: Findings) -> Timeline | None:
    """None without forces over time."""
    forces = findings.driving_forces
    if not forces or findings.context is None or findings.context.kind == "domain":
        return None
    # Dates are ISO text, which sorts as they do.
    labels: set[Any] = {time for force in forces.values() for time in (*force.context, *force.change_points)}
    times = sorted(labels)
    speeds = {name: _speed(force, pd.Index(times)) for name, force in forces.items()}
    return Timeline(times, speeds, {name: force.change_points for name, force in forces.items()})


def _speed(force: DrivingForce, times: pd.Index) -> Floats:
    """In a panel, the mean over its units."""
    steps = np.sqrt(sum(share * np.diff(values) ** 2 for values, share in zip(force.components, force.explained)))  # noqa: B905
    domains = np.array(force.domains or [0] * len(force.context), dtype=object)
    within = domains[1:] == domains[:-1]
    places = times.get_indexer(force.context[1:])[within]
    counts = np.bincount(places, minlength=len(times))
    return np.bincount(places, np.broadcast_to(steps, within.shape)[within], len(times)) / np.where(
        counts, counts, np.nan
    )


def _fastest(speed: Floats, jumps: list[Label], place: dict[Label, int]) -> list[int]:
    """The moment of the fastest movement, unless that is one of the jumps or there is none."""
    peak = int(np.nan_to_num(speed).argmax())
    return [peak] if speed[peak] > 0 and all(abs(place[time] - peak) > len(speed) // PERIODS for time in jumps) else []


def _tightest(moments: list[tuple[int, str]]) -> dict[str, int]:
    """Each variable's first moment."""
    first: dict[str, int] = {}
    for index, name in moments:
        first.setdefault(name, index)
    return first
