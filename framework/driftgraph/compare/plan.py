"""A comparison -> its runs, each checked and given its key, before any of them starts."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from driftgraph.compare.attempts import machine
from driftgraph.compare.cases import fingerprint, read_case, simulated_case
from driftgraph.compare.descriptions import describe_case
from driftgraph.compare.grid import Point, pairings
from driftgraph.compare.measure import Job
from driftgraph.compare.outline import DatasetOutline, Outline
from driftgraph.compare.scoring import COSTS, SECONDS, WHOLE_RUN, chosen_metrics, labelled, measure_of
from driftgraph.engine import load_table, versions
from driftgraph.engine.store import key_of
from driftgraph.engine.store.provenance import Provenance, installed_code
from driftgraph.errors import DriftgraphError
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Progress, Truth, registry
from driftgraph.simulate import Simulation
from driftgraph.spec import Spec, parse
from driftgraph.spec.choice import MetricChoice
from driftgraph.spec.comparison import Comparison


@dataclass(frozen=True)
class Run:
    dataset: Point
    variant: Point
    seed: int
    job: Job
    key: str  # covers the data and truth, the spec, and the code, but no metric


@dataclass(frozen=True)
class Plan:
    comparison: Comparison
    runs: list[Run]  # by data set, variant and seed
    cases: Mapping[str, Truth]  # the user's own tables, by fingerprint
    metrics: Mapping[str, MetricChoice]  # by a key that covers each one's options and code
    columns: Mapping[str, str]  # each metric's column -> its key
    outline: Outline


def make_plan(comparison: Comparison, progress: Progress | None = None) -> Plan:
    """Raises the first fault in any field, file or truth, or where a variant cannot take a data set."""
    progress, pairs = progress or Progress(), pairings(comparison)
    chosen_metrics(comparison)
    specs = []
    for dataset, variant in pairs:  # every field, before the first table is read
        with about(dataset, variant):
            specs.append(_spec(dataset, variant, comparison.seeds[0]))

    progress.start("Checking the variants", len(pairs))
    runs: list[Run] = []
    cases: dict[str, Truth] = {}
    datasets: dict[str, DatasetOutline] = {}
    packages: dict[str, str] = {}
    warnings: list[str] = []
    provenance, last = Provenance(), None
    for (dataset, variant), spec in zip(pairs, specs, strict=True):
        with about(dataset, variant), one_blas_thread():
            if (reading := (dataset.name, spec.context, spec.columns, spec.ignore, spec.types, spec.read)) != last:
                last, (case, own) = reading, _case(dataset, spec)
            table, resolved = load_table(spec.model_copy(update={"context": case.context}), case.frame)
        cases |= {own: case} if own else {}
        if dataset.name not in datasets:
            datasets[dataset.name] = dataset.outline(describe_case(spec.data, case), redrawn=not own)
        packages |= versions(resolved)
        warnings += [f"{dataset.name}: {warning}" for warning in table.warnings]
        if not own:  # each draw of a simulation has its own context
            resolved = resolved.model_copy(update={"context": spec.context})
        runs += _runs(comparison, dataset, variant, resolved, own, provenance)
        progress.advance()
    outline = Outline(
        measures={},
        headline=[],
        baseline=comparison.baseline,
        datasets=datasets,
        variants={variant.name: variant.as_json() for _, variant in pairs},
        packages=packages,
        machine=machine(comparison),
        warnings=list(dict.fromkeys(warnings)),
        runs=[key_of(run.dataset.name, run.variant.name, run.key) for run in runs],
        keys=[run.key for run in runs],
    )
    return with_metrics(Plan(comparison, runs, cases, {}, {}, outline), comparison)


def with_metrics(plan: Plan, comparison: Comparison) -> Plan:
    """The same runs, with the metrics and the headline of this comparison."""
    chosen, provenance = chosen_metrics(comparison), Provenance()
    columns = {
        column: key_of(choice.model_dump(), provenance.of_entries([registry().entry("metric", choice.name)]))
        for column, choice in chosen.items()
    }
    metrics = {columns[column]: choice for column, choice in chosen.items()}
    leading = [name for name, choice in chosen.items() if choice.plugin.headline]
    wanted = comparison.headline or [*labelled(comparison.metrics), *leading, "seconds"]
    headline = [column for name in wanted for column in [c for c in chosen if chosen[c].name == name] or [name]]
    measures = {name: measure_of(choice.plugin, name) for name, choice in chosen.items()} | COSTS
    if comparison.timed == "all":
        measures[SECONDS] = WHOLE_RUN
    outline = plan.outline.model_copy(update={"measures": measures, "headline": list(dict.fromkeys(headline))})
    return replace(plan, comparison=comparison, metrics=metrics, columns=columns, outline=outline)


def simulation_code(simulation: Simulation, provenance: Provenance) -> dict[str, str]:
    """Text that changes whenever the simulator does, or a file that its options name."""
    paths = {name: value for name, value in simulation.simulator.options if isinstance(value, Path) and value.is_file()}
    files = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in paths.items()}
    return provenance.of_entries([simulation.entry]) | files


@contextmanager
def about(dataset: Point, variant: Point) -> Iterator[None]:
    try:
        yield
    except DriftgraphError as error:
        raise type(error)(f"The variant {variant.name!r} on the data set {dataset.name!r}: {error}") from None


def _runs(
    comparison: Comparison, dataset: Point, variant: Point, spec: Spec, case: str | None, provenance: Provenance
) -> Iterator[Run]:
    fields, code = spec.to_dict(), provenance.of(spec)
    marginal, told = variant.source.marginal_change_points, variant.source.known_interventions
    others = [registry().entry("metric", choice.name) for choice in comparison.metrics]
    if isinstance(spec.data, Simulation):
        code, others = code | simulation_code(spec.data, provenance), [*others, spec.data.entry]
    required = installed_code(spec, *others) if comparison.cluster else None
    plugins = tuple((entry.plugin.kind, entry.plugin.name) for entry in others)
    for seed in comparison.seeds:
        data = None if case else fields["data"] | {"seed": seed}
        own: dict[str, Any] = fields | {"data": data, "seed": spec.seed if "seed" in variant.fields else seed}
        job = Job(own, (dataset.name, variant.name), case, marginal, told, required, plugins)
        yield Run(dataset, variant, seed, job, key_of(own, seed, case, marginal, told, code))


def _spec(dataset: Point, variant: Point, seed: int) -> Spec:
    spec = parse(Spec, {**dataset.fields, **variant.fields})
    if isinstance(spec.data, Simulation):
        spec = spec.model_copy(update={"data": spec.data.model_copy(update={"seed": seed})})
    # A variant adds to what the data set ignores and declares: an identifier stays one, whoever reads it.
    own = dataset.source
    return spec.model_copy(
        update={"ignore": tuple(dict.fromkeys(own.ignore + spec.ignore)), "types": own.types | spec.types}
    )


def _case(dataset: Point, spec: Spec) -> tuple[Truth, str | None]:
    """With its fingerprint, unless it is simulated: then each worker draws its own."""
    if isinstance(spec.data, Simulation):
        return simulated_case(spec.data.draw(), spec), None
    case = read_case(dataset.source, spec)
    return case, fingerprint(case)
