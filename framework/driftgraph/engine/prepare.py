"""A spec and its data -> a study, with every check that comes before the search."""

from __future__ import annotations

from typing import Any

from driftgraph.data import Table, build_table
from driftgraph.data.series import with_time_structure
from driftgraph.engine.sources import load_frame
from driftgraph.errors import DataError, SpecError, listing, suggestion
from driftgraph.graph import Knowledge
from driftgraph.numerics.threads import one_blas_thread
from driftgraph.plugin import Algorithm, Plugin, Progress, Study, Tester, blamed_on
from driftgraph.plugin.tester import Dispatch, in_this_thread
from driftgraph.spec import Choice, KnowledgeSpec, Spec
from driftgraph.spec.choice import AlgorithmChoice, CITestChoice, OrientationChoice


@one_blas_thread()
def load_table(spec: Spec, data: Any = None) -> tuple[Table, Spec]:
    """The typed table, with lags where the algorithm uses them, and the spec with its plugins filled in."""
    frame, spec = load_frame(spec, data)
    _check_knowledge_names(spec.knowledge, [*frame.columns.tolist(), *spec.ignore])
    table = build_table(frame, spec.context, spec.types)
    choice = spec.algorithm or AlgorithmChoice(name="cdnod" if spec.context else "pc")
    algorithm: Algorithm = choice.plugin(choice.options)
    test = spec.test or CITestChoice(name=algorithm.default_test)
    orientation = spec.orientation
    if orientation is None:
        orientation = tuple(OrientationChoice(name=name) for name in algorithm.default_orientation)
    algorithm.check(table, test.plugin.capabilities)
    for plugin in (choice.plugin, test.plugin, *(strategy.plugin for strategy in orientation)):
        check_capabilities(plugin, table)
    if table.context and algorithm.wants_forces:
        check_capabilities(spec.embedding.plugin, table)
    if (
        isinstance(spec.lags, int)
        and spec.lags
        and not (algorithm.uses_lags and table.context and table.context.has_time)
    ):
        raise SpecError("lags: these need a time as the context, and an algorithm that uses them, such as 'cdnod'.")
    if algorithm.uses_lags and not test.plugin.capabilities.oracle:
        table = with_time_structure(table, None if spec.lags == "auto" else spec.lags)
    return table, spec.model_copy(update={"algorithm": choice, "test": test, "orientation": orientation})


def build_study(table: Table, spec: Spec, progress: Progress, dispatch: Dispatch = in_this_thread) -> Study:
    """The study of a table and a spec that `load_table` resolved."""
    assert spec.test and spec.algorithm and spec.orientation is not None  # noqa: PT018
    return Study(
        table=table,
        tester=Tester(create(spec.test, table, spec.seed), progress, dispatch),
        embedding=create(spec.embedding, table, spec.seed),
        backend=create(spec.graph_backend),
        strategies=tuple(map(create, spec.orientation)),
        knowledge=_knowledge(spec.knowledge, table),
        alpha=spec.alpha or create(spec.algorithm).default_alpha(table),
        alpha_is_given=spec.alpha is not None,
        seed=spec.seed,
        progress=progress,
    )


def create(choice: Choice, table: Table | None = None, seed: int = 0) -> Any:
    """The chosen plugin. Tests and embeddings are bound to the table."""
    with blamed_on(choice.plugin):
        return choice.plugin(choice.options) if table is None else choice.plugin(table, choice.options, seed)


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


def _check_knowledge_names(known: KnowledgeSpec, columns: list[str]) -> None:
    for field in ("required", "forbidden", "tiers"):
        for name in {name for group in getattr(known, field) for name in group}.difference(columns):
            raise SpecError(f"knowledge.{field}: there is no column {name!r}. {suggestion(name, columns)}")


def _knowledge(known: KnowledgeSpec, table: Table) -> Knowledge:
    """Knowledge about columns that were set aside is moot, unless it requires an edge."""
    nodes: dict[str, list[int]] = {}  # a column's own node, then its lagged ones
    for index, node in enumerate(table.nodes):
        for name in table.context.columns if table.context and index == table.context_node else (node.name,):
            nodes.setdefault(name, []).append(index)
    for cause, effect in known.required:
        if absent := [name for name in (cause, effect) if name not in nodes]:
            raise SpecError(f"knowledge.required: {listing(absent)} is not in the search. " + " ".join(table.warnings))
        if nodes[effect][0] == table.context_node:
            raise SpecError(f"knowledge.required: nothing can cause the context {effect!r}.")
    return Knowledge(
        required=frozenset((nodes[cause][0], nodes[effect][0]) for cause, effect in known.required),
        forbidden=frozenset(
            (cause, nodes[effect][0])
            for name, effect in known.forbidden
            if effect in nodes
            for cause in nodes.get(name, ())
        ),
        tiers={
            node: tier
            for tier, names in enumerate(known.tiers)
            for name in names
            for node in nodes.get(name, ())
            if node != table.context_node
        },
    )
