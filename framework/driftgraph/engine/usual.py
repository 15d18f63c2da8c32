"""The graph of a table's usual rows. An incident's own rows would add edges, and turn arrows round."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from driftgraph.data import Table
from driftgraph.data.names import column_and_lag
from driftgraph.engine.knowledge import with_required_lags
from driftgraph.engine.prepare import build_study, create
from driftgraph.engine.validation import check_discovery
from driftgraph.errors import DataError, SpecError
from driftgraph.numerics.arrays import Bools
from driftgraph.plugin import Algorithm, Discovery, Progress, Study, blamed_on
from driftgraph.spec import Spec
from driftgraph.stages import with_time_structure
from driftgraph.stages.changes import with_change_tests
from driftgraph.stages.fitted_graph import FittedGraph
from driftgraph.stages.root_causes.rows import FEWEST_USUAL_ROWS, learning_split
from driftgraph.stages.root_causes.usual import UsualGraph


def usual_graph(study: Study, spec: Spec) -> UsualGraph | None:
    """By the run's own algorithm. None where it cannot search those rows alone, as an oracle cannot."""
    assert spec.algorithm
    algorithm: Algorithm = create(spec.algorithm)
    test = study.tester.test.capabilities
    table = _usual_table(study.table, learning_split(study.table, spec.incident, spec.baseline).usual)
    if not table.variables:
        return UsualGraph({}, {}, frozenset(), {})
    if test.oracle:
        return None
    names = set(table.names(table.variables))
    required = tuple(
        pair for pair in spec.knowledge.required if {column_and_lag(name, names)[0] for name in pair} <= names
    )
    spec = spec.model_copy(update={"knowledge": spec.knowledge.model_copy(update={"required": required})})
    try:
        with blamed_on(algorithm):
            algorithm.check(table, test)
            table = algorithm.prepare(table, spec, test)
            table = with_time_structure(table, spec, test) if algorithm.uses_lags else table
            usual = build_study(with_required_lags(table, spec.knowledge), spec, Progress())
            found: Discovery = algorithm.run(usual)
    except (DataError, SpecError):
        return None
    check_discovery(algorithm, usual, found)
    found = found.with_findings(changes_examined=algorithm.reports_changes and table.context is not None)
    if algorithm.wants_change_test:
        found = with_change_tests(usual, found)
    return UsualGraph.of(FittedGraph(usual, found))


def _usual_table(whole: Table, usual: Bools) -> Table:
    """As if these rows had been given alone: without what preparation added, or the columns that stay constant."""
    assert whole.context
    rows = np.flatnonzero(usual)
    values = whole.values[: len(whole.variables), rows]
    varies = np.fmin.reduce(values, axis=1) < np.fmax.reduce(values, axis=1)
    kept = np.flatnonzero(varies & (np.isfinite(values).sum(axis=1) >= FEWEST_USUAL_ROWS)).tolist()
    defined = {
        kept.index(v): tuple(kept.index(u) for u in terms if u in kept)
        for v, terms in whole.defined.items()
        if v in kept
    }
    order = None if whole.given_order is None else whole.given_order[rows]
    table = Table(tuple(whole.nodes[v] for v in kept), values[kept], given_order=order, defined=defined)
    context = replace(whole.context.stretch(rows), share=1.0)
    if not context.has_time and not context.has_domains:
        return table
    return replace(table.with_nodes([whole.nodes[-1]], [context.cell.astype(float)]), context=context)
