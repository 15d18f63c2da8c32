"""Commands for plugin authors."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer

from driftgraph.errors import SpecError

commands = typer.Typer()


@commands.command()
def new_plugin(
    name: Annotated[str, typer.Argument(help="The name that specs will use, such as my-test.")],
    kind: Annotated[str, typer.Option(help="One of the kinds that `driftgraph plugins` lists.")] = "test",
) -> None:
    """Write the installable package ./NAME, with a working plugin and its tests."""
    from driftgraph.testing.scaffold import write_package

    module = write_package(name, kind, Path())
    typer.echo(f"The plugin is in {module}. Next:\n\n  pip install -e ./{name}\n  driftgraph check-plugin {name}")


@commands.command()
def check_plugin(
    name: Annotated[str, typer.Argument(help="An installed plugin. `driftgraph plugins` lists them.")],
    kind: Annotated[str | None, typer.Option(help="Where plugins of several kinds have that name.")] = None,
    options: Annotated[str, typer.Option(help="The plugin's options, as a JSON object.")] = "{}",
    only: Annotated[str, typer.Option(help="The checks to run, as a name or a pattern such as 'level-*'.")] = "*",
    seed: Annotated[int, typer.Option(min=0, help="The seed of the simulated data.")] = 0,
) -> None:
    """Run a plugin's conformance checks. The exit status is 1 if any fails."""
    from driftgraph.testing.conformance import trials

    try:
        chosen = json.loads(options)
    except ValueError as error:
        raise SpecError(f"""--options must be JSON, as in '{{"width": 2}}': {error}.""") from None
    passed, heading = [], None
    for trial in trials(name, kind, chosen, seed, only):
        if heading != (heading := f"The {trial.subject.plugin.kind} {name!r}"):
            typer.echo(heading)
        typer.echo(f"  {(outcome := trial.outcome())}")
        passed.append(outcome.passed)
    typer.echo(f"{sum(passed)} of {len(passed)} checks passed.")
    raise typer.Exit(0 if all(passed) else 1)
