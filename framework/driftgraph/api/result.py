"""What a run returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from driftgraph.api.effects import Effect, answered
from driftgraph.api.views import Views
from driftgraph.engine.store.files import refuse_to_overwrite, write_files
from driftgraph.errors import SpecError
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin.contracts.questions import EffectQuestion
from driftgraph.report.exports import saved, tables
from driftgraph.report.text.questions import Question, experiments, named_pair, questions, questions_on_effect
from driftgraph.report.text.summary import summary
from driftgraph.spec import parse
from driftgraph.spec.loading import beside, read_document
from driftgraph.stages.target.effects import later_effects

if TYPE_CHECKING:
    from driftgraph.api.checking import Check
    from driftgraph.api.handover import Handover
    from driftgraph.data import Label
    from driftgraph.engine.pipeline import Run
    from driftgraph.findings import Findings
    from driftgraph.findings.estimates import Distribution
    from driftgraph.stages.fitted_graph import FittedGraph
    from driftgraph.stages.root_causes.usual import UsualGraph

RESULT_FILES = ("edges.csv", "report.html", "spec.toml", "result.json")  # the last marks the folder as whole
DRIVERS_FILE = "drivers.csv"  # beside them, with a target


@dataclass(frozen=True, repr=False)
class Result(Views):
    """The findings of a run, as tables, words, figures and files."""

    _discovered: FittedGraph | None = field(default=None, compare=False)  # a saved result keeps no rows
    _data_file: Path | None = field(default=None, compare=False)  # the findings hold only its name
    _run: Run | None = field(default=None, compare=False)  # with the tests and the fits, for further knowledge
    _usual: UsualGraph | None = field(default=None, compare=False)
    _saved_model: dict[str, Any] | None = field(default=None, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        """A run's plugins need not be picklable."""
        return vars(self) | {"_run": None}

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

    def explain(self, a: str, b: str | None = None) -> str:
        """The evidence on a variable, or on a pair: why it has an edge or none, and why the edge points as it does."""
        from driftgraph.report.text.explain import explain

        return explain(self.findings, a, b)

    def questions(self, effect: tuple[str, str] | None = None) -> pd.DataFrame:
        """Which of the `neighbours` come before the `variable`? The answer that settles most is first.

        With `effect=(cause, outcome)`, only what that effect needs. Give the answers to `with_knowledge`.
        """
        if effect is None:
            return pd.DataFrame(questions(self.findings), columns=list(Question._fields))
        pair, answer = named_pair(self.findings, effect), None
        with suppress(SpecError):  # there are no rows, and the graph must do
            answer = self.effect(*effect)
        return pd.DataFrame(questions_on_effect(self.findings, *pair, answer), columns=list(Question._fields))

    def experiments(self) -> pd.DataFrame:
        """The variables that an experiment could act on, most helpful first, with the open edges it could inform."""
        return pd.DataFrame(experiments(self.findings), columns=list(Question._fields))

    def with_knowledge(self, knowledge: Mapping[str, Any] | str | PathLike[str]) -> Result:
        """A new result with this knowledge added to the spec's. The search is not repeated.

        For example `result.with_knowledge({"tiers": [["age"], ["*"]]})`, or the path of a knowledge file.
        """
        from driftgraph.api.revising import with_knowledge

        findings, run = with_knowledge(self.findings, self._run, self._data_file, knowledge)
        return result_of(findings, run, self._data_file, None if run else self._model)

    def check(self, new_rows: Any, read: Mapping[str, Any] | None = None) -> Check:
        """Judge further rows of the same columns by the usual ones. `.rows` has each verdict, `.alarms` the stretches.

        `new_rows` is a frame or a file's path. Each row's verdict uses only the rows up to it. They are read as the
        history was, and `read` settles what a few rows leave ambiguous, as in `{"date_format": "%d/%m/%Y"}`.
        """
        from driftgraph.api.checking import check

        if self._model is None:
            raise SpecError("This result was saved without a model of its rows. To check new ones, run its spec again.")
        return check(self.findings, self._model, new_rows, read or {})

    @cached_property
    def _model(self) -> dict[str, Any] | None:
        """It is fitted only for a result that is checked or saved."""
        from driftgraph.stages.checking.model import model_of

        if self._saved_model is not None or self._discovered is None:
            return self._saved_model
        with one_blas_thread():
            return model_of(self._discovered, self._usual).to_dict()

    def effect(
        self, cause: str, outcome: str, values: Sequence[Label] | None = None, sustained: bool = False
    ) -> Effect:
        """The outcome's mean change for one unit of the cause, through every path; or why the data cannot tell.

        For example `result.effect("price", "revenue").value`. The cause may have a lag, as in "price[t-2]". `values`
        moves it from one value or category to another, and `sustained` asks what a lasting change builds up to.
        """
        fields = {"cause": str(cause), "outcome": str(outcome), "values": values, "sustained": sustained}
        question = parse(EffectQuestion, fields)
        rows = answered(self.findings, question)
        if rows and (rows[0].question is not None or self._discovered is None):  # older formats took no edge for zero
            return Effect.of(rows)
        is_pair = values is None and not sustained
        asked = [question.cause, question.outcome] if is_pair else question.model_dump(exclude_defaults=True)
        found = self._rows(f"Or run again with `effects = {[asked]}`.")
        with one_blas_thread():
            return Effect.of(later_effects(found, question))

    def to_dowhy(self) -> Handover:
        """A table and the `networkx.DiGraph` that goes with it, with lags and the context as columns.

        For example `table, graph = result.to_dowhy()`, and then `CausalModel(table, "x", "y", graph=graph)`.
        """
        from driftgraph.api.handover import handover

        searched = Views(self.findings.widened().model_copy(update={"target": None}))  # with what must be adjusted for
        return handover(self._rows("Call this on what `discover` or `run` returns."), searched.to_dag())

    def _rows(self, advice: str) -> FittedGraph:
        if self._discovered is None:
            raise SpecError(f"This needs the rows, which a saved result does not keep. Load it with `data=`. {advice}")
        return self._discovered

    def do(self, variable: str, parents: Mapping[str, Any] | None = None) -> Distribution:
        """The variable's distribution when some or all of its parents are set, or why the data cannot tell."""
        from driftgraph.findings.estimates import intervene
        from driftgraph.report.charts.estimates import readable

        estimate = readable(self._estimate(variable)).model_dump()
        return intervene(estimate, {str(name): value for name, value in (parents or {}).items()})

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        return self.findings.model_dump(mode="json") | {"model": deepcopy(self._model)}

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Write all of `RESULT_FILES` or none."""
        from driftgraph.report.page.result import report_html

        folder = Path(folder).expanduser()
        if not overwrite:
            refuse_to_overwrite(folder, RESULT_FILES)
        findings = rerun = saved.without_folders(self.findings)
        if self._data_file:
            rerun = saved.with_data_file(findings, saved.way_to(self._data_file, folder))
        whole = saved.result_json(findings.model_copy(update={"model": self._model}))
        texts = (tables.edges_csv(findings), report_html(findings), saved.spec_toml(rerun), whole)
        files = dict(zip(RESULT_FILES, texts, strict=True))
        if findings.target or (overwrite and (folder / DRIVERS_FILE).exists()):  # an earlier run's must not stay
            files = {DRIVERS_FILE: self.export("drivers"), **files}
        write_files(folder, files, overwrite)

    def __repr__(self) -> str:
        return summary(self.findings)

    def _repr_html_(self) -> str:
        from driftgraph.report.page.result import notebook_html

        return notebook_html(self.findings)


def result_of(findings: Findings, run: Run | None, file: Path | None, model: dict[str, Any] | None = None) -> Result:
    return Result(saved.without_folders(findings), run and run.discovered, file, run, run and run.usual, model)


def load(path: str | PathLike[str], data: Any = None) -> Result:
    """Open a run's folder, or its result.json. This needs none of the run's plugins.

    With the run's `data`, as `discover` takes it, the result answers new effects too. Other data are refused.
    """
    from driftgraph.api.revising import run_of

    path = Path(path).expanduser()
    path = path / RESULT_FILES[-1] if path.is_dir() else path
    findings = saved.read_findings(path)
    model, findings = findings.model, findings.model_copy(update={"model": None})
    file = _data_file_of(findings, path.with_name("spec.toml"))
    if data is None:
        return Result(findings, _data_file=file, _saved_model=model)
    run = run_of(findings, data)
    file = Path(data).expanduser().resolve() if isinstance(data, str | PathLike) else file
    return result_of(run.findings, run, file, model)


def _data_file_of(findings: Findings, spec: Path) -> Path | None:
    """Formats 1 and 2 hold the whole path. Since then, only the spec beside the result says where the data is."""
    file = saved.data_file(findings.spec)
    if file is None or Path(file).is_absolute():
        return None if file is None else Path(file)
    with suppress(SpecError, RuntimeError):  # there is no spec, or no such home
        named = saved.data_file(read_document(spec))
        if named and Path(named).name == file:
            return beside(spec, named)
    return None
