"""Writes reference.md from the spec's models, the built-in plugins and the CLI. Run it with `make docs`."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from typer.main import get_command

from driftgraph.cli import app
from driftgraph.data.reading import ReadOptions
from driftgraph.plugin import KINDS, registry
from driftgraph.plugin.contracts.questions import EffectQuestion
from driftgraph.simulate import Simulation
from driftgraph.spec import BuiltIn, ForceOptions, KnowledgeSpec, Spec, StabilityOptions
from driftgraph.spec.comparison import Comparison, Dataset, Variant
from driftgraph.spec.study import QueryDataset, StudyOfTests

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Spec and CLI reference

<!-- Written by generate_reference.py. Edit the models, then run `make docs`. -->

A spec is a TOML, YAML or JSON file, and its fields are also the keywords of `driftgraph.discover`. Paths are relative
to the file. Unknown fields are errors. Wherever a plugin is named, a table with its options also works:
`test = { name = "kci", most_rows = 200000 }`. `driftgraph schema` prints the JSON Schema, with each field's type and
bounds. A spec file may have 4 MiB, 200,000 values and 20 levels of nesting.

`discover` and `run` also take `out`, `overwrite`, `workers` and `cluster`, which never change a result.
"""
TABLES = {
    "A run": Spec,
    "`knowledge`": KnowledgeSpec,
    "A table in `effects`": EffectQuestion,
    "`forces`": ForceOptions,
    "`stability`": StabilityOptions,
    "`read`": ReadOptions,
    "`data`: built in": BuiltIn,
    "`data`: a simulation": Simulation,
    "A comparison": Comparison,
    "`datasets`": Dataset,
    "`variants`": Variant,
    "A study of tests": StudyOfTests,
    "`datasets` of a study": QueryDataset,
}


def table(header: str, rows: list[tuple[str, ...]]) -> str:
    cells = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([header, "|---" * (header.count("|") - 1) + "|", *cells, ""])


def fields(model: type[BaseModel]) -> str:
    rows = []
    for name, field in model.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        plain = None if isinstance(default, BaseModel) else to_jsonable_python(default)
        shown = "required" if field.is_required() else "" if plain in (None, [], {}) else f"`{json.dumps(plain)}`"
        rows += [] if name == "cluster" else [(f"`{name}`", shown, field.description or "")]
    return table("| Field | Default | Meaning |", rows)


def sections() -> Iterator[str]:
    yield INTRODUCTION
    for title, model in TABLES.items():
        yield f"{'###' if title.startswith('`') else '##'} {title}\n\n{fields(model)}"
    yield "## Plugins\n"
    for entry in (entry for kind in KINDS for entry in registry().entries(kind) if entry.package == "driftgraph"):
        plugin = entry.plugin
        summary = " ".join((inspect.getdoc(plugin) or "").partition("\n\n")[0].split())
        yield f"### `{plugin.name}` ({plugin.kind.replace('_', ' ')})\n\n{summary}\n"
        if plugin.Options.model_fields:
            yield fields(plugin.Options)
    yield "## Commands\n\nA mistake in the input is one message and exit status 2. Ctrl-C gives 130.\n"
    for name, command in get_command(app).commands.items():
        arguments = [each.name.upper() for each in command.params if each.param_type_name == "argument"]
        yield f"### `{' '.join(['driftgraph', name, *arguments])}`\n\n{' '.join(command.help.split())}\n"
        if options := [(f"`{p.opts[0]}`", p.help or "") for p in command.params if p.param_type_name == "option"]:
            yield table("| Option | Meaning |", options)


if __name__ == "__main__":
    PAGE.write_text("\n".join(sections()), encoding="utf-8")
