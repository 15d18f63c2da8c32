"""The commands that run the main job."""

from __future__ import annotations

import re
import sys
from itertools import chain, count
from pathlib import Path
from typing import Annotated, Any

import typer

from driftgraph.cli.options import Cluster, KnowledgeFile, Overwrite, Settings, SpecFile, Workers, listed, pair_of
from driftgraph.errors import SpecError

commands = typer.Typer()

Out = Annotated[Path | None, typer.Option(help="The folder to write. Default: a new one under ./results.")]


@commands.command()
def demo(out: Out = None, overwrite: Overwrite = False) -> None:
    """Run on US macroeconomic series, 1959 to 2009."""
    _run("discover", {"builtin": "macro"}, out or _unused("demo", overwrite), overwrite=overwrite)


@commands.command()
def discover(
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, Parquet or xlsx file.")],
    context: Annotated[list[str] | None, typer.Option(help="The time or domain column. Repeat it for a panel.")] = None,
    target: Annotated[str | None, typer.Option(help="Search around this column only, and report its drivers.")] = None,
    test: Annotated[str | None, typer.Option(help="The CI test. `driftgraph plugins` lists them.")] = None,
    algorithm: Annotated[str | None, typer.Option(help="The algorithm. `driftgraph plugins` lists them.")] = None,
    score: Annotated[str | None, typer.Option(help="The score, for an algorithm that searches by one.")] = None,
    change_test: Annotated[str | None, typer.Option(help="What decides which mechanisms change.")] = None,
    alpha: Annotated[float | None, typer.Option(help="The level of each test.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column to leave out. Repeatable.")] = None,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="A,B,...", help="The only columns to search. Repeatable.")
    ] = None,
    seasons: Annotated[
        list[str] | None, typer.Option(metavar="PERIOD,...", help="The cycles, in time steps, as in 7,365.25.")
    ] = None,
    lag_screen: Annotated[str | None, typer.Option(help="What nominates the lags to test. `all` is each.")] = None,
    incident: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHEN", help="Rank root causes from this time on, or in this domain. Repeat it for an end."
        ),
    ] = None,
    baseline: Annotated[
        list[str] | None,
        typer.Option(metavar="WHEN", help="The usual rows, named as the incident is. Default: they are found."),
    ] = None,
    outcome: Annotated[str | None, typer.Option(help="The column whose shift to divide among the root causes.")] = None,
    effect: Annotated[
        list[str] | None,
        typer.Option(metavar="CAUSE,OUTCOME[,FROM,TO]", help="A total effect to estimate. Repeatable."),
    ] = None,
    sustained: Annotated[bool, typer.Option("--sustained", help="Each --effect is that of a lasting change.")] = False,
    knowledge: KnowledgeFile = None,
    settings: Settings = None,
    out: Out = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Find a table's causal graph, its changing mechanisms and their drivers."""
    from driftgraph.spec.loading import fields_from_settings

    named: dict[str, Any] = {"context": context, "test": test, "algorithm": algorithm, "score": score, "alpha": alpha}
    named |= {"ignore": ignore, "knowledge": knowledge, "outcome": outcome, "columns": columns and listed(*columns)}
    named |= {"change_test": change_test, "lag_screen": lag_screen, "target": target}
    named["seasons"] = "auto" if seasons == ["auto"] else seasons and listed(*seasons)
    if sustained and not effect:
        raise SpecError("--sustained needs an --effect.")
    named["effects"] = effect and [_effect(text, sustained) for text in effect]
    for name, span in {"incident": incident, "baseline": baseline}.items():
        named[name] = span and (_typed(span[0]) if len(span) == 1 else list(map(_typed, span)))
    fields = {name: value for name, value in named.items() if value is not None} | fields_from_settings(settings or ())
    fields |= {"overwrite": overwrite, "workers": workers, "cluster": cluster}
    _run("discover", file, out or _unused(file.stem, overwrite), **fields)


@commands.command()
def run(
    spec: SpecFile,
    out: Out = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Run a spec file."""
    _run("run", spec, out or _unused(spec.stem, overwrite), overwrite=overwrite, workers=workers, cluster=cluster)


@commands.command()
def do(
    folder: Annotated[Path, typer.Argument(help="The folder of a run of vcsgs, or its result.json.")],
    variable: Annotated[str, typer.Argument(help="The variable whose distribution is wanted.")],
    settings: Annotated[list[str] | None, typer.Argument(metavar="PARENT=VALUE...", help="The parents to set.")] = None,
) -> None:
    """Give a variable's distribution when its parents are set to these values."""
    from driftgraph.api.result import load
    from driftgraph.cli.intervening import distribution_text, parent_values

    result = load(folder)
    values = parent_values(result.estimates.get(variable, {}), settings or [])
    typer.echo(distribution_text(variable, values, result.do(variable, values)))


def _effect(text: str, sustained: bool) -> list[str] | dict[str, Any]:
    if len(parts := listed(text)) == 4:
        return {"cause": parts[0], "outcome": parts[1], "values": parts[2:], "sustained": sustained}
    cause, outcome = pair_of(text)
    return {"cause": cause, "outcome": outcome, "sustained": True} if sustained else [cause, outcome]


def _typed(text: str) -> int | str:
    """A whole number is one, so that in a panel it is a time sooner than a domain's label."""
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", text) else text


def _run(door: str, source: Any, folder: Path, /, **fields: Any) -> None:
    from driftgraph.api import running
    from driftgraph.cli.terminal import progress_bar

    _import_igraph_without_plots()
    try:
        with progress_bar() as progress:
            result = getattr(running, door)(source, **fields | {"out": folder, "progress": progress})
    except KeyboardInterrupt:
        typer.echo(f"Stopped. Finished tests are kept in {folder}; the same command goes on from there.", err=True)
        raise typer.Exit(130) from None
    typer.echo(f"{result}\n\nSaved in {folder}. Open {folder / 'report.html'} to see it.")


def _import_igraph_without_plots() -> None:
    """igraph imports pyplot if it can, which takes longer than a small run. These commands draw nothing with it."""
    if "matplotlib" not in sys.modules:
        sys.modules["matplotlib"] = None  # type: ignore[assignment]
        try:
            import igraph  # noqa: F401
        finally:
            del sys.modules["matplotlib"]


def _unused(name: str, overwrite: bool) -> Path:
    """results/NAME, or the first of NAME-2, NAME-3 and so on that holds no report."""
    folders = (Path("results", each) for each in chain([name], (f"{name}-{number}" for number in count(2))))
    return next(folder for folder in folders if overwrite or not (folder / "report.html").exists())
