"""How often each finding recurs on subsamples. Rows are never repeated: copies would mislead a kernel test."""

from __future__ import annotations

from collections import Counter
from functools import partial
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np

from driftgraph.data import Context, Table
from driftgraph.engine import Findings, search
from driftgraph.engine.executor import Executor
from driftgraph.engine.prepare import create
from driftgraph.engine.store import Store, key_of, method_of
from driftgraph.engine.store.provenance import Provenance
from driftgraph.errors import DataError
from driftgraph.findings import Band, EdgeStability, Stability
from driftgraph.numerics.arrays import Floats, Ints, run_starts
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Progress
from driftgraph.spec import Spec, StabilityOptions, parse
from driftgraph.stages.forces import algorithm_2, table_to_embed

BAND = (0.05, 0.95)
FEWEST_BLOCKS = 10

Replicate = dict[str, Any]  # what one subsample found, as plain data


def with_stability(
    table: Table,
    spec: Spec,
    findings: Findings,
    store_folder: Path | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> Findings:
    """The findings of `search(table, spec)`, with their stability. Finished subsamples are kept in the folder."""
    options, store = spec.stability or parse(StabilityOptions, {}), Store(store_folder)
    progress, executor = progress or Progress(), executor or Executor(workers=1)
    modules = {name: (force.parents, force.components[0]) for name, force in findings.driving_forces.items()}
    job = key_of(table.fingerprint, method_of(spec), options.share, modules, store_folder and Provenance().of(spec))
    keys = [key_of(job, number) for number in range(options.resamples)]
    replicates = [store.get(key) for key in keys]
    pending = [number for number, replicate in enumerate(replicates) if replicate is None]
    progress.start("Searching subsamples", len(pending))
    if pending:
        # The subsamples are what is spread, so each is searched in one process.
        no_forces = spec.forces.model_dump() | {"components": 0}
        alone = spec.to_dict() | {"data": None, "stability": None, "forces": no_forces}
        work = partial(_replicate, alone, options.share)
        for number, replicate in zip(pending, executor.map(work, pending, shared=(table, modules)), strict=True):
            store.put(keys[number], replicate)
            replicates[number] = replicate
            progress.advance()

    faults = [replicate["fault"] for replicate in replicates if "fault" in replicate]
    finished = [replicate for replicate in replicates if "fault" not in replicate]
    said = [
        f"{len(faults)} of {len(keys)} subsamples could not be searched for stability: {fault}" for fault in faults[:1]
    ]
    stability = _tallied(finished, findings) if finished else None
    return findings.model_copy(update={"stability": stability, "warnings": [*findings.warnings, *said]})


def subsample(table: Table, share: float, rng: np.random.Generator) -> Ints:
    """Ascending rows: about `share` of each domain's. Over time they come in blocks, since neighbours are alike."""
    context, kept = table.context, []
    domains = np.split(np.arange(table.rows), run_starts(context.domain)[1:] if context else [])
    for rows in domains:
        block = np.arange(len(rows))
        if context and context.has_time:
            stamp = np.unique(context.stamp[rows], return_inverse=True)[1]
            stamps = int(stamp[-1]) + 1
            # The blocks start anywhere and wrap around, so that every row is as likely to be kept.
            block = (stamp + rng.integers(stamps)) % stamps * min(max(isqrt(stamps), FEWEST_BLOCKS), stamps) // stamps
        blocks = int(block.max()) + 1
        count = max(min(round(share * blocks), blocks - 1), 1)
        kept.append(rows[np.isin(block, rng.permutation(blocks)[:count])])
    return np.concatenate(kept)


def aligned(component: Floats, reference: Floats) -> Floats:
    """A component has no sign, level or scale of its own: it gets those of the reference at the same points."""
    centred = component - component.mean()
    sign = -1 if centred @ reference < 0 else 1
    return reference.mean() + sign * centred * reference.std() / (centred.std() or 1)


def _replicate(fields: dict[str, Any], share: float, shared: tuple[Table, dict[str, Any]], number: int) -> Replicate:
    (table, modules), spec = shared, parse(Spec, fields)
    part = table.take(subsample(table, share, np.random.default_rng([spec.seed, number])))
    try:
        found = search(part, spec)
        with one_blas_thread():
            forces = _forces(table, part, spec, modules) if modules else {}
    except DataError as error:
        return {"fault": str(error)}
    edges = [[edge.source, edge.target, edge.lag, edge.directed] for edge in found.edges]
    return {"edges": edges, "changing": found.changing, "forces": forces}


def _forces(whole: Table, part: Table, spec: Spec, modules: dict[str, Any]) -> dict[str, list[float | None]]:
    """The leading components of the whole table's modules, at its points. None at points that the part lacks."""
    whole, part = table_to_embed(whole), table_to_embed(part)
    assert whole.context and part.context  # noqa: PT018
    embedding, forces = create(spec.embedding, part, spec.seed), {}
    wanted, own = _places(whole.context)[whole.context.points], _places(part.context)[part.context.points]
    seen = np.isin(wanted, _places(part.context))
    for name, (parents, reference) in modules.items():
        leading = algorithm_2(embedding, part.index(name), map(part.index, parents), spec.forces.gram)[1][0]
        values = np.full(len(wanted), None)
        if seen.any():
            values[seen] = aligned(np.interp(wanted[seen], own, leading), np.array(reference)[seen]).round(4).tolist()
        forces[name] = values.tolist()
    return forces


def _places(context: Context) -> Ints:
    """For each row, a number that ascends with its domain and time, and is the same in every subsample."""
    return context.domain * len(context.stamps) + context.stamp


def _tallied(replicates: list[Replicate], findings: Findings) -> Stability:
    """The result's own edges come first, as it writes them; then the others, most frequent first."""
    adjacent: Counter[tuple[str, str, int]] = Counter()
    arrows: Counter[tuple[str, str, int]] = Counter()
    spelling = {(edge.target, edge.source, 0): (edge.source, edge.target, 0) for edge in findings.edges if not edge.lag}
    own = dict.fromkeys((edge.source, edge.target, edge.lag) for edge in findings.edges)
    for source, target, lag, directed in (edge for replicate in replicates for edge in replicate["edges"]):
        edge = (source, target, lag)
        arrows[edge] += directed
        adjacent[edge if lag or edge in own else spelling.get(edge, (min(source, target), max(source, target), 0))] += 1
    others, count = sorted(adjacent.keys() - own, key=lambda edge: (-adjacent[edge], edge)), len(replicates)
    changing = Counter(name for replicate in replicates for name in replicate["changing"])
    return Stability(
        resamples=count,
        edges=[
            EdgeStability(
                source=source,
                target=target,
                lag=lag,
                adjacent=adjacent[source, target, lag] / count,
                forward=arrows[source, target, lag] / count,
                backward=0 if lag else arrows[target, source, 0] / count,
            )
            for source, target, lag in (*own, *others)
        ],
        changing={each.name: changing[each.name] / count for each in findings.variables} if findings.context else {},
        bands={
            name: _band(np.array([replicate["forces"][name] for replicate in replicates], dtype=float))
            for name in findings.driving_forces
        },
    )


def _band(curves: Floats) -> Band:
    """From (subsamples, points) with gaps. A point that every subsample lacked takes after its neighbours."""
    seen = np.flatnonzero(~np.isnan(curves).all(axis=0))
    edges = np.nanquantile(curves[:, seen], BAND, axis=0)
    low, high = (np.interp(np.arange(curves.shape[1]), seen, edge) for edge in edges)
    return Band(low=low.round(4).tolist(), high=high.round(4).tolist())
