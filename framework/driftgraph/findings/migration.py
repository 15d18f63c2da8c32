"""Results that an earlier release wrote, in today's format."""

from __future__ import annotations

from typing import Any


def migrated(document: dict[str, Any]) -> dict[str, Any]:
    """Every key and value stays. Those that are new take their defaults, which give each edge its marks."""
    if document["format_version"] == 1:
        # Only a search that looked for changes left tests against the context on record, or found one.
        examined = bool(document.get("change_tests") or document.get("changing"))
        forces = bool(document.get("driving_forces"))
        document = document | {"format_version": 2, "changes_examined": examined, "forces_estimated": forces}
    if document["format_version"] == 2:
        document = document | {"format_version": 3}
    return document
