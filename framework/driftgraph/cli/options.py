"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

SpecFile = Annotated[Path, typer.Argument(help="A TOML, YAML or JSON file.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already there.")]
Workers = Annotated[int | None, typer.Option(help="How many local processes. Default: one per core.")]
Cluster = Annotated[str | None, typer.Option(help="The address of your own Dask scheduler.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="Any other field. Repeatable.")
]
