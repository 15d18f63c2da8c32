"""The checks of a simulator, drawn as a spec draws it."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import TopologicalSorter

from driftgraph.api.queries import ci_test
from driftgraph.data import build_table
from driftgraph.data.reading import read_frame
from driftgraph.plugin import World
from driftgraph.simulate import Simulation
from driftgraph.testing.subject import Check, Subject, require

ROWS = 600
WORLDS = 4
MOST_VARIABLES = 10  # of each world, whose independences are tested
ALPHA, MOST_DENIED = 1e-4, 0.15


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    for check in (world, determinism, seeds, truth):
        yield check.__name__, check


def world(subject: Subject) -> None:
    """Drawing refuses a truth that has a cycle, or that names no column."""
    for rows in (ROWS, 2 * ROWS):
        drawn = _draw(subject, 0, rows)
        require(len(drawn.frame) == rows, f"asked for {rows} rows, it gives {len(drawn.frame)}")
        build_table(read_frame(drawn.frame), list(drawn.context_columns))


def determinism(subject: Subject) -> None:
    first, again = (_draw(subject, 0) for _ in range(2))
    same = first.frame.equals(again.frame) and (first.arrows, first.lagged) == (again.arrows, again.lagged)
    require(same, "the same seed draws another world. Every random choice must come from `rng`")


def seeds(subject: Subject) -> None:
    require(not _draw(subject, 0).frame.equals(_draw(subject, 1).frame), "two seeds draw the same table")


def truth(subject: Subject) -> str:
    """By the usual test, each variable is independent of the earlier ones given its parents and the context."""
    p_values = [p_value for seed in range(WORLDS) for p_value in _implied_independences(_draw(subject, seed))]
    if not p_values:
        return "its truth implies no independence that can be tested"
    denied = [question for question, p_value in p_values if p_value < ALPHA]
    measured = f"the data deny {len(denied)} of {len(p_values)} independences that its arrows imply"
    require(len(denied) <= MOST_DENIED * len(p_values), f"{measured}, such as {''.join(denied[:1])}")
    return measured


def _implied_independences(drawn: World) -> Iterator[tuple[str, float]]:
    if drawn.lagged or drawn.flaws:
        return
    names = [*drawn.hidden, *drawn.variables]
    parents = {name: sorted(cause for cause, effect in drawn.arrows if effect == name) for name in sorted(names)}
    order = [name for name in TopologicalSorter(parents).static_order() if name not in drawn.hidden][:MOST_VARIABLES]
    context = list(drawn.context_columns)
    test = ci_test(drawn.frame[order + context], context=context, lags=0, columns=order)
    for place, name in enumerate(order):
        for other in order[:place] if drawn.hidden.isdisjoint(parents[name]) else ():
            if other not in parents[name] and drawn.frame[[name, other, *parents[name]]].nunique().min() > 1:
                yield f"{name} and {other} given {parents[name]}", test.p_value(name, other, parents[name] + context)


def _draw(subject: Subject, seed: int, rows: int = ROWS) -> World:
    with subject.registered() as choice:
        name, seed = choice.pop("name"), WORLDS * subject.seed + seed
        return Simulation(simulate=name, rows=rows, seed=seed, **choice).draw()
