"""A study of CI tests: each test is asked one query on many draws of each simulation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from math import inf
from time import perf_counter
from typing import Any

from driftgraph.compare.attempts import Outcome, attempts, machine, still_holds, tidy
from driftgraph.compare.descriptions import describe_simulation
from driftgraph.compare.grid import Point, pairings
from driftgraph.compare.measure import IMPORT_SECONDS, Bench, require_same_code
from driftgraph.compare.outline import Measure, Outline
from driftgraph.compare.plan import about, simulation_code
from driftgraph.compare.power import adjusted_rejections
from driftgraph.compare.summary import summarise
from driftgraph.compare.tables import ComparisonTables
from driftgraph.data import Table, build_table
from driftgraph.engine import load_frame, versions
from driftgraph.engine.executor.worker import restart_clock
from driftgraph.engine.prepare import check_capabilities, create
from driftgraph.engine.store import Store, key_of
from driftgraph.engine.store.provenance import Provenance, installed_code
from driftgraph.errors import DriftgraphError, SpecError, listing
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Progress, Query, Tester, World, registry
from driftgraph.simulate import Simulation
from driftgraph.spec import Spec, parse
from driftgraph.spec.study import QueryDataset, StudyOfTests

BATCH = 25  # trials in one job: most take less time than sending and storing one


@dataclass(frozen=True)
class Batch:
    spec: dict[str, Any]  # with the simulation and the test
    query: QueryDataset
    seeds: range
    series: tuple[str, str]  # the names of its data set and test, for which a worker warms up once
    code: dict[str, str] | None  # on a cluster: what `installed_code` must give there too


@dataclass(frozen=True)
class StudyPlan:
    study: StudyOfTests
    batches: list[tuple[Point, Point, str, Batch]]  # with the data set, the test and the key of each
    outline: Outline


def measures(alpha: float) -> dict[str, Measure]:
    rejected = f"with a p-value of {alpha:g} or less. An untestable query is no rejection."
    return {
        "level": Measure("Level", "event", None, f"The share of the true nulls {rejected}", limit=alpha),
        "power": Measure("Power", "event", True, f"The share of the dependences {rejected}"),
        "adjusted_power": Measure(
            "Power adjusted for size",
            "event",
            True,
            f"The share of the dependences whose p-value is below the test's own {alpha:g} quantile at the nearest "
            "null of the grid. Its interval takes that quantile as known.",
        ),
        "untestable": Measure("Untestable", "event", False, "The share of the queries that the test could not answer."),
        "seconds": Measure("Seconds", "cost", False, "Wall time to set the test up on a table and answer one query."),
    }


def plan_study(study: StudyOfTests, progress: Progress | None = None) -> StudyPlan:
    """Raises the first fault in any field, or where a test cannot take a data set."""
    pairs, provenance, progress = pairings(study.as_comparison()), Provenance(), progress or Progress()
    queries = {id(dataset): query for dataset, query in zip(study.as_datasets, study.datasets, strict=True)}
    batches, datasets, packages, rows = [], {}, dict[str, str](), list[str]()
    progress.start("Checking the tests", len(pairs))
    for dataset, test in pairs:
        query = queries[id(dataset.source)]
        with about(dataset, test), one_blas_thread():
            spec = parse(Spec, {**dataset.fields, **test.fields})
            assert isinstance(spec.data, Simulation) and spec.test  # noqa: PT018
            table, asked, independent = _drawn(spec, query, study.seed)
            check_capabilities(spec.test.plugin, table)
        x, y, given = (", ".join(table.names(nodes)) for nodes in asked)
        question = f"Is {x} independent of {y}{f' given {given}' if given else ''}?"
        answer = f"In the first draw it is{'' if independent else ' not'}."
        datasets[dataset.name] = dataset.outline(
            f"{table.rows:,} rows. {question} {answer} {describe_simulation(spec.data)}"
        )
        packages |= versions(spec)
        fields, code = spec.to_dict(), provenance.of(spec) | simulation_code(spec.data, provenance)
        series = key_of(fields, query.model_dump(include={"x", "y", "given", "independent"}), code)
        required = installed_code(spec, spec.data.entry) if study.cluster else None
        seeds = range(study.seed, study.seed + study.trials)
        for part in (seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)):
            batch = Batch(fields, query, part, (dataset.name, test.name), required)
            batches.append((dataset, test, key_of(series, part.start, part.stop), batch))
        rows += [key_of(dataset.name, test.name, series, seed)[:16] for seed in seeds]
        progress.advance()
    outline = Outline(
        kind="study",
        measures=measures(study.alpha),
        headline=["level", "power", "adjusted_power", "seconds"],
        baseline=study.baseline,
        datasets=datasets,
        variants={test.name: test.as_json() for _, test in pairs},
        packages=packages,
        machine=machine(study),
        runs=rows,
    )
    return StudyPlan(study, batches, outline)


def run_study(plan: StudyPlan, store: Store, progress: Progress) -> ComparisonTables:
    study = plan.study
    outcomes = {key: kept for _, _, key, _ in plan.batches if still_holds(kept := store.get(key), study.time_limit)}
    reused = sum(len(batch.seeds) for _, _, key, batch in plan.batches if key in outcomes)
    # Seed by seed, so that a machine's changing load falls on all tests alike.
    ordered = sorted(plan.batches, key=lambda each: each[3].seeds.start)
    pending = {key: batch for _, _, key, batch in ordered if key not in outcomes}
    total = len(plan.outline.runs)
    progress.start(f"Running {total - reused:,} of {total:,}", total - reused)
    with closing(attempts(ask, pending, Bench({}), study, study.time_limit)) as finished:
        for key, outcomes[key] in finished:
            store.put(key, outcomes[key])
            progress.advance(len(pending[key].seeds))
    rows = (
        (dataset, test, seed, trial)
        for dataset, test, key, batch in plan.batches
        for seed, trial in zip(batch.seeds, _judged(outcomes[key], len(batch.seeds), study.alpha), strict=True)
    )
    runs = tidy(rows, ["independent", "p_value", *plan.outline.measures])
    runs["adjusted_power"] = adjusted_rejections(runs, plan.outline, study.alpha)
    untested = runs[runs["untestable"] == 1].groupby(["variant", "dataset"], sort=False).size()
    said = [f"{test} on {dataset}: {count:,} queries were untestable." for (test, dataset), count in untested.items()]
    outline = plan.outline.model_copy(update={"warnings": said})
    return ComparisonTables(outline, runs, summarise(runs, outline), reused)


def ask(bench: Bench, batch: Batch) -> Outcome:
    """A batch of trials, inside a worker."""
    spec, trials = parse(Spec, batch.spec), list[Outcome]()
    assert isinstance(spec.data, Simulation)
    if batch.series not in bench.warm:  # imports and first calls stay out of the time
        require_same_code(batch.code, spec, spec.data.entry)
        with suppress(DriftgraphError):
            _trial(spec, batch.query, batch.seeds[0], IMPORT_SECONDS)
        bench.warm.add(batch.series)
    for seed in batch.seeds:
        try:
            trials.append(_trial(spec, batch.query, seed))
        except DriftgraphError as error:
            trials.append({"status": "error", "message": str(error)})
    return {"trials": trials}


def _trial(spec: Spec, query: QueryDataset, seed: int, grace: float = 0) -> Outcome:
    assert spec.test
    restart_clock(inf)  # drawing is not the test's work
    table, asked, independent = _drawn(spec, query, seed)
    restart_clock(grace)
    began = perf_counter()
    answer = Tester(create(spec.test, table, seed)).answer(asked)
    seconds, p_value = perf_counter() - began, answer.p_value if answer.testable else None
    return {"status": "ok", "independent": independent, "p_value": p_value, "seconds": seconds}


def _judged(outcome: Outcome, count: int, alpha: float) -> Iterator[Outcome]:
    """A timeout or a crash takes its whole batch."""
    for trial in outcome.get("trials", [outcome] * count):
        if trial["status"] == "ok":
            rejected = trial["p_value"] is not None and trial["p_value"] <= alpha
            trial |= {"level" if trial["independent"] else "power": rejected, "untestable": trial["p_value"] is None}
        yield trial


def _drawn(spec: Spec, query: QueryDataset, seed: int) -> tuple[Table, Query, bool]:
    """A table, the query, and whether X is truly independent of Y given Z."""
    assert isinstance(spec.data, Simulation)
    world = spec.data.model_copy(update={"seed": seed}).draw()
    x, y = query.x, query.y
    given = tuple(name for name in world.frame if name not in x + y) if query.given is None else query.given
    for name in (name for name in (*x, *y, *given) if name not in world.frame):
        raise SpecError(f"there is no column {name!r} among {listing(world.frame)}. Set `x`, `y` and `given`.")
    columns = [*x, *y, *given]
    context = [name for name in columns if name in world.context_columns]
    types = {name: kind for name, kind in spec.types.items() if name in columns}
    table = build_table(load_frame(spec, world.frame[columns])[0], context, types)
    asked = Query(*(tuple(sorted(map(table.index, names))) for names in (x, y, given)))
    return table, asked, _separated(world, x, y, given) if query.independent is None else query.independent


def _separated(world: World, *sides: tuple[str, ...]) -> bool:
    if world.lagged:
        raise SpecError("the simulation has lagged arrows, so say whether the null is true: set `independent`.")
    node = {name: number for number, name in enumerate([*world.frame, *world.hidden])}
    arrows = [(node[a], node[b]) for a, b in (*world.arrows, *((world.context, name) for name in world.forces))]
    backend = registry().default("graph_backend")()
    return bool(backend.separated(len(node), arrows, *([node[name] for name in side] for side in sides)))
