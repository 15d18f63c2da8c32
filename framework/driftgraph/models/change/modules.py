"""The scores and the report of a table's variable, given some parents."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from driftgraph.data import Context, Label
from driftgraph.models.cache import memoized
from driftgraph.models.change.report import ChangeReport, detect_change
from driftgraph.models.change.traces import MOST_TRACES, traces_of
from driftgraph.models.change.verdicts import by_domain
from driftgraph.models.mechanism.scores import Scores
from driftgraph.models.mechanism.terms import module_terms, term_of
from driftgraph.models.models import Models
from driftgraph.numerics.arrays import Floats, Ints, as_span

FEWEST_ROWS = 20
ROWS_PER_CONTROL = 10
MOST_CONTROL_CELLS = 15 * 10**6  # functions x rows


class Steady(NamedTuple):
    """A mechanism that is fitted as if nothing changed, as `detect_change` takes it."""

    columns: list[Scores]
    context: Context
    controls: Floats
    remembers: bool


def module_scores(
    models: Models, variable: int, parents: Iterable[int], breaks: tuple[int, ...] | None
) -> tuple[Ints, Iterator[Scores]]:
    """The complete rows, and their scores for each of the variable's columns. `breaks` are as for `Models.fit`."""
    table, parents = models.table, sorted(parents)
    gains = [term_of(table, parent) for parent in parents]
    terms = tuple(module_terms(table, variable, parents))
    if breaks is None:  # the parents' own past would soak up more of a unit's level
        terms = tuple(term for term in terms if term in gains or term[0] in table.exogenous)
    mechanisms, observed = models.fit_in_logs(variable, terms, breaks), models.observe(variable, terms)
    columns = zip(mechanisms, observed.targets, strict=False)
    return observed.rows, (mechanism.scores(observed.values, target, gains) for mechanism, target in columns)


@memoized
def change_report(models: Models, variable: int, parents: frozenset[int]) -> ChangeReport:
    """From the mechanism that is fitted as if nothing changed."""
    if (steady := _steady(models, variable, parents)) is None:
        return ChangeReport()
    return detect_change(*steady)


def series_of(models: Models, variable: int, parents: frozenset[int]) -> tuple[Ints, Floats] | None:
    """The stamps and the (traces, stamps) series that `change_report` segments."""
    if (steady := _steady(models, variable, parents)) is None:
        return None
    return traces_of(*steady).over_time(steady.context)


@memoized
def standing_out(models: Models, variable: int, parents: frozenset[int]) -> dict[Label, float]:
    """For each domain against the others, the mean chi-square of the traces that `change_report` compares."""
    if (steady := _steady(models, variable, parents)) is None:
        return {}
    return by_domain(traces_of(*steady), steady.context)


def _steady(models: Models, variable: int, parents: frozenset[int]) -> Steady | None:
    """A variable's own past would hide a step, so only a short panel holds it. Elsewhere the null has a memory."""
    table, context = models.table, models.table.context
    assert context
    own = {parent for parent in parents if table.variable_of(parent) == variable}
    held = sorted(parents if context.is_short_panel else parents - own)
    rows, scores = module_scores(models, variable, held, None)
    columns = list(islice(scores, MOST_TRACES))
    if len(rows) < FEWEST_ROWS or not columns or columns[0].mechanism.freedom < FEWEST_ROWS // 2:
        return None
    each = min(len(rows) // ROWS_PER_CONTROL, MOST_CONTROL_CELLS // len(rows)) // max(len(held), 1)
    curves = [models.basis(parent)[:each, as_span(rows)] for parent in held]
    controls = np.concatenate([np.empty((0, len(rows)), dtype=np.float32), *curves])
    return Steady(columns, context if len(rows) == table.rows else context.take(rows), controls, bool(own))
