"""What a run returns."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from driftgraph.engine import Findings
from driftgraph.engine.files import refuse_to_overwrite, write_files
from driftgraph.report import saved, tables
from driftgraph.report.summary import summary

RESULT_FILES = ("edges.csv", "report.html", "spec.toml", "result.json")  # the last marks the folder as whole


@dataclass(frozen=True, repr=False)
class Result:
    """The findings of a run, as tables, words, figures and files."""

    findings: Findings

    @property
    def edges(self) -> pd.DataFrame:
        """One row for each edge, with its evidence. Where `directed` is false, the order of its ends means nothing."""
        return tables.edge_frame(self.findings)

    @property
    def changing(self) -> list[str]:
        """The variables whose mechanism changes with the context."""
        return list(self.findings.changing)

    @property
    def driving_forces(self) -> dict[str, pd.DataFrame]:
        """For each changing variable, its force's components by context value. `attrs` has the change points."""
        return {name: tables.force_frame(self.findings, name) for name in self.findings.driving_forces}

    @property
    def estimates(self) -> dict[str, dict[str, Any]]:
        """From `vcsgs`: each variable's conditional given its parents, or why that is unknown."""
        return self.findings.model_dump(mode="json", include={"estimates"})["estimates"]

    @property
    def warnings(self) -> list[str]:
        return list(self.findings.warnings)

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        return self.findings.model_dump(mode="json")

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Write all of `RESULT_FILES` or none."""
        from driftgraph.report.page import render

        folder, findings = Path(folder).expanduser(), self.findings
        if not overwrite:
            refuse_to_overwrite(folder, RESULT_FILES)
        page = render("result.html", lines=str(self).splitlines())
        contents = (tables.edges_csv(findings), page, saved.spec_toml(findings), saved.result_json(findings))
        write_files(folder, dict(zip(RESULT_FILES, contents, strict=True)), overwrite)

    def __repr__(self) -> str:
        return summary(self.findings)


def load(path: str | PathLike[str]) -> Result:
    """Open a run's folder, or its result.json. This needs none of the run's plugins."""
    path = Path(path).expanduser()
    return Result(saved.read_findings(path / RESULT_FILES[-1] if path.is_dir() else path))
