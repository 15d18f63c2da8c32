"""Findings as tables, and tables as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from driftgraph.data import Label
from driftgraph.data.reading.dates import to_times
from driftgraph.findings import Edge, Findings
from driftgraph.findings.effects import EffectCurve
from driftgraph.findings.shifts import Change
from driftgraph.frozen import Frozen
from driftgraph.report.text.wording import context_name

EDGE_COLUMNS = {
    "source": "str", "target": "str", "directed": "bool", "lag": "int64", "strength": "float64", "p_value": "float64",
    "oriented_by": "object", "confidence": "float64", "score": "float64", "doubt": "object", "given": "object",
    "rows": "Int64", "marks": "str", "hidden": "float64", "sign": "Int64", "effect": "float64", "effect_low": "float64",
    "effect_high": "float64", "supplied": "bool", "denied": "object",
}  # fmt: skip
_OFFSET = re.compile(r"[+-]\d\d(:\d\d)+$")
STABILITY_COLUMNS = dict.fromkeys(("recurs", "recurs_forward", "recurs_backward"), "float64")


def edge_rows(findings: Findings, edges: Iterable[Edge] | None = None) -> list[dict[str, Any]]:
    """Each edge's fields and, where the run was resampled, the shares in which it and each of its arrows recurred."""
    shares = {}
    for item in findings.stability.edges if findings.stability else ():
        shares[item.source, item.target, item.lag] = item.adjacent, item.forward, item.backward
        if not item.lag:
            shares[item.target, item.source, 0] = item.adjacent, item.backward, item.forward
    rows = []
    for edge in findings.edges if edges is None else edges:
        rows.append({column: getattr(edge, column) for column in EDGE_COLUMNS} | {"given": list(edge.given)})
        if findings.stability:
            rows[-1].update(
                zip(STABILITY_COLUMNS, shares.get((edge.source, edge.target, edge.lag), (0.0,) * 3), strict=True)
            )
    return rows


def edge_columns(findings: Findings) -> dict[str, str]:
    return EDGE_COLUMNS | STABILITY_COLUMNS if findings.stability else EDGE_COLUMNS


def edge_frame(findings: Findings) -> pd.DataFrame:
    columns = edge_columns(findings)
    return pd.DataFrame(edge_rows(findings), columns=list(columns)).astype(columns)


def edges_csv(findings: Findings) -> str:
    rows = [(row | {"given": "; ".join(row["given"])}).values() for row in edge_rows(findings)]
    return spreadsheet_csv([edge_columns(findings), *rows])


def force_frame(findings: Findings, name: str) -> pd.DataFrame:
    """A driving force's components, indexed by the context. Its other fields are in `attrs`."""
    force = findings.driving_forces[name]
    columns = {f"component_{number}": values for number, values in enumerate(force.components, 1)}
    if findings.stability and (band := findings.stability.bands.get(name)):
        columns |= {"low": band.low, "high": band.high}
    index = _in_zone(findings, force.context).rename(context_name(findings))
    if force.domains:
        index = pd.MultiIndex.from_arrays([force.domains, index], names=["domain", "time"])
    frame = pd.DataFrame(columns, index=index)
    frame.attrs = force.model_dump(include={"parents", "eigenvalues", "explained"})
    frame.attrs["change_points"] = list(_in_zone(findings, force.change_points))
    return frame


def record_frame(records: Iterable[Frozen], model: type[Frozen]) -> pd.DataFrame:
    """One row for each record, and a column for each field of their model even if there are none."""
    return pd.DataFrame([record.model_dump() for record in records], columns=list(model.model_fields))


def change_frame(findings: Findings) -> pd.DataFrame:
    """Strongest first."""
    return with_dates(findings, record_frame(sorted(findings.changes, key=lambda change: -change.strength), Change))


def with_dates(findings: Findings, frame: pd.DataFrame) -> pd.DataFrame:
    for column in ("start", "end"):
        known = frame[column].dropna()
        frame[column] = pd.Series(_in_zone(findings, known.tolist()), known.index)
    return frame


def course_frame(findings: Findings, name: str) -> pd.DataFrame:
    """One row for each aspect and value of the context."""
    parts = [
        pd.DataFrame(
            {"aspect": course.aspect, "parent": course.parent, "category": course.category, "value": course.values}
            | {"low": course.low, "high": course.high, "usual": course.usual},
            _in_zone(findings, course.context).rename(context_name(findings)),
        )
        for course in findings.courses[name]
    ]
    return pd.concat(parts)


def curve_frame(findings: Findings) -> pd.DataFrame:
    """One row for each edge and value of its source."""
    frame = record_frame(findings.effect_curves, EffectCurve).rename(columns={"values": "value"})
    return frame.explode(["at", "value", "low", "high"], ignore_index=True).infer_objects()


def factor_frame(findings: Findings) -> pd.DataFrame:
    """The loadings: a row for each variable, and a column for each factor."""
    factors = findings.hidden_factors
    frame = pd.DataFrame({number: factor.loadings for number, factor in enumerate(factors, 1)})
    frame.attrs["explained"] = [factor.explained for factor in factors]
    return frame.rename_axis(index="variable", columns="factor")


def records_csv(records: Iterable[Frozen], model: type[Frozen]) -> str:
    rows = ([_listed(cell) if isinstance(cell, list) else cell for _, cell in record] for record in records)
    return spreadsheet_csv([model.model_fields, *rows])


def _listed(items: list[Any]) -> str:
    return "; ".join(item.model_dump_json() if isinstance(item, Frozen) else str(item) for item in items)


def forces_csv(findings: Findings) -> str:
    """One row for each variable, context value and component."""
    rows: list[Iterable[Any]] = [("variable", "domain", "context", "component", "value")]
    for name, force in findings.driving_forces.items():
        places = list(zip(force.domains or [""] * len(force.context), force.context, strict=True))
        for number, values in enumerate(force.components, 1):
            rows += [(name, *place, number, value) for place, value in zip(places, values, strict=True)]
    return spreadsheet_csv(rows)


def context_values(findings: Findings, values: Sequence[Label]) -> pd.Index:
    """Times that are saved as text are dates, here as the local clock showed them."""
    dates = findings.context and findings.context.kind != "domain" and values and isinstance(values[0], str)
    if not dates:
        return pd.Index(values)
    return pd.DatetimeIndex(np.array([_OFFSET.sub("", str(value)) for value in values], dtype="datetime64"))


def _in_zone(findings: Findings, values: Sequence[Label]) -> pd.Index:
    """The `context_values`, with the zone or the UTC offsets that the table had."""
    local = context_values(findings, values)
    if local.dtype.kind != "M":
        return local
    zone = None
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):  # the result may come from another machine
        zone = ZoneInfo(findings.context.zone) if findings.context and findings.context.zone else None
    if not _OFFSET.search(str(values[0])):
        return local.tz_localize(zone, ambiguous=np.ones(len(local), dtype=bool)) if zone else local
    times = to_times(list(map(str, values)))
    return pd.DatetimeIndex(times.instants, tz="UTC").tz_convert(zone) if zone else pd.Index(times.as_column())


def spreadsheet_csv(rows: Iterable[Iterable[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, and non-ASCII text a BOM for Excel."""
    file = io.StringIO()
    csv.writer(file).writerows(map(_as_text, row) for row in rows)
    text = file.getvalue()
    return text if text.isascii() else "\ufeff" + text


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and (cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(tuple("\t\r\n'")))
    return f"'{cell}" if risky else cell
