"""A data set in words."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any

from driftgraph.plugin import Truth
from driftgraph.simulate import Simulation
from driftgraph.simulate.sortability import sortability


def describe_case(source: Any, case: Truth) -> str:
    context = f", with the context {' and '.join(case.context)}" if case.context else ""
    size = f"{len(case.frame):,} rows of {len(case.variables):,} variables{context}."
    if isinstance(source, Simulation):
        return f"{size} {describe_simulation(source)}"
    origin = f"The file {source.name}." if isinstance(source, Path) else "A given table."
    facts = {"arrows": case.dag and case.arrows, "lagged arrows": case.lagged, "changing mechanisms": case.changing}
    known = ", ".join(f"{what}: {len(items)}" for what, items in facts.items() if items is not None)
    truth = f"True {known}." if known else "Its truth is not known."
    return f"{size} {origin} {truth} Every seed has the same rows, so scores have no interval."


def describe_sortability(case: Truth) -> str:
    variance, r2 = (sortability(case.frame[case.variables], case.arrows, by) for by in ("variance", "r2"))
    return (
        ""
        if variance is None or r2 is None
        else f"Its varsortability is {variance:.2f}, and its R2-sortability {r2:.2f}."
    )


def describe_simulation(simulation: Simulation) -> str:
    summary = " ".join(inspect.cleandoc(simulation.entry.plugin.__doc__ or "").partition("\n\n")[0].split())
    fields = simulation.model_dump(include={"missing", "hidden"}, exclude_defaults=True) | (
        simulation.model_extra or {}
    )
    settings = ", ".join(f"{name} = {value}" for name, value in fields.items() if value is not None)
    drawn = f"Drawn anew for each seed by the simulator {simulation.simulate}{f' ({settings})' if settings else ''}."
    return f"{drawn} {summary}".strip()
