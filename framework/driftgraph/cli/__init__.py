"""The command line. Each command imports the engine when it runs, so that --help is quick."""

from __future__ import annotations

import sys

import typer

from driftgraph.cli import authoring, comparing, inspecting, results, running
from driftgraph.errors import DriftgraphError

app = typer.Typer(
    help="Causal discovery that makes use of distribution shift, and says when it can't tell.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (running, results, comparing, inspecting, authoring):
    app.add_typer(module.commands)


def main() -> None:
    try:
        app()
    except DriftgraphError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
