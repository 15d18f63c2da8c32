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
PAPER = "For a comparison or a study"
Metrics = Annotated[
    list[str] | None, typer.Option("--metric", help="Only this metric. Repeatable.", rich_help_panel=PAPER)
]
Variants = Annotated[
    list[str] | None, typer.Option("--variant", help="Only this variant. Repeatable.", rich_help_panel=PAPER)
]
Datasets = Annotated[
    list[str] | None, typer.Option("--dataset", help="Only this data set. Repeatable.", rich_help_panel=PAPER)
]
Renames = Annotated[
    list[str] | None,
    typer.Option(
        "--rename", help="OLD=NEW, of a variant, data set, axis or metric. Repeatable.", rich_help_panel=PAPER
    ),
]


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
            help="edges, changes, drivers, held-out, root-causes, effects, forces, adjacency, pcalg or pcalg-pag (all "
            "CSV), graphml, dot, dagitty or tetrad; latex for a comparison or a study."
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
    metrics: Metrics = None,
    variants: Variants = None,
    datasets: Datasets = None,
    renames: Renames = None,
    caption: Annotated[str | None, typer.Option(help="The caption, as plain text.", rich_help_panel=PAPER)] = None,
    label: Annotated[str | None, typer.Option(help="LaTeX's label.", rich_help_panel=PAPER)] = None,
    spread: Annotated[str | None, typer.Option(help="deviation or interval.", rich_help_panel=PAPER)] = None,
) -> None:
    """Write a result in another tool's format."""
    from driftgraph.api.result import load
    from driftgraph.engine.store.files import write_file
    from driftgraph.report.exports.network import ExportWarning

    options = _given(metrics=metrics, caption=caption, label=label, spread=spread)
    comparison = _comparison_in(folder, variants, datasets, renames, options)
    if comparison and (undirected or context is not None):
        raise SpecError("--undirected and --context are for one run's graph, and this folder holds a comparison.")
    with warnings.catch_warnings(record=True, action="always", category=ExportWarning) as caught:
        choice: Any = undirected  # `export` checks it
        text = comparison.export(format, **options) if comparison else load(folder).export(format, choice, context)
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
    metrics: Metrics = None,
    variants: Variants = None,
    datasets: Datasets = None,
    renames: Renames = None,
    size: Annotated[
        tuple[float, float] | None, typer.Option(help="The width and the height, in inches.", rich_help_panel=PAPER)
    ] = None,
) -> None:
    """Write each figure of the report to a file of its own."""
    from driftgraph.api.result import load

    out = out or (folder if folder.is_dir() else folder.parent) / "figures"
    options = _given(metrics=metrics, size=size)
    result = _comparison_in(folder, variants, datasets, renames, options) or load(folder)
    typer.echo("\n".join(map(str, result.save_figures(out, format, overwrite, **options))))


@commands.command()
def sweep(
    folder: Folder,
    alpha: Annotated[list[float] | None, typer.Option(help="A level to try. Repeatable.")] = None,
) -> None:
    """Show which edges other levels of alpha would keep, from the tests already run."""
    from driftgraph.api.result import load
    from driftgraph.report.charts.sweep import sweep_text

    typer.echo(sweep_text(load(folder).findings, alpha or None))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}


def _comparison_in(
    folder: Path,
    variants: list[str] | None,
    datasets: list[str] | None,
    renames: list[str] | None,
    options: dict[str, Any],
) -> Any:
    """The chosen part of it. None where the folder holds a single run."""
    if not (folder / "comparison.json").exists() or (folder / "result.json").exists():
        if variants or datasets or renames or options:
            raise SpecError(f"These options are for a comparison or a study, and {folder} holds neither.")
        return None
    from driftgraph.api.comparing import load_comparison

    for rename in (rename for rename in renames or () if "=" not in rename):
        raise SpecError(f"--rename takes OLD=NEW, not {rename!r}.")
    labels = {old: new for old, _, new in (rename.rpartition("=") for rename in renames or ())}
    whole = load_comparison(folder)
    return whole.select(variants or (), datasets or (), labels) if variants or datasets or labels else whole
