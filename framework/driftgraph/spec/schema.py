"""The JSON Schema of a spec, with the options of every installed plugin."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from driftgraph.plugin import registry
from driftgraph.simulate.simulation import fields_of
from driftgraph.spec.choice import Choice
from driftgraph.spec.models import Spec


def json_schema(model: type[BaseModel] = Spec) -> dict[str, Any]:
    schema = model.model_json_schema()
    definitions = schema.setdefault("$defs", {})
    for choice in Choice.__subclasses__():
        plugins = [entry.plugin for entry in registry().entries(choice.kind)]
        forms: list[dict[str, Any]] = [{"enum": [plugin.name for plugin in plugins]}]
        for plugin in plugins:
            options = plugin.Options.model_json_schema()
            definitions |= options.pop("$defs", {})
            properties = {"name": {"const": plugin.name}, **options["properties"]}
            forms.append(options | {"properties": properties, "required": ["name", *options.get("required", ())]})
        definitions[choice.__name__] = {"anyOf": forms}
    if "Simulation" in definitions:
        forms = []
        for plugin in (entry.plugin for entry in registry().entries("simulator")):
            fields = fields_of(plugin).model_json_schema()
            definitions |= fields.pop("$defs", {})
            forms.append(fields | {"properties": fields["properties"] | {"simulate": {"const": plugin.name}}})
        definitions["Simulation"] = {"anyOf": forms}
    if "KnowledgeSpec" in definitions:  # or the path of a file
        definitions["KnowledgeSpec"]["type"] = ["object", "string"]
    for name in ("context", "columns", "ignore", "orientation", "metrics"):  # one item may stand for a list of one
        if field := schema["properties"].get(name):
            forms = field.pop("anyOf", None) or [{"type": field.pop("type"), "items": field.pop("items")}]
            field["anyOf"] = [*forms, forms[0]["items"]]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
