"""Spec files: TOML, YAML and JSON."""

from __future__ import annotations

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from driftgraph.errors import SpecError, listing
from driftgraph.spec.faults import parse
from driftgraph.spec.migration import migrated
from driftgraph.spec.models import Spec

MOST_BYTES = 2**22
MOST_VALUES = 200_000
MOST_DEPTH = 20


def read_spec(path: Path, **overrides: Any) -> Spec:
    """A spec file, with the paths that it names made absolute."""
    fields = read_document(path)
    if "tests" in fields:
        raise SpecError(f"{path} is a study of tests. Run it with `driftgraph study-tests`.")
    if is_comparison(fields):
        raise SpecError(f"{path} is a comparison. Run it with `driftgraph compare`.")
    for name in ("data", "knowledge"):
        if isinstance(fields.get(name), str):
            fields[name] = beside(path, fields[name])
    if isinstance(data := fields.get("data"), dict) and isinstance(data.get("file"), str):
        fields["data"] = data | {"file": str(beside(path, data["file"]))}
    return parse(Spec, migrated(fields) | overrides)


def fields_from_settings(settings: Iterable[str]) -> dict[str, Any]:
    """FIELD=VALUE texts from a command line. A field may be TABLE.KEY; a list or a table is as in TOML or YAML."""
    fields: dict[str, Any] = {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise SpecError(f"--set takes FIELD=VALUE, not {setting!r}.")
        try:
            value = _list_or_table(text) if text.startswith(("[", "{")) else text
        except ValueError as error:
            raise SpecError(f"--set {name}: {error}") from None
        table, dot, key = name.strip().partition(".")
        fields[table] = (
            {**fields[table], key: value}
            if dot and isinstance(fields.get(table), dict)
            else {key: value}
            if dot
            else value
        )
    return fields


def _list_or_table(text: str) -> Any:
    """Messages and the manual write tables as TOML does, which YAML would misread."""
    return tomllib.loads(f"value = {text}")["value"] if re.search(r"\{\s*\w+\s*=", text) else _load_yaml(text)


def is_comparison(document: Mapping[str, Any]) -> bool:
    """Whether a document from `read_document` is meant as a comparison, and not as one run."""
    return "variants" in document or "datasets" in document


def beside(spec_path: Path, named: str) -> Path:
    """The file that a spec names."""
    return (spec_path.parent / Path(named).expanduser()).resolve()


def read_document(path: Path) -> dict[str, Any]:
    """The plain data in a TOML, YAML or JSON file."""
    readers: dict[str, Callable[[str], Any]] = {
        ".toml": tomllib.loads,
        ".json": _load_json,
        ".yaml": _load_yaml,
        ".yml": _load_yaml,
    }
    if path.suffix.lower() not in readers:
        raise SpecError(f"{path}: a spec file ends in .toml, .yaml or .json.")
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES // 2**20} MiB")
        document = readers[path.suffix.lower()](path.read_text(encoding="utf-8-sig"))
        _check_size(document)
    except RecursionError:
        raise SpecError(f"{path} is nested too deeply to be a spec.") from None
    except (OSError, ValueError) as error:
        raise SpecError(f"Cannot read the spec {path}: {getattr(error, 'strerror', None) or error}") from None
    if not isinstance(document, dict):
        raise SpecError(f"{path} must hold a table of fields, such as `data` and `context`.")
    return document


def _load_json(text: str) -> Any:
    def table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        _refuse_repeated(key for key, _ in pairs)
        return dict(pairs)

    return json.loads(text, object_pairs_hook=table)


def _load_yaml(text: str) -> Any:
    """YAML would read `NO`, `010` and `12:30` as False, 8 and 750. They stay text, for each field to parse."""
    import yaml

    class AsTyped(yaml.SafeLoader):
        def compose_mapping_node(self, anchor: Any) -> Any:
            node = super().compose_mapping_node(anchor)
            _refuse_repeated(key.value for key, _ in node.value if isinstance(key.value, str))
            return node

    for kind in ("bool", "int", "float", "timestamp", "value"):
        AsTyped.add_constructor(f"tag:yaml.org,2002:{kind}", lambda _, node: _scalar(str(node.value)))
    try:
        # Aliases let a few lines expand without bound, so they are measured before anything is built.
        _check_size(yaml.compose(text, AsTyped))
        return yaml.load(text, AsTyped)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None


def _scalar(text: str) -> Any:
    """A number or a truth value only where that loses nothing of the text."""
    with suppress(ValueError):
        if json.dumps(value := json.loads(text)) == text:
            return value
    return text


def _refuse_repeated(keys: Iterable[str]) -> None:
    if twice := [key for key, count in Counter(keys).items() if count > 1]:
        raise ValueError(f"the key {listing(twice)} is given more than once")


def _check_size(document: Any) -> None:
    pending, seen = [(document, 0)], 0
    while pending:
        value, depth = pending.pop()
        value = getattr(value, "value", value)  # a YAML node's content
        if isinstance(value, dict | list | tuple):
            seen += len(value)
            if depth > MOST_DEPTH or seen > MOST_VALUES:
                raise ValueError(f"it nests more than {MOST_DEPTH} deep, or expands to over {MOST_VALUES:,} values")
            pending += [(inner, depth + 1) for inner in (value.values() if isinstance(value, dict) else value)]
