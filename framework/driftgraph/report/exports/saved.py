"""The text of result.json and spec.toml, and the way back from result.json."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sized
from itertools import chain
from math import comb
from pathlib import Path, PureWindowsPath
from typing import Any

import tomli_w
from pydantic import ValidationError
from pydantic_core import to_json

from driftgraph.errors import DataError, listing
from driftgraph.findings import Findings
from driftgraph.findings.migration import migrated
from driftgraph.findings.shifts import Change, RootCause
from driftgraph.report.exports.tables import context_values
from driftgraph.report.text.wording import harmless

FORMAT_VERSION = Findings.model_fields["format_version"].default
MOST_BYTES = 2**30


def result_json(findings: Findings) -> str:
    """One key to a line: readable with `grep`, without a line for each of a million numbers."""
    lines = [f'"{key}": {to_json(value).decode()}' for key, value in findings.model_dump(mode="json").items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def spec_toml(findings: Findings) -> str:
    """The resolved spec. TOML has no null, so a field that is None is left out."""
    note = "# The table was passed in memory. Add `data`, or call driftgraph.run(this_file, data=table).\n"
    return ("" if findings.spec.get("data") else note) + tomli_w.dumps(_without_none(findings.spec))


def data_file(spec: Mapping[str, Any]) -> str | None:
    """The file that a spec reads: the table, or a simulator's model."""
    data = spec.get("data")
    file = data.get("file") if isinstance(data, dict) else data
    return file if isinstance(file, str) else None


def without_folders(findings: Findings) -> Findings:
    """With the name of the data alone, since results are passed on and folders tell who and what a user is."""
    file = data_file(findings.spec)
    return findings if file is None else with_data_file(findings, PureWindowsPath(file).name)  # it takes / and \\


def with_data_file(findings: Findings, file: str) -> Findings:
    data = findings.spec["data"]
    named = data | {"file": file} if isinstance(data, dict) else file
    return findings.model_copy(update={"spec": {**findings.spec, "data": named}})


def way_to(file: Path, folder: Path) -> str:
    """How a spec in this folder names the file, with no more of the user's folders than it needs to find it."""
    folder, home = folder.resolve(), Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (there may be no home)
    if file.is_relative_to(home) and not folder.is_relative_to(home):
        return f"~/{file.relative_to(home).as_posix()}"
    return Path(os.path.relpath(file, folder)).as_posix() if file.anchor == folder.anchor else str(file)


def read_findings(path: Path) -> Findings:
    way_out = "Name the folder that a run wrote, or the result.json in it."
    try:
        if path.stat().st_size > MOST_BYTES:
            raise DataError(f"{path} is larger than {MOST_BYTES // 2**30} GiB, which no result is. {way_out}")
        content = path.read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror or error}. {way_out}") from None
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise DataError(f"{path} is cut short, or is not JSON. {way_out}") from None
    if not isinstance(document, dict) or type(version := document.get("format_version")) is not int:
        raise DataError(f"{path} is not a driftgraph result. {way_out}")
    if version > FORMAT_VERSION:
        raise DataError(f"{path} has format {version}; this driftgraph reads up to {FORMAT_VERSION}. Upgrade it.")
    try:
        findings = Findings.model_validate(migrated(document))
        _check_consistent(findings)
    except ValueError as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else None
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}" if first else str(error).partition("\n")[0]
        raise DataError(f"{path} is damaged or is not a driftgraph result ({harmless(fault)}). {way_out}") from None
    return findings


def _check_consistent(findings: Findings) -> None:
    names = {variable.name for variable in findings.variables}
    ends = {end for edge in findings.edges for end in (edge.source, edge.target)}
    ends |= {end for curve in findings.effect_curves for end in (curve.source, curve.target)}
    ends |= {item.variable for item in chain[Change | RootCause](findings.changes, findings.root_causes)}
    if unknown := sorted(ends.union(findings.changing, findings.driving_forces, findings.estimates) - names):
        raise ValueError(f"{listing(unknown)} is not among its variables")
    if any(edge.directed != (edge.marks == "-->") for edge in findings.edges):
        raise ValueError("the `marks` and `directed` of an edge disagree")
    if len(findings.first_tests.p_values) not in (0, comb(len(names), 2)):
        raise ValueError("first_tests does not have one p-value for each pair")
    for name, force in findings.driving_forces.items():
        band = findings.stability.bands.get(name) if findings.stability else None
        series: list[Sized] = [*force.components, force.domains or force.context]
        series += [band.low, band.high] if band else []
        if not (force.components and force.context) or any(len(values) != len(force.context) for values in series):
            raise ValueError(f"the driving force of {name!r} is not aligned with its context")
        context_values(findings, [*force.context, *force.change_points])
    aligned: list[list[Sized]] = [[c.context, c.values, c.low, c.high] for c in chain(*findings.courses.values())]
    aligned += [[curve.at, curve.values, curve.low, curve.high] for curve in findings.effect_curves]
    aligned += [[factor.context, factor.course] for factor in findings.hidden_factors]
    if any(len(set(map(len, series))) > 1 for series in aligned):
        raise ValueError("a course or a curve is not aligned with its places")


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list) else value
