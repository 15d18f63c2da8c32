"""Worlds with a known effect of x on y, each with the graph that a search might find in it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from driftgraph.data import Node
from driftgraph.models import Models
from driftgraph.plugin import Proposal
from driftgraph.stages.questions import with_total_effects
from shift_samples import known, with_memory

ORDERED = {"tiers": [["*"], ["x"], ["y"]]}


def totals(frame, edges, question=("x", "y"), odds=None, factor=None, **fields):
    """With `odds`, each edge has that chance of a hidden cause, as the default search gives one."""
    study, discovery = study_with(frame, edges, factor, **fields)
    if odds is not None:
        reasons = {edge: Proposal(*edge, 1 - odds, "test", hidden=odds) for edge in discovery.pattern.graph.edges}
        discovery = replace(discovery, pattern=replace(discovery.pattern, reasons=reasons))
    settings = study.settings.model_validate(study.settings.to_dict() | {"effects": [question]})
    return with_total_effects(replace(study, settings=settings), discovery).findings["total_effects"]


def total(*args, **fields):
    return totals(*args, **fields)[0]


def study_with(frame, edges, factor=None, **fields):
    """`factor` gives the estimate of a hidden factor from the table's values. It needs a table without a context."""
    study, discovery = known(pd.DataFrame(frame), edges, **fields)
    table = study.table.with_structure(is_examined=bool(study.table.context and study.table.context.has_time))
    if factor:
        table = table.with_nodes([Node("(hidden factor)", "continuous", is_hidden=True)], [factor(table.values)])
        graph = replace(discovery.pattern.graph, size=len(table.nodes))
        discovery = replace(discovery, pattern=replace(discovery.pattern, graph=graph))
    return replace(study, table=table, models=Models(table)), discovery


class World(NamedTuple):
    truth: float
    frame: dict
    edges: list[str]
    fields: dict

    def effect(self):
        return total(self.frame, self.edges, **self.fields)


def missed_edge(rng):
    x, y = rng.normal(size=(2, 200))
    return World(0.1, {"x": x, "y": y + 0.1 * x}, [], {"knowledge": ORDERED})


def missed_edge_to_a_mediator(rng):
    x, m, y = rng.normal(size=(3, 200))
    m += 0.1 * x
    return World(0.8, {"x": x, "m": m, "y": y + x / 2 + 3 * m}, ["x --> y", "m --> y"], {})


def weak_confounders_with_gaps(rng):
    background = rng.normal(size=(12, 400))
    x = 0.15 * background.sum(axis=0) + rng.normal(size=400)
    y = x / 2 + 0.15 * background.sum(axis=0) + rng.normal(size=400)
    background[rng.random(background.shape) < 0.05] = np.nan
    frame = {f"w{k}": column for k, column in enumerate(background)}
    return World(0.5, frame | {"x": x, "y": y}, ["x --> y"], {"knowledge": ORDERED})


def more_columns_than_can_be_held(rng):
    background = rng.normal(size=(70, 200))
    x = 0.4 * background[:3].sum(axis=0) + rng.normal(size=200)
    y = x / 2 + 0.4 * background[:3].sum(axis=0) + rng.normal(size=200)
    frame = {f"w{k}": column for k, column in enumerate(background)}
    return World(0.5, frame | {"x": x, "y": y}, ["x --> y"], {"knowledge": ORDERED})


def treatment_that_is_rare_where_it_helps(rng):
    others = rng.normal(size=(7, 1000))
    x = rng.random(1000) < 1 / (1 + np.exp(1 + others[6]))
    frame = {f"w{k}": column for k, column in enumerate(others)} | {"x": x * 1}
    frame["y"] = x * (1 + 2 * others[6]) + others.sum(axis=0) + rng.normal(size=1000)
    return World(1, frame, [*(f"w{k} --> y" for k in range(7)), "x --> y"], {"knowledge": ORDERED})


def faint_curve_between_two_values(rng):
    x, y = rng.uniform(-2, 2, 300), rng.normal(size=300)
    question = {"cause": "x", "outcome": "y", "values": [0, 1.8]}
    return World(0.12 * 1.8**2, {"x": x, "y": y + 0.12 * x * x}, [], {"knowledge": ORDERED, "question": question})


def experiment_that_sets_a_mediator(rng):
    run, (x, m, y) = np.repeat(["usual", "set"], 200), rng.normal(size=(3, 400))
    m += x * (run == "usual")
    fields = {"context": "run", "changing": "m", "interventions": {"set": ["m"]}}
    return World(1, {"x": x, "m": m, "y": y + m, "run": run}, ["x --> m", "m --> y"], fields)


def hidden_factor(rng):
    factor, x, y, *others = rng.normal(size=(11, 800))
    frame = {f"w{k}": column + factor for k, column in enumerate(others)} | {"x": x + factor}
    frame["y"] = frame["x"] / 2 + factor + y
    return World(0.5, frame, ["x --> y"], {"factor": lambda values: values.mean(axis=0)})


def feedback(rng, rows=600):
    """A pulse in x moves y by 0.4, 0.44, 0.316 and 0.162 at lags 1 to 4. Held at 1, it brings y to 0.8."""
    x, y = rng.normal(size=(2, rows))
    for t in range(1, rows):
        x[t], y[t] = x[t] + 0.6 * x[t - 1] - 0.3 * y[t - 1], y[t] + 0.5 * y[t - 1] + 0.4 * x[t - 1]
    time = np.arange(rows)
    frame = {"x": x + time / 100, "y": y + time / 50 + np.sin(time / 90), "t": time}
    return frame, ["x[t-1] --> x", "y[t-1] --> x", "y[t-1] --> y", "x[t-1] --> y"], {"context": "t", "changing": "xy"}


def pulse_under_trends_and_feedback(rng):
    frame, edges, fields = feedback(rng)
    return World(0.162, frame, edges, fields | {"question": ("x[t-4]", "y")})


SUSTAINED = {"question": {"cause": "x", "outcome": "y", "sustained": True}}


def lasting_change_under_trends_and_feedback(rng):
    frame, edges, fields = feedback(rng)
    return World(0.8, frame, edges, fields | SUSTAINED)


def lasting_change_through_a_slow_mediator(rng):
    z, x, m, y = rng.normal(size=(4, 800))
    x = with_memory(x + z, 0.5)
    m = with_memory(m + x / 2, 0.7)
    frame = {"z": z, "x": x, "m": m, "y": y + z + 0.6 * np.roll(m, 1), "t": np.arange(800)}
    edges = ["z --> x", "z --> y", "x --> m", "m[t-1] --> y", "x[t-1] --> x", "m[t-1] --> m"]
    return World(1, frame, edges, {"context": "t"} | SUSTAINED)


def panel(units, waves, **columns):
    unit, time = np.divmod(np.arange(units * waves), waves)
    shaped = {name: np.broadcast_to(values, (units, waves)).ravel() for name, values in columns.items()}
    return shaped | {"unit": [f"u{k}" for k in unit], "t": time}


PANEL = {"context": ["unit", "t"], "changing": "y"}


def pulse_in_a_short_panel(rng):
    levels, (x, y) = rng.normal(size=(150, 1)), rng.normal(size=(2, 150, 28))
    x = levels + with_memory(x, 0.5)
    y = with_memory(np.roll(x, 1, axis=1) / 2 + levels + y, 0.5)
    edges = ["x[t-1] --> x", "x[t-1] --> y", "y[t-1] --> y"]
    fields = PANEL | {"changing": "xy", "question": ("x[t-2]", "y")}
    return World(0.5, panel(150, 8, x=x[:, 20:], y=y[:, 20:]), edges, fields)


def feedback_in_a_short_panel(rng):
    levels, (x, y) = rng.normal(size=150), rng.normal(size=(2, 28, 150))
    for t in range(1, 28):
        x[t] += levels - 0.6 * y[t - 1]
        y[t] += levels + x[t] / 2
    fields = PANEL | {"changing": "xy"}
    return World(0.5, panel(150, 6, x=x[22:].T, y=y[22:].T), ["y[t-1] --> x", "x --> y"], fields)


def arm_that_is_fixed_for_each_unit(rng):
    x, age = np.arange(24)[:, None] % 3 == 0, rng.normal(size=(24, 1))
    y = x + age + rng.normal(size=(24, 1)) + rng.normal(size=10) + rng.normal(size=(24, 10))
    knowledge = {"randomized": ["x"], "exogenous": ["age"]}
    return World(1, panel(24, 10, x=x * 1, age=age, y=y), [], PANEL | {"knowledge": knowledge})


def two_groups_before_and_after(rng):
    group = np.arange(100)[:, None] % 2
    x = group * np.arange(2)
    y = 1.5 * x + 3 * group + 2 * np.arange(2) + rng.normal(size=(100, 1)) + rng.normal(size=(100, 2))
    return World(1.5, panel(100, 2, x=x, y=y), [], PANEL)


def two_long_series_before_and_after(rng):
    x = np.outer([0, 1], np.arange(150) >= 90)
    y = x + rng.normal(size=150).cumsum() + with_memory(rng.normal(size=(2, 150)), 0.6)
    return World(1, panel(2, 150, x=x, y=y), [], PANEL)


def staggered_policy_whose_effect_grows(rng):
    age = np.arange(12) - np.resize([2, 5, 8, 99], (48, 1))
    effect = np.maximum(age + 1, 0) / 2
    y = effect + rng.normal(size=(48, 1)) + rng.normal(size=12) + rng.normal(size=age.shape)
    return World(effect[age >= 0].mean(), panel(48, 12, x=(age >= 0) * 1, y=y), [], PANEL)


def law_for_all_units_at_once(rng):
    x = (np.arange(40) >= 25) * 1
    y = -2 * x + np.arange(40) / 10 + rng.normal(size=40) + rng.normal(size=(20, 1)) + rng.normal(size=(20, 40))
    return World(-2, panel(20, 40, x=x, y=y), [], PANEL)


def price_in_steps_under_drift_and_memory(rng):
    time = np.arange(480)
    x = np.repeat(rng.choice([8.0, 9, 10, 12], 12), 40)
    y = -x + 3 * np.sin(time / 80) + with_memory(rng.normal(size=480), 0.6)
    fields = {"context": "t", "changing": "xy", "jumps": {"y": list(range(40, 480, 40))}}
    return World(-1, {"x": x, "y": y, "t": time}, ["y[t-1] --> y"], fields)


def short_campaigns(rng):
    time = np.arange(365)
    x = (time % 70 < 7) * 1
    fields = {"context": "t", "changing": "xy", "jumps": {"y": (np.flatnonzero(np.diff(x)) + 1).tolist()}}
    return World(2, {"x": x, "y": 2 * x + time / 100 + rng.normal(size=365), "t": time}, [], fields)


def lasting_step_that_builds_up_slowly(rng):
    x = np.repeat(rng.choice([8.0, 9, 10, 12], 20), 20)
    y = with_memory((x - 10) / 2 + rng.normal(size=400), 0.8)
    return World(2.5, {"x": x, "y": y, "t": np.arange(400)}, ["y[t-1] --> y"], {"context": "t"} | SUSTAINED)


def flag_on_a_series_that_wanders(rng):
    time = np.arange(300)
    y = 3 * (time >= 200) + with_memory(rng.normal(size=300), 0.85)
    return World(3, {"x": (time >= 200) * 1, "y": y, "t": time}, [], {"context": "t", "changing": "xy"})


WORLDS = [
    missed_edge,
    missed_edge_to_a_mediator,
    weak_confounders_with_gaps,
    more_columns_than_can_be_held,
    treatment_that_is_rare_where_it_helps,
    faint_curve_between_two_values,
    experiment_that_sets_a_mediator,
    hidden_factor,
    pulse_under_trends_and_feedback,
    lasting_change_under_trends_and_feedback,
    lasting_change_through_a_slow_mediator,
    pulse_in_a_short_panel,
    feedback_in_a_short_panel,
    arm_that_is_fixed_for_each_unit,
    two_groups_before_and_after,
    two_long_series_before_and_after,
    staggered_policy_whose_effect_grows,
    law_for_all_units_at_once,
    price_in_steps_under_drift_and_memory,
    short_campaigns,
    lasting_step_that_builds_up_slowly,
    flag_on_a_series_that_wanders,
]
