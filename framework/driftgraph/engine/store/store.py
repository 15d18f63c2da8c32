"""Finished work on disk, one JSON file for each piece, so that an interrupted job goes on where it stopped."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftgraph.engine.store.files import write_file
from driftgraph.spec import Spec

# Where the rows come from, and whether they are also resampled, do not change what is found in them.
IRRELEVANT = {"data", "stability"}


def key_of(*parts: Any) -> str:
    """A name for a piece of work, from plain data that says everything on which its value depends."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def method_of(spec: Spec) -> dict[str, Any]:
    """The part of a spec that belongs in a key."""
    return spec.model_dump(mode="json", exclude=IRRELEVANT)


@dataclass(frozen=True)
class Store:
    """Without a folder, it keeps nothing."""

    folder: Path | None

    def get(self, key: str) -> Any:
        """The value, or None where the work must be done, as after damage to its file."""
        if self.folder is None:
            return None
        try:
            kept = json.loads((self.folder / f"{key}.json").read_bytes())
            return kept["value"] if kept["check"] == key_of(key, kept["value"]) else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def put(self, key: str, value: Any) -> None:
        if self.folder is not None:
            write_file(self.folder / f"{key}.json", json.dumps({"check": key_of(key, value), "value": value}))
