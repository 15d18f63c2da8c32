"""What `Result.check` returns."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.data import Context
from driftgraph.data.kinds import DeclaredKind
from driftgraph.data.placing import context_of
from driftgraph.data.tidying.dummies import is_dummy, spelled_category
from driftgraph.engine.sources import load_frame
from driftgraph.engine.store.files import write_files
from driftgraph.errors import DataError, listing
from driftgraph.findings import Findings
from driftgraph.findings.shifts import Alarm
from driftgraph.numerics.arrays import Ints
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.report.exports.tables import record_frame, with_dates
from driftgraph.report.text.incidents import check_lines
from driftgraph.report.text.wording import counted, harmless
from driftgraph.spec import Spec, parse
from driftgraph.stages.checking.alarms import Stretch, Verdicts, bands, verdicts
from driftgraph.stages.checking.model import Model, checksum
from driftgraph.stages.checking.new_rows import records_of
from driftgraph.stages.root_causes.records import Records

READING_FIELDS = ("context", "types", "read")  # of a spec. They name no plugin


@dataclass(frozen=True, repr=False, eq=False)
class Check:
    """The verdict on some new rows."""

    rows: pd.DataFrame  # one for each, in their own order: the context, `alarm`, the likeliest `variable` and `score`
    warnings: list[str]
    _findings: Findings
    _model: Model
    _records: Records
    _context: Context  # of the records
    _verdicts: Verdicts

    @property
    def alarms(self) -> pd.DataFrame:
        """One row for each stretch of alarm, the earliest first."""
        return with_dates(self._findings, record_frame(self._alarms, Alarm))

    @cached_property
    def _alarms(self) -> list[Alarm]:
        context, stretches = self._context, self._verdicts.stretches
        ends = np.array([(each.rows.start, each.rows.stop - 1) for each in stretches], dtype=int).reshape(-1, 2)
        stamps = context.stamp[ends]
        times = context.times(stamps.ravel()) if self._model.timing else [None] * ends.size
        alarms = [self._alarm(each, *times[2 * k : 2 * k + 2]) for k, each in enumerate(stretches)]
        return [alarms[k] for k in np.argsort(stamps[:, 0], kind="stable")]

    def _alarm(self, stretch: Stretch, start: Any, end: Any) -> Alarm:
        domain = self._context.domains[self._context.domain[stretch.rows.start]]
        return Alarm(
            start=start,
            end=end,
            domain=None if domain == "" else domain,
            rows=stretch.rows.stop - stretch.rows.start,
            variable=stretch.variables[0],
            variables=stretch.variables,
            ongoing=stretch.ongoing,
            **stretch.fault,
        )

    def to_dict(self) -> dict[str, Any]:
        """What `driftgraph check --json` prints."""
        return {
            "rows": len(self.rows),
            "rows_with_an_alarm": int(self._verdicts.alarm.sum()),
            "false_alarms": self._model.false_alarms,
            "alarms": [json.loads(alarm.model_dump_json()) for alarm in self._alarms],
            "warnings": self.warnings,
        }

    def save(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        """Write a page with the alarms, and the rows against their usual band."""
        from driftgraph.report.page.incidents import check_html

        path = Path(path).expanduser()
        shown = bands(self._model, self._records, self._verdicts)
        page = check_html(self._findings, self._alarms, shown, self._context, self.warnings)
        write_files(path.parent, {path.name: page}, overwrite)

    def __repr__(self) -> str:
        return "\n".join(map(harmless, check_lines(self._findings, self._alarms, len(self.rows), self.warnings)))


@one_blas_thread()
def check(findings: Findings, saved: Mapping[str, Any], new_rows: Any, read: Mapping[str, Any]) -> Check:
    fields = {name: findings.spec[name] for name in READING_FIELDS if name in findings.spec}
    spec = parse(Spec, fields | {"read": {**fields.get("read", {}), **read}})
    try:
        return _checked(findings, Model.from_dict(saved), spec, new_rows)
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        if saved.get("checksum") == checksum(saved):
            raise
        raise DataError("The model in this result is damaged. Run its spec again.") from error


def _checked(findings: Findings, model: Model, spec: Spec, new_rows: Any) -> Check:
    warnings: list[str] = []
    frame = _frame_of(model, spec, new_rows)
    placed = np.flatnonzero(frame[list(spec.context)].notna().all(axis=1))
    if not len(placed):
        raise DataError(
            "There is no row to check." + f" Each needs a value in {listing(spec.context)}." * bool(len(frame))
        )
    if len(placed) < len(frame):
        warnings.append(f"No verdict for {counted(len(frame) - len(placed), 'row')} without {listing(spec.context)}.")
    known = frame if len(placed) == len(frame) else frame.iloc[placed]
    context = _context_of(known, spec, model, warnings)
    records, order = records_of(model, known, context, warnings)
    found = verdicts(model, records)
    rows = _rows(frame, spec, model, found, placed[order])
    if isinstance(new_rows, pd.DataFrame) and len(new_rows) == len(rows):
        rows.index = new_rows.index
    in_order = replace(context, domain=context.domain[order], stamp=context.stamp[order])
    return Check(rows, warnings, findings, model, records, in_order, found)


def _frame_of(model: Model, spec: Spec, new_rows: Any) -> pd.DataFrame:
    """Read as the history was. A few rows cannot show a column's kind, so the history says it."""
    kinds = {name: "categorical" if watched.labels else "continuous" for name, watched in model.variables.items()}
    source = Path(new_rows).expanduser() if isinstance(new_rows, str | PathLike) else new_rows
    categories = {name: watched.labels for name, watched in model.variables.items() if watched.labels}

    def is_used(name: str) -> bool:
        return name in kinds or name in spec.context or any(is_dummy(name, *each) for each in categories.items())

    frame, _ = load_frame(spec.model_copy(update={"types": kinds | dict(spec.types)}), source, is_used)
    for stem in categories.keys() - set(frame.columns):
        if dummies := [name for name in frame.columns if is_dummy(name, stem, categories[stem])]:
            frame = frame.assign(**{stem: spelled_category(frame[dummies], stem)})
    if spec.read.long:  # a series without a line has missing cells
        frame = frame.reindex(columns=list(dict.fromkeys([*frame.columns, *model.variables])))
    if absent := [name for name in (*spec.context, *model.variables) if name not in frame.columns]:
        raise DataError(f"The new rows lack {listing(absent)}, which the history has. An empty column will do.")
    return frame


def _context_of(frame: pd.DataFrame, spec: Spec, model: Model, warnings: list[str]) -> Context:
    zeros = np.zeros(len(frame), dtype=int)
    if not spec.context:
        return Context((), zeros, ("",), zeros, np.zeros(1))
    kind: DeclaredKind = "time" if model.timing else "domain"
    is_plain = len(spec.context) == 1 or not model.timing
    return context_of(frame, spec.context, dict.fromkeys(spec.context, kind) if is_plain else spec.types, warnings)


def _rows(frame: pd.DataFrame, spec: Spec, model: Model, found: Verdicts, places: Ints) -> pd.DataFrame:
    alarm, score = np.zeros(len(frame), dtype=bool), np.full(len(frame), np.nan)
    variable = np.full(len(frame), None, dtype=object)
    alarm[places], score[places] = found.alarm, found.score
    variable[places[found.alarm]] = np.array(list(model.variables), dtype=object)[found.variable[found.alarm]]
    named = pd.Series(variable, frame.index, dtype=object)  # with or without an alarm
    return frame[list(spec.context)].assign(alarm=alarm, variable=named, score=score)
