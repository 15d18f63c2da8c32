"""A comparison -> its runs, each checked and given its key, before any of them starts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from driftgraph.compare.cases import Case, read_case, simulated_case
from driftgraph.compare.grid import Point, pairings
from driftgraph.compare.measure import Job
from driftgraph.compare.metrics import METRICS
from driftgraph.engine import load_table
from driftgraph.engine.store import key_of
from driftgraph.engine.store.provenance import Provenance, installed_code
from driftgraph.errors import DriftgraphError, SpecError, suggestion
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Progress
from driftgraph.simulate import Simulation
from driftgraph.spec import Spec, parse
from driftgraph.spec.comparison import Comparison


@dataclass(frozen=True)
class Run:
    dataset: Point
    variant: Point
    seed: int
    job: Job
    key: str  # covers the data and truth, the spec, and the code


@dataclass(frozen=True)
class Plan:
    comparison: Comparison
    runs: list[Run]  # by data set, variant and seed
    cases: Mapping[str, Case]  # the user's own tables, by fingerprint
    warnings: list[str]


def make_plan(comparison: Comparison, progress: Progress | None = None) -> Plan:
    """Raises the first fault in any field, file or truth, or where a variant cannot take a data set."""
    progress, pairs = progress or Progress(), pairings(comparison)
    for name in (name for name in comparison.headline if name not in METRICS):
        raise SpecError(f"headline: there is no metric {name!r}. {suggestion(name, METRICS)}")
    specs = []
    for dataset, variant in pairs:  # every field, before the first table is read
        with _about(dataset, variant):
            specs.append(_spec(dataset, variant, comparison.seeds[0]))

    progress.start("Checking the variants", len(pairs))
    runs: list[Run] = []
    cases: dict[str, Case] = {}
    warnings: list[str] = []
    provenance, last = Provenance(), None
    for (dataset, variant), spec in zip(pairs, specs, strict=True):
        with _about(dataset, variant), one_blas_thread():
            if (reading := (dataset.name, spec.context, spec.ignore, spec.types, spec.read)) != last:
                last, (case, fingerprint) = reading, _case(dataset, spec)
            table, resolved = load_table(spec.model_copy(update={"context": case.context}), case.frame)
        cases |= {fingerprint: case} if fingerprint else {}
        warnings += [f"{dataset.name}: {warning}" for warning in table.warnings]
        runs += _runs(comparison, dataset, variant, resolved, fingerprint, provenance)
        progress.advance()
    return Plan(comparison, runs, cases, list(dict.fromkeys(warnings)))


def _runs(
    comparison: Comparison, dataset: Point, variant: Point, spec: Spec, case: str | None, provenance: Provenance
) -> Iterator[Run]:
    fields, code, marginal = spec.to_dict(), provenance.of(spec), variant.source.marginal_change_points
    required = installed_code(spec) if comparison.cluster else None
    for seed in comparison.seeds:
        data = None if case else fields["data"] | {"seed": seed}
        own = fields | {"data": data, "seed": spec.seed if "seed" in variant.fields else seed}
        job = Job(own, (dataset.name, variant.name), case, marginal, required)
        yield Run(dataset, variant, seed, job, key_of(own, seed, case, marginal, code))


def _spec(dataset: Point, variant: Point, seed: int) -> Spec:
    spec = parse(Spec, {**dataset.fields, **variant.fields})
    if isinstance(spec.data, Simulation):
        spec = spec.model_copy(update={"data": spec.data.model_copy(update={"seed": seed})})
    # A variant adds to what the data set ignores and declares: an identifier stays one, whoever reads it.
    own = dataset.source
    return spec.model_copy(
        update={"ignore": tuple(dict.fromkeys(own.ignore + spec.ignore)), "types": own.types | spec.types}
    )


def _case(dataset: Point, spec: Spec) -> tuple[Case, str | None]:
    """With its fingerprint, unless it is simulated: then each worker draws its own."""
    if isinstance(spec.data, Simulation):
        return simulated_case(spec.data.draw(), spec), None
    case = read_case(dataset.source, spec)
    return case, case.fingerprint()


@contextmanager
def _about(dataset: Point, variant: Point) -> Iterator[None]:
    try:
        yield
    except DriftgraphError as error:
        raise type(error)(f"The variant {variant.name!r} on the data set {dataset.name!r}: {error}") from None
