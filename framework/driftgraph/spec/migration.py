"""Specs that an earlier release saved, in today's format."""

from __future__ import annotations

from typing import Any

# Format 1 had no version, but wrote every one of these. People who write a spec leave most of them out.
ALWAYS_SAVED = {"context", "ignore", "types", "read", "algorithm", "test", "embedding", "graph_backend", "forces"}


def current_version(version: Any) -> Any:
    """Format 3 only added fields, so a spec of format 2 is one of format 3."""
    return 3 if version == 2 else version


def migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """In format 1, `pc` with no alpha and no limit was the screened search, blind to the context. That is `cdnod`."""
    if "format_version" in fields or not fields.keys() >= ALWAYS_SAVED:
        return fields
    if fields["algorithm"] != {"name": "pc"} or "alpha" in fields:
        return fields
    if not all(isinstance(fields[name], list) for name in ("context", "ignore")) or not isinstance(
        fields["types"], dict
    ):
        return fields
    types = {name: kind for name, kind in fields["types"].items() if name not in fields["context"]}
    ignore = fields["ignore"] + fields["context"]
    return fields | {"algorithm": {"name": "cdnod"}, "context": [], "ignore": ignore, "types": types}
