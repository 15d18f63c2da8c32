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
from driftgraph.report.text.wording import variable_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from driftgraph.report.exports.network import Undirected


@dataclass(frozen=True, repr=False)
class Views:
    """The part of `Result` that draws and exports. What is slow to import loads on first use."""

    findings: Findings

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
        """The text of a file: edges, forces or adjacency (all CSV), graphml, dot or dagitty.

        `undirected` says what becomes of an edge without a direction: "mark" keeps one edge, flagged as undirected;
        "both" gives two arrows; "drop" none; and "dag" the arrow of one DAG of the class. Left unset it marks, with
        a warning where the format has no undirected edges. `context` adds the context as a node.
        """
        from driftgraph.report.exports.formats import export

        return export(self.findings, format, undirected, context)

    def adjacency(self, undirected: Undirected | None = None, context: bool = False) -> pd.DataFrame:
        """1 where the row causes the column. A marked undirected edge is -1 in both its cells. See `export`."""
        from driftgraph.report.exports.network import adjacency, network

        return adjacency(network(self.findings, undirected, context), mark=undirected != "both")

    def to_igraph(self, undirected: Undirected | None = None, context: bool = False) -> Any:
        """A directed `igraph.Graph`. A marked undirected edge has `directed=False`. See `export`."""
        from driftgraph.report.exports.network import native, network

        return native(network(self.findings, undirected, context), "igraph")

    def to_networkx(self, undirected: Undirected | None = None, context: bool = False) -> Any:
        """A `networkx.DiGraph`. A marked undirected edge has `directed=False`. See `export`."""
        from driftgraph.report.exports.network import native, network

        return import_extra("networkx", "networkx").DiGraph(
            native(network(self.findings, undirected, context), "networkx")
        )

    def to_dag(self, context: bool = True) -> Any:
        """One DAG of the class as a `networkx.DiGraph`, for tools such as DoWhy. The context is in it: it confounds."""
        return self.to_networkx("dag", context)

    def _estimate(self, variable: str) -> dict[str, Any]:
        if (name := variable_named(self.findings, variable)) not in self.findings.estimates:
            raise SpecError('This result has no estimates. They come from algorithm = "vcsgs".')
        return self.findings.estimates[name]
