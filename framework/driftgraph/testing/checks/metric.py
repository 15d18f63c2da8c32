"""The checks of a metric, on findings that are right, empty, wrong or open, of a truth that has every part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.compare.scoring import BOUNDS, checked_value
from driftgraph.findings import Findings
from driftgraph.plugin import Truth
from driftgraph.testing.subject import Check, Subject, require

ROWS = 100
FORCE = np.repeat([0.0, 1.0], ROWS // 2)
# Edges, as source, marks, target and lag.
RIGHT = ("a-->c0", "b-->c0", "c-->d0", "d-->e0", "a-->a1")
FOUND = {
    "right": RIGHT,
    "empty": (),
    "wrong": ("c-->a0", "d-->c0", "e-->a0", "e-->b0", "e-->d0", "b-->d2"),
    "open": ("ao->c0", "b<->c0", "co-od0", "d---e0", "ao->b1"),
}
NAMES, OTHER_NAMES = "abcde", "zvywx"


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    yield "scale", scale
    yield "determinism", determinism
    yield "names", names
    yield "direction", direction


def scale(subject: Subject) -> None:
    """A comparison refuses a value that is off the declared scale. Parts of the truth may be unknown or empty."""
    require(subject.plugin.scale in BOUNDS, f"its `scale` must be one of {list(BOUNDS)}")
    metric, truth = subject.plugin(subject.options), _truth()
    confounded = replace(truth, dag=frozenset({*truth.arrows, ("h", "a"), ("h", "b")}), hidden=frozenset("h"))
    for known in (truth, confounded, Truth(truth.frame, truth.context, frozenset()), Truth(truth.frame, truth.context)):
        for found in FOUND:
            checked_value(metric, _findings(found), known)


def determinism(subject: Subject) -> None:
    require(_values(subject) == _values(subject), "a second call gives another value")


def names(subject: Subject) -> None:
    """Open marks are left out, since a metric may break their ties by name."""
    for (found, before), after in zip(_values(subject).items(), _values(subject, OTHER_NAMES).values(), strict=True):
        same = found == "open" or before == after or (None not in (before, after) and np.isclose(before, after))
        require(same, f"on {found} findings it went from {before} to {after} after renaming the variables")


def direction(subject: Subject) -> str:
    values, higher = _values(subject), subject.plugin.higher_is_better
    if higher is None or values["right"] is None or values["wrong"] is None:
        return "it does not rank these findings"
    measured = f"right findings score {values['right']:.3g}, and wrong ones {values['wrong']:.3g}"
    require((values["right"] - values["wrong"]) * (1 if higher else -1) >= 0, f"{measured}. See `higher_is_better`")
    return measured


def _values(subject: Subject, names: str = NAMES) -> dict[str, Any]:
    metric = subject.plugin(subject.options)
    return {found: checked_value(metric, _findings(found, names), _truth(names)) for found in FOUND}


@cache
def _truth(names: str = NAMES) -> Truth:
    name, values = dict(zip(NAMES, names, strict=True)), np.random.default_rng(0).normal(size=(ROWS, len(names)))
    edges = [(name[edge[0]], name[edge[4]], int(edge[5])) for edge in RIGHT]
    return Truth(
        pd.DataFrame(values, columns=list(names)).assign(time=range(ROWS)),
        context=("time",),
        dag=frozenset((cause, effect) for cause, effect, lag in edges if not lag),
        lagged=frozenset(edge for edge in edges if edge[2]),
        changing=frozenset(name["c"]),
        forces={name["c"]: FORCE},
    )


def _findings(found: str, names: str = NAMES) -> Findings:
    name, right = dict(zip(NAMES, names, strict=True)), found == "right"
    edges = [
        {"source": name[e[0]], "marks": e[1:4], "target": name[e[4]], "lag": int(e[5]), "directed": e[1:4] == "-->"}
        for e in FOUND[found]
    ]
    course = FORCE if right else np.arange(ROWS) % 2
    force = {"parents": [], "context": list(range(ROWS)), "components": [course.tolist()], "eigenvalues": [1]}
    force |= {"explained": [1], "change_points": [ROWS // 2 if right else ROWS // 5]}
    changing = [name["c" if right else "e"]] if edges else []
    return Findings.model_validate(
        {
            "variables": [{"name": each, "kind": "continuous", "missing": 0} for each in sorted(names)],
            "context": {"columns": ["time"], "kind": "time"},
            "rows": ROWS,
            "edges": [edge | {"confidence": None if found == "open" else 0.9} for edge in edges],
            "changing": changing,
            "driving_forces": dict.fromkeys(changing, force),
            "forces_estimated": True,
            "search": {"alpha": 0.05, "tests": 40, "untestable": 0, "largest_set": 2} if edges else None,
            "data_hash": "",
            **{field: [] for field in ("conflicts", "warnings", "separating_sets")},
            **{field: {} for field in ("change_tests", "seasons", "first_tests", "spec", "versions", "timings")},
        }
    )
