"""Spec files: TOML, YAML and JSON."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from driftgraph.errors import SpecError
from driftgraph.spec.faults import parse
from driftgraph.spec.migration import migrated
from driftgraph.spec.models import Spec

MOST_BYTES = 2**22
MOST_VALUES = 200_000
MOST_DEPTH = 20


def read_spec(path: Path, **overrides: Any) -> Spec:
    """A spec file, with its data's path made absolute."""
    fields = read_document(path)
    if is_comparison(fields):
        raise SpecError(f"{path} is a comparison. Run it with `driftgraph compare`.")
    if isinstance(fields.get("data"), str):
        fields["data"] = beside(path, fields["data"])
    return parse(Spec, migrated(fields) | overrides)


def fields_from_settings(settings: Iterable[str]) -> dict[str, Any]:
    """FIELD=VALUE texts from a command line. A field may be TABLE.KEY; a list or a table is written as in YAML."""
    fields: dict[str, Any] = {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise SpecError(f"--set takes FIELD=VALUE, not {setting!r}.")
        try:
            value = _load_yaml(text) if text.startswith(("[", "{")) else text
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


def is_comparison(document: Mapping[str, Any]) -> bool:
    """Whether a document from `read_document` is meant as a comparison, and not as one run."""
    return "variants" in document or "datasets" in document


def beside(spec_path: Path, named: str) -> Path:
    """The file that a spec names."""
    return (spec_path.parent / Path(named).expanduser()).resolve()


def read_document(path: Path) -> dict[str, Any]:
    """The plain data in a TOML, YAML or JSON file."""
    readers = {".toml": tomllib.loads, ".json": json.loads, ".yaml": _load_yaml, ".yml": _load_yaml}
    if path.suffix.lower() not in readers:
        raise SpecError(f"{path}: a spec file ends in .toml, .yaml or .json.")
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES // 2**20} MiB")
        document = readers[path.suffix.lower()](path.read_text(encoding="utf-8-sig"))  # type: ignore[operator]
        _check_size(document)
    except RecursionError:
        raise SpecError(f"{path} is nested too deeply to be a spec.") from None
    except (OSError, ValueError) as error:
        raise SpecError(f"Cannot read the spec {path}: {getattr(error, 'strerror', None) or error}") from None
    if not isinstance(document, dict):
        raise SpecError(f"{path} must hold a table of fields, such as `data` and `context`.")
    return document


def _load_yaml(text: str) -> Any:
    import yaml

    try:
        # Aliases let a few lines expand without bound, so they are measured before anything is built.
        _check_size(yaml.compose(text, yaml.SafeLoader))
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None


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
