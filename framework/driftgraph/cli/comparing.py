"""Commands that simulate tables and compare variants."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from driftgraph.cli.options import Cluster, Overwrite, Settings, SpecFile, Workers

commands = typer.Typer()

Out = Annotated[Path | None, typer.Option(help="The folder to write. Default: results/ and the spec's name.")]


@commands.command()
def compare(
    spec: SpecFile,
    out: Out = None,
    seeds: Annotated[int | None, typer.Option(help="How many seeds, in place of the spec's.")] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
) -> None:
    """Run variants x data sets x seeds. After an interruption, the same command goes on where it stopped."""
    from driftgraph.api.comparing import run_comparison

    _run(run_comparison, spec, out, overwrite, seeds=seeds, workers=workers, cluster=cluster)


@commands.command()
def study_tests(
    spec: SpecFile,
    out: Out = None,
    trials: Annotated[int | None, typer.Option(help="How many trials, in place of the spec's.")] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure the level, power and time of CI tests on simulations. It resumes as `compare` does."""
    from driftgraph.api import comparing

    _run(comparing.study_tests, spec, out, overwrite, trials=trials, workers=workers, cluster=cluster)


def _run(run: Callable[..., Any], spec: Path, out: Path | None, overwrite: bool, **given: Any) -> None:
    from driftgraph.cli.terminal import progress_bar

    out = out or Path("results") / spec.stem
    overrides = {field: value for field, value in given.items() if value is not None}
    try:
        with progress_bar() as progress:
            result = run(spec, out, overwrite=overwrite, progress=progress, **overrides)
    except KeyboardInterrupt:
        typer.echo(f"Stopped. Finished runs are kept in {out}; the same command goes on from there.", err=True)
        raise typer.Exit(130) from None
    typer.echo(f"{result}\n\nSaved in {out}: report.html, and its tables as CSV")
    if not (result.runs["status"] == "ok").any():
        raise typer.Exit(1)


@commands.command()
def simulate(
    design: Annotated[str | None, typer.Argument(help="A simulator. `driftgraph plugins` lists them.")] = None,
    rows: Annotated[int | None, typer.Option(help="The number of rows.")] = None,
    variables: Annotated[int | None, typer.Option(help="The number of variables.")] = None,
    change: Annotated[str | None, typer.Option(help="smooth, sudden, domains or none.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of the graph and the rows.")] = 0,
    settings: Settings = None,
    out: Annotated[Path | None, typer.Option(help="The folder to write. Default: results/ and the design.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a simulated table with its true graph and driving forces."""
    from driftgraph.compare.descriptions import describe_sortability
    from driftgraph.engine.store.files import check_writable, refuse_to_overwrite, write_files
    from driftgraph.errors import listing
    from driftgraph.plugin import Truth, registry
    from driftgraph.report.comparison.worlds import WORLD_FILES, world_files
    from driftgraph.simulate import Simulation
    from driftgraph.spec import parse
    from driftgraph.spec.loading import fields_from_settings

    design = design or registry().defaults("simulator")[0]
    given = {"simulate": design, "rows": rows, "variables": variables, "change": change, "seed": seed}
    given |= fields_from_settings(settings or ())
    simulation = parse(Simulation, {field: value for field, value in given.items() if value is not None})
    out = out or Path("results") / f"simulated-{simulation.simulate}"
    check_writable(out)
    if not overwrite:
        refuse_to_overwrite(out, WORLD_FILES)
    world = simulation.draw()
    write_files(out, world_files(simulation, world), overwrite)
    context = f", with the context {listing(world.context_columns)}" if world.context else ""
    typer.echo(f"{len(world.frame):,} rows of {len(world.variables)} variables{context}.")
    if said := describe_sortability(Truth(world.frame, world.context_columns, world.arrows, world.hidden)):
        typer.echo(said)
    if world.hidden:
        typer.echo(f"Its truth has unmeasured nodes. In a comparison, set hidden = {sorted(world.hidden)}.")
    typer.echo(f"Saved in {out}: {', '.join(WORLD_FILES)}")
