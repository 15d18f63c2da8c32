"""The commands that describe specs and plugins."""

from __future__ import annotations

import inspect
import json
from typing import Annotated

import typer

from driftgraph.cli.options import SpecFile

commands = typer.Typer()


@commands.command()
def validate(spec: SpecFile) -> None:
    """Check a spec, and its data, without running the search."""
    from driftgraph.engine import build_study, load_table
    from driftgraph.plugin import Progress
    from driftgraph.spec import read_document, read_spec
    from driftgraph.spec.comparison import read_comparison
    from driftgraph.spec.loading import is_comparison
    from driftgraph.spec.study import is_study, read_study

    if is_study(document := read_document(spec)):
        from driftgraph.compare.trials import plan_study

        typer.echo(f"{spec} is a valid study of {len(plan_study(read_study(spec)).outline.runs):,} trials.")
        return
    if is_comparison(document):
        from driftgraph.compare.plan import make_plan

        plan = make_plan(read_comparison(spec), Progress())
        typer.echo("\n".join([f"{spec} is a valid comparison of {len(plan.runs):,} runs.", *plan.outline.warnings]))
        return
    table, resolved = load_table(read_spec(spec))
    build_study(table, resolved, Progress())
    typer.echo("\n".join([f"{spec} is valid: {len(table.variables)} variables, {table.rows:,} rows.", *table.warnings]))


@commands.command()
def schema(
    comparison: Annotated[bool, typer.Option("--comparison", help="That of a comparison.")] = False,
    study: Annotated[bool, typer.Option("--study", help="That of a study of tests.")] = False,
) -> None:
    """Print the JSON Schema of a spec, with every installed plugin's options."""
    from driftgraph.spec import json_schema
    from driftgraph.spec.comparison import comparison_schema
    from driftgraph.spec.study import study_schema

    typer.echo(json.dumps((study_schema if study else comparison_schema if comparison else json_schema)(), indent=2))


@commands.command()
def plugins() -> None:
    """List the installed plugins, and any that failed to load."""
    from driftgraph.plugin import KINDS, registry

    for kind in KINDS:
        typer.echo(kind)
        for entry in registry().entries(kind):
            summary = (inspect.getdoc(entry.plugin) or "").partition("\n")[0]
            origin = "" if entry.package == "driftgraph" else f" [{entry.package} {entry.version}]"
            typer.echo(f"  {entry.plugin.name:20} {summary}{origin}")
    for name, fault in registry().broken.items():
        typer.echo(f"broken: {name} ({fault})")
