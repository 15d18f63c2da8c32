"""The command line. Each command imports the engine when it runs, so that --help is quick."""

from __future__ import annotations

import gc
import io
import sys
from typing import Annotated

import typer

import driftgraph
from driftgraph.cli import asking, authoring, checking, comparing, inspecting, results, running
from driftgraph.errors import DriftgraphError, within_memory
from driftgraph.signals import sigterm_as_exit

app = typer.Typer(
    help="Causal discovery that makes use of distribution shift, and says when it can't tell.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback(invoke_without_command=True)
def _main(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        typer.echo(driftgraph.__version__)
        raise typer.Exit


for module in (running, checking, asking, results, comparing, inspecting, authoring):
    app.add_typer(module.commands)


def main() -> None:
    gc.set_threshold(100_000)  # most of a small run is imports, which leave nothing to collect
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a pipe on Windows is cp1252, and names may be Greek
    try:
        with sigterm_as_exit(), within_memory():
            app()
    except DriftgraphError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()  # spares the last collection, at exit
