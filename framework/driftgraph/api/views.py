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
from driftgraph.findings.effects import TotalEffect
from driftgraph.findings.shifts import RootCause
from driftgraph.findings.target import Driver, HeldOut
from driftgraph.report.exports import tables
from driftgraph.report.text.wording import source_name, variable_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from driftgraph.report.exports.network import Undirected


@dataclass(frozen=True, repr=False)
class Views:
    """The part of `Result` that draws and exports. What is slow to import loads on first use."""

    findings: Findings

    @property
    def drivers(self) -> pd.DataFrame:
        """With `target`: its neighbours, strongest first, each with its role, its effect and whether it is stable."""
        return tables.record_frame(self.findings.drivers, Driver)

    @property
    def held_out(self) -> pd.DataFrame:
        """With `target`: the error in each held-out domain or period, from the stable set, all neighbours and none."""
        return tables.record_frame(self.findings.target.held_out if self.findings.target else [], HeldOut)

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
        from driftgraph.report.charts import figures

        if (name := variable_named(self.findings, variable)) not in self.findings.driving_forces:
            raise SpecError(
                f"{name!r} has no driving force. These have one: {listing(self.findings.driving_forces) or 'none'}."
            )
        return figures.charts_figure(figures.force_charts(self.findings, name), ax)

    def plot_changes(self, ax: Axes | None = None) -> Figure:
        """All the changing mechanisms: when they move, and in which domains they differ. A panel has both."""
        from driftgraph.report.charts import figures, overviews

        if not (charts := overviews.overview_charts(self.findings)):
            raise SpecError("This result has no changing mechanism to plot.")
        return figures.charts_figure(list(charts.values()), ax, columns=1)

    def plot_course(self, variable: str, ax: Axes | None = None) -> Figure:
        """A mechanism's level, spread and gains over the context or, in your own axes, the one that changes most."""
        from driftgraph.report.charts import figures

        if not (charts := figures.course_charts(self.findings, name := variable_named(self.findings, variable))):
            raise SpecError(f"{name!r} has no course. These have one: {listing(self.courses) or 'none'}.")
        return figures.charts_figure(charts, ax)

    def plot_root_causes(self, ax: Axes | None = None) -> Figure:
        """Each mechanism's share of the outcome's shift or, without an outcome, its score."""
        from driftgraph.report.charts import figures, incidents

        if not self.findings.root_causes:
            raise SpecError("This result has no root causes. They come from a run with `incident`.")
        return figures.charts_figure([incidents.root_cause_chart(self.findings, figures.FORCE_WIDTH)], ax)

    def plot_effect(self, source: str, target: str, ax: Axes | None = None) -> Figure:
        """The curve of each edge from the source, at any lag, or of the one that you name, such as "x[t-1]"."""
        from driftgraph.report.charts import effects, figures

        target = variable_named(self.findings, target)
        curves = [curve for curve in self.findings.effect_curves if curve.target == target and curve.at]
        if not (named := [curve for curve in curves if str(source) in (curve.source, source_name(curve))]):
            others = listing([source_name(curve) for curve in curves]) or "none"
            raise SpecError(f"No edge from {source!r} to {target!r} has a curve. These sources have one: {others}.")
        return figures.charts_figure([effects.effect_chart(self.findings, curve) for curve in named], ax)

    def plot_hidden_factor(self, number: int = 1, ax: Axes | None = None) -> Figure:
        """A hidden factor's course and its largest loadings or, in your own axes, the first of the two."""
        from driftgraph.report.charts import factors, figures

        if number not in range(1, (count := len(self.findings.hidden_factors)) + 1):
            raise SpecError(f"There is no hidden factor {number!r}. This result has {count}, numbered from 1.")
        return figures.charts_figure(factors.factor_charts(self.findings, number - 1), ax)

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
        """The text of a table, such as edges, changes, drivers or effects (CSV), or of a graph: graphml, dot, dagitty.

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
