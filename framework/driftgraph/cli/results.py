"""Commands that read a saved result."""

import typer

commands = typer.Typer()
