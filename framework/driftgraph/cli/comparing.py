"""Commands that simulate tables and compare variants."""

import typer

commands = typer.Typer()
