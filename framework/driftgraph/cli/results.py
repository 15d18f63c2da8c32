"""Commands that read a saved result."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from driftgraph.cli.options import Overwrite
from driftgraph.errors import SpecError

commands = typer.Typer()

Folder = Annotated[Path, typer.Argument(help="A run's folder, or its result.json.")]
Saved = Annotated[Path, typer.Argument(help="The folder of a run, a comparison or a study.")]


@commands.command()
def explain(
    folder: Folder,
    a: Annotated[str | None, typer.Argument(help="A variable. Without one, the run's summary is printed.")] = None,
    b: Annotated[str | None, typer.Argument(help="A second variable, or the context.")] = None,
) -> None:
    """Say why two variables have an edge or none, or what is known of one."""
    from driftgraph.api.result import load

    result = load(folder)
    typer.echo(result if a is None else result.explain(a, b))


@commands.command()
def export(
    folder: Saved,
    format: Annotated[
        str,
        typer.Option(
            help="edges, changes, root-causes, effects, forces or adjacency (all CSV), graphml, dot or dagitty; "
            "latex for a comparison or a study."
        ),
    ],
    undirected: Annotated[
        str | None,
        typer.Option(
            help="An edge that is no arrow becomes: mark (a flagged edge), both (each possible arrow), drop, or dag."
        ),
    ] = None,
    context: Annotated[
        bool | None, typer.Option(help="The context as a node. Default: in dagitty and in a DAG.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The file to write. Default: standard output.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a result in another tool's format."""
    from driftgraph.api.result import load
    from driftgraph.engine.store.files import write_file
    from driftgraph.report.exports.network import ExportWarning

    if (comparison := _comparison_in(folder)) and (undirected or context is not None):
        raise SpecError("--undirected and --context are for one run's graph, and this folder holds a comparison.")
    with warnings.catch_warnings(record=True, action="always", category=ExportWarning) as caught:
        choice: Any = undirected  # `export` checks it
        text = comparison.export(format) if comparison else load(folder).export(format, choice, context)
    for warning in caught or ():
        typer.echo(f"Warning: {warning.message}", err=True)
    if out:
        write_file(out, text, overwrite)
    else:
        typer.echo(text.encode(), nl=False)  # bytes, since each format is UTF-8 whatever the locale


@commands.command()
def figures(
    folder: Saved,
    format: Annotated[str, typer.Option(help="png, svg or pdf.")] = "png",
    out: Annotated[Path | None, typer.Option(help="The folder to write. Default: figures, in the run's.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write each figure of the report to a file of its own."""
    from driftgraph.api.result import load

    out = out or (folder if folder.is_dir() else folder.parent) / "figures"
    typer.echo("\n".join(map(str, (_comparison_in(folder) or load(folder)).save_figures(out, format, overwrite))))


@commands.command()
def sweep(
    folder: Folder,
    alpha: Annotated[list[float] | None, typer.Option(help="A level to try. Repeatable.")] = None,
) -> None:
    """Show which edges other levels of alpha would keep, from the tests already run."""
    from driftgraph.api.result import load
    from driftgraph.report.charts.sweep import sweep_text

    typer.echo(sweep_text(load(folder).findings, alpha or None))


def _comparison_in(folder: Path) -> Any:
    """None where the folder holds a single run."""
    if not (folder / "comparison.json").exists() or (folder / "result.json").exists():
        return None
    from driftgraph.api.comparing import load_comparison

    return load_comparison(folder)
