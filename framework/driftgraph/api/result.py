"""What a run returns."""

from __future__ import annotations

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from driftgraph.engine import Findings
from driftgraph.engine.files import write_files


@dataclass(frozen=True)
class Result:
    findings: Findings

    def to_dict(self) -> dict[str, Any]:
        return self.findings.model_dump(mode="json")

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        write_files(Path(folder), {"result.json": json.dumps(self.to_dict())}, overwrite)


def load(folder: str | PathLike[str]) -> Result:
    return Result(Findings.model_validate_json((Path(folder) / "result.json").read_text()))
