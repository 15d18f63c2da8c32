"""A result without its rows finds them again, or does without."""

from __future__ import annotations

from pathlib import Path, PureWindowsPath
from typing import Any

from driftgraph.api.inputs import spec_and_frame
from driftgraph.engine.pipeline import Run
from driftgraph.engine.restoring import restored, table_of
from driftgraph.engine.revising import combined, revised, revised_without_rows
from driftgraph.errors import DataError, DriftgraphError
from driftgraph.findings import Findings
from driftgraph.report.exports.saved import data_file, with_data_file
from driftgraph.spec import Spec, parse
from driftgraph.stages.fitted_graph import FittedGraph


def run_of(findings: Findings, data: Any = None) -> Run:
    """As after the search, from this data or else from the spec's own source."""
    spec, frame = parse(Spec, findings.spec), None
    if data is not None:
        spec, frame = spec_and_frame(data, findings.spec)
        findings = findings.model_copy(update={"spec": findings.spec | {"data": spec.to_dict()["data"]}})
    searched = findings.widened()
    study, discovery = restored(searched, table_of(searched, spec, frame), spec)
    return Run(findings, FittedGraph(study, discovery), study, discovery)


def with_knowledge(findings: Findings, run: Run | None, file: Path | None, further: Any) -> tuple[Findings, Run | None]:
    """There is no run where the rows are not to be had."""
    findings = findings.widened()
    known = combined(findings, further)
    try:
        run = run._replace(findings=findings) if run else _run_from_source(findings, file)
    except DriftgraphError as error:
        why = str(error).replace(str(file), file.name) if file else str(error)  # a result names no folder
        return revised_without_rows(findings, known, why), None
    if run.discovery.further_lags:
        return revised_without_rows(findings, known, "The algorithm chose lags of its own."), None
    run = revised(run, known)
    return run.findings, run


def _run_from_source(findings: Findings, file: Path | None) -> Run:
    if not findings.spec.get("data"):
        raise DataError("The table was passed in memory, so the spec does not name it.")
    if (name := data_file(findings.spec)) and not (file and file.exists()):
        raise DataError(f"The table {PureWindowsPath(name).name} is not where the spec says.")
    return run_of(with_data_file(findings, str(file)) if file else findings)
