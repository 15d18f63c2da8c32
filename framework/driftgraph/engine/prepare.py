"""A spec and its data -> a study, with every check that comes before the search."""

from __future__ import annotations

import weakref
from dataclasses import replace
from functools import partial
from math import nan
from typing import Any

from driftgraph.data import Table, build_table
from driftgraph.data.focus import Focus
from driftgraph.engine.focusing import focused, refuse_too_many_pairs
from driftgraph.engine.knowledge import check_knowledge_names, knowledge_of, with_required_lags
from driftgraph.engine.sources import load_frame
from driftgraph.errors import DataError, PluginError, SpecError, listing
from driftgraph.models import Models
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import (
    Algorithm,
    Answer,
    Capabilities,
    CITest,
    Kind,
    Plugin,
    Progress,
    Query,
    Study,
    Tester,
    blamed_on,
    registry,
)
from driftgraph.plugin.contracts.algorithm import USUAL
from driftgraph.plugin.levels import reachable_level
from driftgraph.plugin.stopwatch import Stopwatch
from driftgraph.plugin.tester import Dispatch, in_this_thread
from driftgraph.search import acted_on
from driftgraph.spec import Choice, Spec
from driftgraph.spec.choice import AlgorithmChoice, CITestChoice, OrientationChoice, ScoreChoice
from driftgraph.stages import with_time_structure
from driftgraph.stages.forces import table_to_embed


class NoTest(CITest):
    """Stands in the study of an algorithm that runs no test."""

    name = "none"

    def test(self, query: Query) -> Answer:
        raise PluginError("This algorithm has `default_test = None`, so neither it nor its strategies can run a test.")


@one_blas_thread()
def load_table(
    spec: Spec, data: Any = None, stopwatch: Stopwatch | None = None, focus: Focus | None = None
) -> tuple[Table, Spec]:
    """The typed table as the algorithm prepares it, and the spec with its plugins filled in.

    The `focus` of an earlier run says which columns to keep around the target.
    """
    stopwatch = stopwatch or Stopwatch()
    with stopwatch.stage("load"):
        return _load_table(spec, data, stopwatch, focus)


def _load_table(spec: Spec, data: Any, stopwatch: Stopwatch, focus: Focus | None) -> tuple[Table, Spec]:
    frame, spec = load_frame(spec, data)
    refuse_too_many_pairs(spec, frame.shape[1])
    check_knowledge_names(spec.knowledge, [*frame.columns.tolist(), *spec.ignore])
    spec, unused = _resolved(spec)
    assert spec.algorithm
    algorithm: Algorithm = create(spec.algorithm)
    test = spec.test.plugin.capabilities if spec.test else Capabilities()
    takes_series = algorithm.uses_lags or type(algorithm).prepare is not Algorithm.prepare
    uses_lags = takes_series and "time" in test.contexts
    around_target = partial(focused, spec=spec, test=test, uses_lags=uses_lags, known=focus)
    table = build_table(
        frame,
        spec.context,
        spec.types,
        named={*spec.knowledge.names, *spec.columns, *([] if spec.target is None else [spec.target])},
        required=spec.knowledge.required,
        independent=spec.lags == 0 or test.oracle,
        uses_lags=uses_lags,
        narrow=None if spec.target is None else stopwatch.stage("screen")(around_target),
    )
    acted_on(table, spec)  # a misspelt intervention is refused before any search
    with blamed_on(algorithm):
        algorithm.check(table, test)
        for choice in (spec.algorithm, spec.test, spec.score, *(spec.orientation or ())):
            if choice:
                check_capabilities(choice.plugin, table)
        if table.context and spec.forces.components and algorithm.reports_changes:
            check_capabilities(spec.embedding.plugin, table)
        if takes_series and spec.lags != 0 and table.context and table.context.has_time:
            check_capabilities(spec.lag_screen.plugin, table)
        if table.context and algorithm.wants_change_test:
            check_capabilities(spec.change_test.plugin, table)
        elif not algorithm.wants_change_test and spec.change_test.name not in registry().defaults("change_test"):
            unused.append("change_test")
    with stopwatch.stage("structure"):
        with blamed_on(algorithm):
            table = algorithm.prepare(table, spec, test)
        if algorithm.uses_lags:
            table = with_time_structure(table, spec, test)
    for field in ("lags", "seasons"):
        if getattr(spec, field) not in ("auto", 0, ()) and not table.structure.is_examined and not test.oracle:
            raise SpecError(f"{field}: these need a time as the context, and an algorithm that uses them.")
    table = with_required_lags(table, spec.knowledge)
    if unused:
        table = replace(table, warnings=(*table.warnings, f"{algorithm.name!r} has no use for {listing(unused)}."))
    return table, spec


def build_study(
    table: Table,
    spec: Spec,
    progress: Progress,
    dispatch: Dispatch = in_this_thread,
    stopwatch: Stopwatch | None = None,
    searches: bool = True,
) -> Study:
    """The study of a table and a spec that `load_table` resolved. Only one that `searches` may get a cautious test."""
    assert spec.algorithm and spec.orientation is not None  # noqa: PT018
    algorithm, models = create(spec.algorithm), Models(table)
    test = create(spec.test, table, spec.seed) if spec.test else NoTest(table)
    with blamed_on(test):
        test = test.cautious() if searches and algorithm.cautious else test
    score = create(spec.score, table, spec.seed) if spec.score else None
    embedding = create(spec.embedding, table_to_embed(table), spec.seed)
    for plugin in (test, score, embedding):
        if plugin and plugin.table is table:
            plugin.models = models
    alpha = spec.alpha or algorithm.default_alpha(table) if spec.test else nan
    if table.focus and table.focus.level and spec.alpha is None:
        alpha = min(alpha, table.focus.level)
    study = Study(
        table=table,
        models=models,
        tester=Tester(test, progress, dispatch),
        embedding=embedding,
        backend=create(spec.graph_backend),
        change_test=create(spec.change_test),
        change_points=create(spec.change_points),
        strategies=tuple(map(create, spec.orientation)),
        knowledge=knowledge_of(spec.knowledge, table),
        alpha=reachable_level(test, alpha, spec.alpha is not None),
        alpha_is_given=spec.alpha is not None,
        score=score,
        settings=spec,
        seed=spec.seed,
        progress=progress,
        stopwatch=stopwatch or Stopwatch(),
    )
    weakref.finalize(
        study, models.clear
    )  # models refer back to their cache, so the collector would be slow to free them
    return study


def create(choice: Choice, table: Table | None = None, seed: int = 0) -> Any:
    """The chosen plugin, bound to the table if one is given."""
    with blamed_on(choice.plugin):
        return choice.plugin(choice.options) if table is None else choice.plugin(table, choice.options, seed)


def _resolved(spec: Spec) -> tuple[Spec, list[str]]:
    """The spec with the algorithm's defaults, and without the fields that this has no use for, which come second."""

    def names(kind: Kind, *declared: str) -> list[str]:
        return [name for each in declared for name in (registry().defaults(kind) if each == USUAL else [each])]

    choice = spec.algorithm or AlgorithmChoice(name=names("algorithm", USUAL)[0])
    test, score, orientation = choice.plugin.default_test, choice.plugin.default_score, spec.orientation
    if orientation is None:
        orientation = tuple(OrientationChoice(name=n) for n in names("orientation", *choice.plugin.default_orientation))
    fields = {
        "algorithm": choice,
        "test": test and (spec.test or CITestChoice(name=names("test", test)[0])),
        "alpha": test and spec.alpha,
        "score": score and (spec.score or ScoreChoice(name=names("score", score)[0])),
        "orientation": orientation,
    }
    return spec.model_copy(update=fields), [name for name in fields if getattr(spec, name) and not fields[name]]


def check_capabilities(plugin: type[Plugin], table: Table) -> None:
    able, who = plugin.capabilities, f"The {plugin.kind} {plugin.name!r}"
    if unfit := [table.nodes[v] for v in table.variables if table.nodes[v].kind not in able.columns]:
        raise DataError(
            f"{who} takes {' or '.join(able.columns)} columns, but {listing(node.name for node in unfit)} "
            f"{'is' if len(unfit) == 1 else 'are'} {' or '.join(sorted({node.kind for node in unfit}))}. "
            f"Choose another {plugin.kind}, or set `types`."
        )
    if not able.missing and (gaps := [v for v in table.variables if table.incomplete[v]]):
        raise DataError(f"{who} cannot handle the missing cells in {listing(table.names(gaps))}.")
    if table.context and table.context.kind not in able.contexts:
        takes = f"a {' or '.join(able.contexts)} context only" if able.contexts else "no context"
        raise DataError(f"{who} takes {takes}, but {listing(table.context.columns)} is a {table.context.kind}.")
    if able.most_rows and table.rows > able.most_rows:
        raise DataError(
            f"{who} is limited to {able.most_rows:,} rows, and the table has {table.rows:,}. Choose another."
        )
