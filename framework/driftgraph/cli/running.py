"""The commands that run the main job."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from driftgraph.spec import Spec

commands = typer.Typer()

Out = Annotated[Path | None, typer.Option(help="The folder to write. Default: a new one under ./results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result in that folder.")]


@commands.command()
def demo(out: Out = None, overwrite: Overwrite = False) -> None:
    """Run on US macroeconomic series, 1959 to 2009."""
    from driftgraph.spec import Spec, parse

    _run(parse(Spec, {"data": {"builtin": "macro"}}), out, "demo", overwrite)


@commands.command()
def discover(
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, Parquet or xlsx file.")],
    context: Annotated[list[str] | None, typer.Option(help="The time or domain column. Repeat it for a panel.")] = None,
    test: Annotated[str | None, typer.Option(help="The CI test. `driftgraph plugins` lists them.")] = None,
    algorithm: Annotated[str | None, typer.Option(help="Default: cdnod with a context, pc without.")] = None,
    alpha: Annotated[float | None, typer.Option(help="The level of each test.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column to leave out. Repeatable.")] = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Find the causal graph of a table, which mechanisms change, and what drives them."""
    from driftgraph.api.running import spec_and_frame

    fields = {"context": context, "test": test, "algorithm": algorithm, "alpha": alpha, "ignore": ignore}
    _run(spec_and_frame(file, fields)[0], out, file.stem, overwrite)


@commands.command()
def run(
    spec: Annotated[Path, typer.Argument(help="A TOML, YAML or JSON file.")],
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a spec file."""
    from driftgraph.spec import read_spec

    _run(read_spec(spec), out, spec.stem, overwrite)


def _run(spec: Spec, out: Path | None, name: str, overwrite: bool) -> None:
    from driftgraph.api import Result
    from driftgraph.cli.terminal import progress_bar
    from driftgraph.engine import execute

    out = out or Path("results") / name
    with progress_bar() as progress:
        result = Result(execute(spec, progress=progress))
    result.save(out, overwrite)
    typer.echo(f"{result}\n\nSaved in {out}")
