"""The command that judges new rows by a saved result."""

from __future__ import annotations

import json
from itertools import chain, count
from pathlib import Path
from typing import Annotated

import typer

from driftgraph.cli.options import Overwrite
from driftgraph.errors import SpecError

commands = typer.Typer()

ALARM = 3  # the exit status. 1 is a crash, and 2 is bad input


@commands.command()
def check(
    folder: Annotated[Path, typer.Argument(help="A run's folder, or its result.json.")],
    file: Annotated[Path, typer.Argument(help="The new rows, with the same columns.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the alarms as JSON.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="The page to write. Default: checks/NAME.html in the run's folder.")
    ] = None,
    page: Annotated[bool, typer.Option(help="Write a page with the rows against their usual band.")] = True,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="read.FIELD=VALUE", help="How to read the file. Repeatable.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Check new rows against the usual ones, and name the broken mechanism. An alarm exits with status 3."""
    from driftgraph.api.result import load
    from driftgraph.spec.loading import fields_from_settings

    fields = fields_from_settings(settings or ())
    if not isinstance(read := fields.pop("read", {}), dict) or fields:
        raise SpecError("--set takes only the fields of `read` here, as in read.sheet=today.")
    checked = load(folder).check(file, read)
    typer.echo(json.dumps(checked.to_dict()) if as_json else checked)
    if page:
        home = folder if folder.is_dir() else folder.parent
        path = out or _unused(home / "checks", file.stem, overwrite)
        checked.save(path, overwrite)
        typer.echo(f"Open {path} to see the rows.", err=as_json)
    if len(checked.alarms):
        raise typer.Exit(ALARM)


def _unused(folder: Path, name: str, overwrite: bool) -> Path:
    """A scheduled check often reads the same file name, and yesterday's page must stay."""
    paths = (folder / f"{each}.html" for each in chain([name], (f"{name}-{number}" for number in count(2))))
    return next(path for path in paths if overwrite or not path.exists())
