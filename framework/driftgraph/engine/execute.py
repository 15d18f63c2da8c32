"""The engine: spec -> table -> study -> discovery -> forces -> findings. Every door leads here."""

from __future__ import annotations

from functools import cache
from importlib.metadata import version
from math import isnan
from time import perf_counter
from typing import Any

from driftgraph.data import Table
from driftgraph.engine.findings import Findings
from driftgraph.engine.forces import driving_forces
from driftgraph.engine.naming import by_name
from driftgraph.engine.prepare import build_study, create, load_table
from driftgraph.errors import listing
from driftgraph.numerics.threads import one_blas_thread
from driftgraph.plugin import Algorithm, Pattern, Progress, Study, blamed_on, registry
from driftgraph.spec import Spec


def execute(spec: Spec, data: Any = None, progress: Progress | None = None) -> Findings:
    """Run a spec, on `data` if that is given and on the spec's own source if not."""
    began = perf_counter()
    with one_blas_thread():
        table, spec = load_table(spec, data)
    return search(table, spec, progress, seconds_to_load=perf_counter() - began)


def search(table: Table, spec: Spec, progress: Progress | None = None, seconds_to_load: float = 0.0) -> Findings:
    """Run a spec that `load_table` resolved, on its table or on some rows of it."""
    assert spec.algorithm
    with one_blas_thread():
        began = perf_counter()
        study = build_study(table, spec, progress or Progress())
        algorithm: Algorithm = create(spec.algorithm)
        with blamed_on(algorithm):
            discovery = algorithm.run(study)
        searched = perf_counter()
        forces = driving_forces(study, discovery.pattern.graph, spec.forces) if algorithm.wants_forces else {}
    tester, extras = study.tester, dict(discovery.extras)
    counts = {"tests": tester.computed, "untestable": tester.untestable, "largest_set": tester.largest_set}
    return Findings(
        **by_name(study, discovery.pattern),
        driving_forces=forces,
        warnings=[*table.warnings, *discovery.warnings, *_untested(study, discovery.pattern)],
        search={"alpha": study.alpha, "variant": extras.pop("variant", None), **counts},  # type: ignore[arg-type]
        spec=spec.to_dict(),
        data_hash=table.fingerprint,
        versions=versions(spec),
        timings={"load": seconds_to_load, "search": searched - began, "forces": perf_counter() - searched},
        **extras,
    )


def versions(spec: Spec) -> dict[str, str]:
    """Of the numerical libraries, and of every package whose plugin the spec names."""
    choices = [spec.algorithm, spec.test, spec.embedding, spec.graph_backend, *(spec.orientation or ())]
    entries = [registry().entry(choice.kind, choice.name) for choice in choices if choice]
    return _library_versions() | {entry.package: entry.version for entry in entries if entry.version}


@cache
def _library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("driftgraph", "numpy", "scipy")}


def _untested(study: Study, pattern: Pattern) -> list[str]:
    pairs = [pair for pair, witness in pattern.skeleton.witnesses.items() if isnan(witness.p_value)]
    edges = [" - ".join(study.table.names((a, b))) for a, b in pairs if b in pattern.graph.neighbours[a]]
    return [f"No test could be run on {listing(edges)}, so these edges stand without evidence."] if edges else []
