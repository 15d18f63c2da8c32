"""What a run returns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from driftgraph.engine import Findings
from driftgraph.engine.files import refuse_to_overwrite, write_files
from driftgraph.errors import SpecError, import_extra, listing
from driftgraph.report import saved, tables
from driftgraph.report.summary import summary
from driftgraph.report.wording import variable_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from driftgraph.report.network import Undirected
    from driftgraph.search.estimation_models import Outcome

RESULT_FILES = ("edges.csv", "report.html", "spec.toml", "result.json")  # the last marks the folder as whole


@dataclass(frozen=True, repr=False)
class Result:
    """The findings of a run, as tables, words, figures and files. What is slow to import loads on first use."""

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

    def explain(self, a: str, b: str | None = None) -> str:
        """The evidence on a variable, or on a pair: why it has an edge or none, and why the edge points as it does."""
        from driftgraph.report.explain import explain

        return explain(self.findings, a, b)

    def do(self, variable: str, parents: Mapping[str, Any] | None = None) -> Outcome:
        """The variable's distribution when its parents are set to these values, or why the data cannot tell."""
        from driftgraph.report.estimate_views import readable
        from driftgraph.search.estimation_models import intervene

        estimate = readable(self._estimate(variable)).model_dump()
        return intervene(estimate, {str(name): value for name, value in (parents or {}).items()})

    def alpha_sweep(self, alphas: Iterable[float] | None = None) -> pd.DataFrame:
        """How many edges and changes each alpha leaves, judged by the tests already run. It is no new search."""
        from driftgraph.report.sweep import alpha_sweep

        return alpha_sweep(self.findings, alphas)

    def plot_graph(self, ax: Axes | None = None) -> Figure:
        from driftgraph.report import figures

        return figures.graph_figure(self.findings, ax)

    def plot_force(self, variable: str, ax: Axes | None = None) -> Figure:
        """A driving force with its eigenvalues or, in your own axes, without them."""
        from driftgraph.report import figures, force_charts

        if (name := variable_named(self.findings, variable)) not in self.findings.driving_forces:
            raise SpecError(
                f"{name!r} has no driving force. These have one: {listing(self.findings.driving_forces) or 'none'}."
            )
        return figures.charts_figure(force_charts.force_charts(self.findings, name), ax)

    def plot_estimate(self, variable: str, ax: Axes | None = None) -> Figure:
        """A conditional against each parent or, in your own axes, against the strongest."""
        from driftgraph.report import estimate_views, figures

        estimate = self._estimate(variable)
        if not (charts := estimate_views.estimate_charts(str(variable), estimate)):
            raise SpecError(f"There is no estimate of {variable!r} to plot. {estimate.get('reason', '')}")
        return figures.charts_figure(charts, ax)

    def plot_alpha_sweep(self, ax: Axes | None = None) -> Figure:
        from driftgraph.report import figures, sweep

        return figures.charts_figure([sweep.sweep_chart(self.findings)], ax)

    def save_figures(self, folder: str | PathLike[str], format: str = "png", overwrite: bool = False) -> list[Path]:
        """Write every figure of the report as png, svg or pdf."""
        from driftgraph.report.figures import figure_files

        folder = Path(folder).expanduser()
        if not overwrite:  # before the drawing, which takes a while
            refuse_to_overwrite(folder, [f"graph.{format}"])
        files = figure_files(self.findings, format)
        write_files(folder, files, overwrite)
        return [folder / name for name in files]

    def export(self, format: str, undirected: Undirected | None = None, context: bool | None = None) -> str:
        """The text of a file: edges, forces or adjacency (all CSV), graphml, dot or dagitty.

        `undirected` says what becomes of an edge without a direction: "mark" keeps one edge, flagged as undirected;
        "both" gives two arrows; "drop" none; and "dag" the arrow of one DAG of the class. Left unset it marks, with
        a warning where the format has no undirected edges. `context` adds the context as a node.
        """
        from driftgraph.report.exports import export

        return export(self.findings, format, undirected, context)

    def adjacency(self, undirected: Undirected | None = None, context: bool = False) -> pd.DataFrame:
        """1 where the row causes the column. A marked undirected edge is -1 in both its cells. See `export`."""
        from driftgraph.report.network import adjacency, network

        return adjacency(network(self.findings, undirected, context), mark=undirected != "both")

    def to_igraph(self, undirected: Undirected | None = None, context: bool = False) -> Any:
        """A directed `igraph.Graph`. A marked undirected edge has `directed=False`. See `export`."""
        from driftgraph.report.network import native, network

        return native(network(self.findings, undirected, context), "igraph")

    def to_networkx(self, undirected: Undirected | None = None, context: bool = False) -> Any:
        """A `networkx.DiGraph`. A marked undirected edge has `directed=False`. See `export`."""
        from driftgraph.report.network import native, network

        return import_extra("networkx", "networkx").DiGraph(
            native(network(self.findings, undirected, context), "networkx")
        )

    def to_dag(self, context: bool = True) -> Any:
        """One DAG of the class as a `networkx.DiGraph`, for tools such as DoWhy. The context is in it: it confounds."""
        return self.to_networkx("dag", context)

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        return self.findings.model_dump(mode="json")

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Write all of `RESULT_FILES` or none."""
        from driftgraph.report.result_page import report_html

        folder = Path(folder).expanduser()
        if not overwrite:
            refuse_to_overwrite(folder, RESULT_FILES)
        writers = (tables.edges_csv, report_html, saved.spec_toml, saved.result_json)
        write_files(
            folder, {name: write(self.findings) for name, write in zip(RESULT_FILES, writers, strict=True)}, overwrite
        )

    def __repr__(self) -> str:
        return summary(self.findings)

    def _repr_html_(self) -> str:
        from driftgraph.report.result_page import notebook_html

        return notebook_html(self.findings)

    def _estimate(self, variable: str) -> dict[str, Any]:
        if (name := variable_named(self.findings, variable)) not in self.findings.estimates:
            raise SpecError('This result has no estimates. They come from algorithm = "vcsgs".')
        return self.findings.estimates[name]


def load(path: str | PathLike[str]) -> Result:
    """Open a run's folder, or its result.json. This needs none of the run's plugins."""
    path = Path(path).expanduser()
    return Result(saved.read_findings(path / RESULT_FILES[-1] if path.is_dir() else path))
