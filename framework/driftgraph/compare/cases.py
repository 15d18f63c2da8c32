"""A table to run on, with what is known to be true of it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from driftgraph.engine import load_frame
from driftgraph.engine.store import key_of
from driftgraph.errors import DataError, listing, suggestion
from driftgraph.plugin import Truth, World
from driftgraph.spec import Spec
from driftgraph.spec.comparison import Dataset

Edges = frozenset[tuple[str, str, int]]  # (cause, effect, lag)


def simulated_case(world: World, spec: Spec) -> Truth:
    context = spec.context or tuple(name for name in world.context_columns if name not in spec.ignore)
    changing = frozenset(world.forces) if world.context else None
    truth = Truth(world.frame, context, world.arrows, world.hidden, changing=changing, model=world.model)
    if context and context == world.context_columns:  # these are over the simulation's own context
        truth = replace(truth, lagged=world.lagged, forces=world.forces, interventions=world.interventions)
    return _as_seen(truth, spec)


def read_case(dataset: Dataset, spec: Spec) -> Truth:
    """The user's own table and truth. True arrows from the context mark mechanisms that change."""
    frame, spec_of_all = load_frame(spec.model_copy(update={"columns": ()}), None if spec.data else dataset.data)
    frame, context = frame.assign(**dict.fromkeys(spec.ignore, np.nan)), spec_of_all.context  # each run drops them
    edges, has_lags = _true_edges(dataset)
    dag = None if edges is None else frozenset((cause, effect) for cause, effect, lag in edges if not lag)
    for cause, effect in sorted({arrow[::-1] for arrow in dag or ()}.intersection(dag or ())):
        raise DataError(f"truth: {cause!r} and {effect!r} cause each other. Keep one direction, or neither.")
    if seen := sorted(set(dataset.hidden).intersection(frame.columns)):
        raise DataError(f"hidden: {listing(seen)} is a column. To hide it, put it under `ignore`.")
    nodes, changing = [*frame.columns, *dataset.hidden], dataset.changing
    for field, names in (("truth", [name for edge in edges or () for name in edge[:2]]), ("changing", changing)):
        for name in sorted(set(names or ()).difference(nodes)):
            raise DataError(
                f"{field}: the data has no column {name!r}. {suggestion(name, nodes)} "
                "If it was not measured, list it under `hidden`."
            )
    if marked := [effect for cause, effect in dag or () if cause in context]:
        changing = (*(changing or ()), *marked)
    lagged = frozenset(edge for edge in edges or () if edge[2]) if has_lags else None
    known = None if changing is None else frozenset(changing)
    return _as_seen(Truth(frame, context, dag, frozenset(dataset.hidden), lagged, known), spec)


def fingerprint(case: Truth) -> str:
    """Of a case from `read_case`: every name, type, cell and fact."""
    cells = pd.util.hash_pandas_object(case.frame, index=False).to_numpy().tobytes().hex()
    facts: tuple[Iterable | None, ...] = (case.dag, case.hidden, case.lagged, case.changing)
    truth = [None if known is None else sorted(known) for known in facts]
    return key_of([f"{name}: {kind}" for name, kind in case.frame.dtypes.items()], cells, case.context, truth)


def _as_seen(whole: Truth, spec: Spec) -> Truth:
    """The columns that a spec leaves out are hidden. What a hidden mechanism's change reaches, changes too."""
    left_out = {name for name in whole.variables if name in spec.ignore or name not in (spec.columns or [name])}
    dag = whole.dag and frozenset(arrow for arrow in whole.dag if set(arrow).isdisjoint(whole.context))
    seen = replace(whole, dag=dag, hidden=whole.hidden | left_out)
    variables = set(seen.variables)
    driven = replace(seen, dag=(dag or frozenset()) | {("", name) for name in whole.changing or ()}).arrows
    return replace(
        seen,
        lagged=whole.lagged and frozenset(edge for edge in whole.lagged if variables.issuperset(edge[:2])),
        changing=whole.changing and frozenset(effect for cause, effect in driven if not cause) & variables,
        forces={name: force for name, force in whole.forces.items() if name in variables},
        interventions={
            domain: tuple(targets) for domain, targets in whole.interventions.items() if variables.issuperset(targets)
        },
    )


def _true_edges(dataset: Dataset) -> tuple[Edges | None, bool]:
    """And whether the truth speaks of lags."""
    if isinstance(dataset.truth, Path):
        return _read_edges(dataset.truth)
    if dataset.truth is None:
        return None, False
    edges = frozenset((edge[0], edge[1], edge[2] if len(edge) == 3 else 0) for edge in dataset.truth)
    return edges, any(len(edge) == 3 for edge in dataset.truth)


def _read_edges(path: Path) -> tuple[Edges, bool]:
    try:
        edges = pd.read_csv(path, dtype=str, keep_default_na=False, skipinitialspace=True, index_col=False)
    except (OSError, ValueError) as error:
        raise DataError(f"truth: cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if not {"cause", "effect"} <= set(edges.columns):
        raise DataError(
            f"truth: {path} must start with the line `cause,effect`, and have one arrow on each other line."
        )
    texts = edges.get("lag", pd.Series("", edges.index)).fillna("")
    lags = pd.to_numeric(texts.replace("", "0"), errors="coerce")
    if (wrong := ~((lags >= 0) & (lags % 1 == 0))).any():
        raise DataError(f"truth: in {path}, the lag {texts[wrong].iloc[0]!r} is not a whole number of steps from 0.")
    return frozenset(zip(edges["cause"], edges["effect"], map(int, lags), strict=True)), "lag" in edges
