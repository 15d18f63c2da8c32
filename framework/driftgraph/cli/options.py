"""Options that several commands share."""

import csv
from pathlib import Path
from typing import Annotated

import typer

from driftgraph.errors import SpecError

SpecFile = Annotated[Path, typer.Argument(help="A TOML, YAML or JSON file.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already there.")]
Workers = Annotated[int | None, typer.Option(help="How many local processes. Default: one per core.")]
Cluster = Annotated[str | None, typer.Option(help="The address of your own Dask scheduler.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="Any other field. Repeatable.")
]
KnowledgeFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="What you know of the arrows: a TOML, YAML, JSON or Tetrad file.")
]


def listed(*texts: str) -> list[str]:
    """Separated by commas, as in a CSV: a name that has one goes in double quotes."""
    return [name for row in csv.reader(texts, skipinitialspace=True) for name in row]


def pair_of(text: str) -> list[str]:
    if len(names := listed(text)) != 2:
        raise SpecError(f"--effect takes CAUSE,OUTCOME, as in price,revenue, not {text!r}.")
    return names
