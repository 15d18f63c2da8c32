"""Findings written out by hand, so that the report's tests do not move when the search is tuned."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from driftgraph import Result
from driftgraph.engine import Findings

HOSTILE = [
    "<script>alert(1)</script>",
    "=1+1",
    'a"b',
    "$x^$",
    "温度",
    "back\\",
    "&amp;",
    "_under",
    "graph",
    "a: b -> c",
]
MARKS = ("-->", "o->", "<->", "o-o", "---")
DATES = [f"2020-{month:02}-01" for month in range(1, 13)]

names_lists = st.lists(
    st.one_of(st.sampled_from(HOSTILE), st.text(min_size=1, max_size=6)), min_size=2, max_size=7, unique=True
)


def edge(source, target, directed=True, **fields):
    found = {"p_value": 1e-5, "strength": 0.4, "rows": 120}
    rule = {"oriented_by": "meek", "confidence": 1.0} if directed else {}
    return {"source": source, "target": target, "directed": directed, **found, **rule, **fields}


def marked(source, target, marks, confidence=None, hidden=0.05, **fields):
    """An edge of format 2, with calibrated probabilities if it has a confidence."""
    sure = {"confidence": confidence, "hidden": confidence and hidden, "oriented_by": None}
    return edge(source, target, marks == "-->", marks=marks, **sure | fields)


def change(variable, aspect, size, strength, **fields):
    bounds = {"low": size - 0.1 * abs(size), "high": size + 0.1 * abs(size)}
    return {
        "variable": variable,
        "aspect": aspect,
        "size": size,
        "strength": strength,
        "p_value": 1e-9,
        **bounds,
    } | fields


def banded(values, **fields):
    return {"values": values, "low": [v - 0.2 for v in values], "high": [v + 0.2 for v in values], **fields}


def force(context=DATES, **fields):
    wave = np.cos(np.linspace(0, 3, len(context))).round(3)
    shape = {"components": [wave.tolist(), (wave**2).tolist()], "eigenvalues": [3.0, 1.0], "explained": [0.75, 0.25]}
    return {"parents": [], "context": context, "change_points": [], **shape, **fields}


def result(names, edges=(), context=None, **fields):
    """`context` may be just its kind. The first tests' p-values are 0.5, 0.501 and so on."""
    plain = {
        "variables": [{"name": name, "kind": "continuous", "missing": 0} for name in names],
        "context": {"columns": ["site", "when"] if context == "panel" else ["when"], "kind": context}
        if isinstance(context, str)
        else context,
        "rows": 120,
        "edges": list(edges),
        "conflicts": [],
        "changing": list(fields.get("driving_forces", ())),
        "change_tests": {},
        "driving_forces": {},
        "seasons": {},
        "warnings": [],
        "separating_sets": [],
        "first_tests": {"p_values": [0.5 + k % 400 / 1000 for k, _ in enumerate(combinations(names, 2))]},
        "search": {"alpha": 0.05, "tests": 30, "untestable": 0, "largest_set": 2},
        "spec": {
            "data": None,
            "algorithm": {"name": "gone"},
            "test": {"name": "gone"},
            "graph_backend": {"name": "gone"},
        },
        "data_hash": "0" * 64,
        "versions": {"driftgraph": "0"},
        "timings": {},
    }
    return Result(Findings.model_validate(plain | fields))


def weather():
    """One of everything that a time series can give."""
    return result(
        ["cloud", "mud", "rain", "sun", "tide", "wind"],
        [
            edge("cloud", "rain", oriented_by="colliders", score=2e-7, confidence=0.98, strength=0.7, given=["when"]),
            edge("wind", "rain", oriented_by="colliders", score=2e-7, confidence=0.98, strength=0.09, p_value=0.02),
            edge("rain", "mud", oriented_by="meek", score=1, confidence=0.9, strength=0.5, p_value=0.004),
            edge("cloud", "sun", False, doubt="the tests point both ways", strength=0.3, p_value=3e-10),
            edge("rain", "rain", lag=1, oriented_by="time", strength=0.2, p_value=0.0002),
        ],
        "time",
        conflicts=[{"nodes": ["cloud", "sun"], "reason": "the tests point both ways"}],
        driving_forces={"rain": force(parents=["cloud", "wind"], change_points=["2020-07-01"])},
        change_tests={"rain": {"p_value": 0.003, "strength": 0.31}, "mud": {"p_value": 0.6, "given": ["rain"]}},
        seasons={"sun": [12.0]},
        separating_sets=[
            {"nodes": ["cloud", "mud"], "p_value": 0.07, "given": ["rain", "when"], "rows": 118},
            {"nodes": ["mud", "rain[t-1]"], "p_value": 0.44, "given": ["rain"]},
        ],
        stability={
            "resamples": 20,
            "edges": [
                {"source": "rain", "target": "cloud", "lag": 0, "adjacent": 0.95, "forward": 0.1, "backward": 0.8},
                {"source": "tide", "target": "wind", "lag": 0, "adjacent": 0.25, "forward": 0, "backward": 0},
            ],
            "changing": {"rain": 0.85},
            "bands": {"rain": {"low": [-1.5] * 12, "high": [1.5] * 12}},
        },
        warnings=["'id' was set aside."],
    )


def plant():
    """Every mark, and changes by domain."""
    sites = ["Lille", "Lyon", "Metz", "Nice"]
    effect = {"sign": 1, "effect": 2.5, "effect_low": 2.25, "effect_high": 2.75}
    return result(
        ["flow", "heat", "noise", "pressure", "valve", "wear"],
        [
            marked("flow", "pressure", "-->", 0.97, 0.01, strength=0.8, why=["Only so is the noise even."], **effect),
            marked("valve", "flow", "o->", 0.62, 0.35, sign=-1, effect=-1234.5, effect_low=-1300, effect_high=-1100),
            marked("heat", "wear", "<->", 0.04, 0.93),
            marked("heat", "noise", "o-o", 0.55, 0.1, sign=0, effect=0.01),
            marked("pressure", "wear", "---", 0.48, 0.04),
        ],
        context={"columns": ["site"], "kind": "domain"},
        driving_forces={"pressure": force(sites, parents=["flow"]), "heat": force(sites)},
        changes=[
            change("heat", "spread", 2.0, 0.06, domain="Nice"),
            change("pressure", "level", 3.2, 0.64, domain="Lyon", given=["flow"]),
            change("pressure", "gain", -0.5, 0.3, domain="Metz", parent="flow", given=["flow"]),
        ],
        courses={
            "pressure": [
                banded([10, 13.2, 10, 10], aspect="level", context=sites),
                banded([2.5, 2.5, 2, 2.5], aspect="gain", parent="flow", context=sites),
            ]
        },
        effect_curves=[banded([1, 3, 6], source="flow", target="pressure", at=[0, 1, 2])],
        total_effects=[
            {"cause": "flow", "outcome": "pressure", "status": "estimated", "value": 2.5, "low": 2.25, "high": 2.75},
            {"cause": "heat", "outcome": "noise", "status": "can't tell", "reason": "Their edge is open."},
        ],
        extras={"mine": {"score": -12.5, "note": "<b>bold</b>"}},
    )


def incident():
    """A root cause, a hidden factor, and named seasons."""
    causes = [
        {"variable": "db", "changed": True, "score": 9.1, "p_value": 1e-8, "share": 0.82, "low": 0.7, "high": 0.9}
        | {"aspect": "level", "size": -40.0, "unless": ["cache"]},
        {"variable": "cache", "changed": True, "score": 4.0, "p_value": 0.001, "share": 0.18, "low": 0.1, "high": 0.3},
        {"variable": "latency", "changed": False, "score": 0.2, "p_value": 0.7, "share": 0.0},
    ]
    return result(
        ["cache", "db", "latency"],
        [marked("db", "latency", "-->", 0.9), marked("cache", "latency", "o->", 0.6, 0.4, lag=1)],
        context={"columns": ["when"], "kind": "time", "step_seconds": 3600},
        incident={"start": "2020-09-01", "rows": 40, "usual_rows": 80, "outcome": "latency", "usual": 120.0}
        | {"shift": -55.0, "low": -60.0, "high": -50.0},
        root_causes=causes,
        driving_forces={"db": force(change_points=["2020-09-01"])},
        changes=[change("db", "level", -40.0, 0.5, start="2020-09-01", end="2020-12-01")],
        courses={
            "db": [
                banded([50] * 8 + [10] * 4, aspect="level", context=DATES),
                banded([2.0, 2.1] * 6, aspect="spread", context=DATES),
            ]
        },
        hidden_factors=[
            {"loadings": {"cache": 0.8, "db": -0.6, "latency": 0.02}, "explained": 0.4, "context": DATES}
            | {"course": [0.0] * 11 + [2.0]}
        ],
        seasons={"cache": [168.0, 24.0], "db": [24.0, 168.0], "latency": [50.0]},
    )


def panel(units=40):
    """The unit u7 has a level of its own, and u3 one from the third wave on."""
    names = [f"u{k}" for k in range(units) for _ in range(4)]
    values = np.random.default_rng(0).normal(0, 0.1, len(names)) + 3 * (np.array(names) == "u7")
    income = force([1, 2, 3, 4] * units, domains=names, components=[values.round(3).tolist()], explained=[0.9])
    return result(
        ["income", "mood"],
        context="panel",
        driving_forces={"income": income},
        changes_with={"income": ["domain"]},
        changes=[
            change("income", "level", 900.0, 0.7, domain="u7"),
            change("income", "level", -200.0, 0.2, domain="u3", start=3, end=4),
        ],
    )


def hostile():
    """A chain of awkward names, whose domains have them too."""
    edges = [edge(a, b, index != 1, given=HOSTILE[:2]) for index, (a, b) in enumerate(zip(HOSTILE, HOSTILE[1:]))]  # noqa: B905, RUF007
    forces = {name: force(HOSTILE, parents=HOSTILE[3:5]) for name in HOSTILE[:4]}
    return result(HOSTILE, edges, "domain", driving_forces=forces, warnings=HOSTILE)


def estimated():
    """A linear estimate, a histogram with a continuous and a categorical parent, and an unknown one."""
    bins, groups = {"name": "dose", "edges": [0, 1, 3]}, {"name": "$g_$", "values": ["_a", "$b^$"]}
    cells = [
        {
            "levels": [dose, group],
            "rows": 50,
            "probabilities": [0.8 - 0.4 * dose - 0.2 * group, 0.2 + 0.4 * dose + 0.2 * group],
        }
        for dose in (0, 1)
        for group in (0, 1)
    ]
    common = {"status": "estimated", "rows": 200}
    estimates = {
        "dose": {"status": "unknown", "reason": "Its edge to 'age' has no direction."},
        "level": common | {
            "method": "linear", "parents": ["dose"], "strength": {"dose": -2.0}, "intervals": {"dose": [-2.5, -1.5]},
            "intercept": 1.0, "noise": 0.5, "ranges": {"dose": [0, 3]},
        },
        "risk": common | {
            "method": "histogram", "parents": ["dose", "$g_$"], "strength": {"dose": 0.8, "$g_$": 0.4},
            "intervals": {"dose": [0.6, 1.0], "$g_$": [0.1, 0.7]}, "axis": {"name": "risk", "edges": [0, 1, 5]},
            "parent_axes": [bins, groups], "cells": cells,
        },
    }  # fmt: skip
    return result(
        ["$g_$", "age", "dose", "level", "risk"],
        [edge("age", "dose", False), edge("dose", "level"), edge("dose", "risk"), edge("$g_$", "risk")],
        estimates=estimates,
        markov_confirmed=True,
        triples=[{"nodes": ["age", "dose", "risk"], "mark": "ambiguous"}],
    )


@st.composite
def results(draw, names=names_lists, marks=MARKS):
    """Any acyclic mix of marks and lags."""
    names, edges = draw(names), []
    for a, b in combinations(draw(st.permutations(names)), 2):
        if kind := draw(st.sampled_from([None, *marks])):
            test = {"p_value": draw(st.floats(0, 0.05)), "strength": draw(st.none() | st.floats(0, 1))}
            edges.append(marked(a, b, kind, **test))
    lags = draw(st.sets(st.tuples(st.sampled_from(names), st.sampled_from(names), st.integers(1, 2)), max_size=3))
    edges += [marked(a, b, draw(st.sampled_from(marks)), lag=lag) for a, b, lag in sorted(lags)]
    return result(names, edges, "time")
