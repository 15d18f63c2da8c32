"""Commands for plugin authors."""

import typer

commands = typer.Typer()
