"""A result as figures, and as other tools' objects."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from driftgraph.engine import Findings
from driftgraph.engine.store.files import refuse_to_overwrite, write_files
from driftgraph.errors import SpecError, import_extra, listing
from driftgraph.findings.shifts import RootCause, TotalEffect
from driftgraph.report.exports import tables
from driftgraph.report.text.wording import variable_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from driftgraph.report.exports.network import Undirected


@dataclass(frozen=True, repr=False)
class Views:
    """The part of `Result` that draws and exports. What is slow to import loads on first use."""

    findings: Findings

    @property
    def changes(self) -> pd.DataFrame:
        """Where each mechanism differs from its usual self, in what way and by how much. The strongest is first."""
        return tables.change_frame(self.findings)

    @property
    def courses(self) -> dict[str, pd.DataFrame]:
        """For each changing variable, its level, spread and gains over the context, in the data's units."""
        return {name: tables.course_frame(self.findings, name) for name, own in self.findings.courses.items() if own}

    @property
    def root_causes(self) -> pd.DataFrame:
        """With `incident`: the mechanisms, the likeliest to be behind it first."""
        return tables.record_frame(self.findings.root_causes, RootCause)

    @property
    def total_effects(self) -> pd.DataFrame:
        """One row for each pair in the spec's `effects`."""
        return tables.record_frame(self.findings.total_effects, TotalEffect)

    @property
    def effect_curves(self) -> pd.DataFrame:
        """For each edge, its target's mean at some values of its source."""
        return tables.curve_frame(self.findings)

    @property
    def hidden_factors(self) -> pd.DataFrame:
        """Each variable's correlation with each hidden factor. `attrs` has their shares of the variance."""
        return tables.factor_frame(self.findings)

    @property
    def extras(self) -> dict[str, dict[str, Any]]:
        """Whatever else a plugin returned, under its name."""
        return self.findings.model_dump(mode="json", include={"extras"})["extras"]

    def alpha_sweep(self, alphas: Iterable[float] | None = None) -> pd.DataFrame:
        """How many edges and changes each alpha leaves, judged by the tests already run. It is no new search."""
        from driftgraph.report.charts.sweep import alpha_sweep

        return alpha_sweep(self.findings, alphas)

    def plot_graph(self, ax: Axes | None = None) -> Figure:
        from driftgraph.report.charts import figures

        return figures.graph_figure(self.findings, ax)

    def plot_force(self, variable: str, ax: Axes | None = None) -> Figure:
        """A driving force with its eigenvalues or, in your own axes, without them."""
        from driftgraph.report.charts import figures, forces

        if (name := variable_named(self.findings, variable)) not in self.findings.driving_forces:
            raise SpecError(
                f"{name!r} has no driving force. These have one: {listing(self.findings.driving_forces) or 'none'}."
            )
        return figures.charts_figure(forces.force_charts(self.findings, name), ax)

    def plot_estimate(self, variable: str, ax: Axes | None = None) -> Figure:
        """A conditional against each parent or, in your own axes, against the strongest."""
        from driftgraph.report.charts import estimates, figures

        estimate = self._estimate(variable)
        if not (charts := estimates.estimate_charts(str(variable), estimate)):
            raise SpecError(f"There is no estimate of {variable!r} to plot. {estimate.get('reason', '')}")
        return figures.charts_figure(charts, ax)

    def plot_alpha_sweep(self, ax: Axes | None = None) -> Figure:
        from driftgraph.report.charts import figures, sweep

        return figures.charts_figure([sweep.sweep_chart(self.findings)], ax)

    def save_figures(self, folder: str | PathLike[str], format: str = "png", overwrite: bool = False) -> list[Path]:
        """Write every figure of the report as png, svg or pdf."""
        from driftgraph.report.charts.figures import figure_files

        folder = Path(folder).expanduser()
        if not overwrite:  # before the drawing, which takes a while
            refuse_to_overwrite(folder, [f"graph.{format}"])
        files = figure_files(self.findings, format)
        write_files(folder, files, overwrite)
        return [folder / name for name in files]

    def export(self, format: str, undirected: Undirected | None = None, context: bool | None = None) -> str:
        """The text of a file: edges, changes, root-causes, effects, forces or adjacency (CSV), graphml, dot or dagitty.

        `undirected` says what becomes of an edge that is no arrow: "mark" keeps one edge, with its marks; "both" gives
        each arrow that it may be; "drop" none; and "dag" a guess. Left unset it marks, with a warning where the format
        knows only arrows. `context` adds the context and the hidden factors as nodes.
        """
        from driftgraph.report.exports.formats import export

        return export(self.findings, format, undirected, context)

    def adjacency(self, undirected: Undirected | None = None, context: bool = False) -> pd.DataFrame:
        """1 where the row causes the column, -1 where it may, and -2 for a hidden cause of both. See `export`."""
        from driftgraph.report.exports.network import adjacency, network

        return adjacency(network(self.findings, undirected, context), mark=undirected != "both")

    def to_igraph(self, undirected: Undirected | None = None, context: bool = False) -> Any:
        """A directed `igraph.Graph`. A marked undirected edge has `directed=False`. See `export`."""
        from driftgraph.report.exports.network import native, network

        return native(network(self.findings, undirected, context), "igraph")

    def to_networkx(self, undirected: Undirected | None = None, context: bool = False) -> Any:
        """A `networkx.DiGraph`. A marked undirected edge has `directed=False`. See `export`."""
        from driftgraph.report.exports.network import native, network

        networkx = import_extra("networkx", "networkx")
        graph = networkx.DiGraph(native(network(self.findings, undirected, context), "networkx"))
        for _, attributes in graph.nodes(data=True):
            del attributes["name"]  # it is the node itself, and pydot takes no attribute of that name
        return graph

    def to_dag(self, context: bool = True) -> Any:
        """One DAG that fits the marks, as a `networkx.DiGraph` for tools such as DoWhy. The context is in it.

        A hidden cause is a node with `observed="no"`. Every other edge that is no arrow gets a guessed one, with
        `oriented_by="arbitrary"` and a warning.
        """
        return self.to_networkx("dag", context)

    def _estimate(self, variable: str) -> dict[str, Any]:
        if (name := variable_named(self.findings, variable)) not in self.findings.estimates:
            raise SpecError('This result has no estimates. They come from algorithm = "vcsgs".')
        return self.findings.estimates[name]
