"""How the weights do on tables that they were not fitted on."""

from __future__ import annotations

from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
from examples import Example
from fitting import fit
from matplotlib.figure import Figure

from driftgraph.plugin import Settings
from driftgraph_plugins.orientation.weighed.lagged import Lagged
from driftgraph_plugins.orientation.weighed.model import Model
from driftgraph_plugins.orientation.weighed.strategy import marks_of

FOLDS = 10
BANDS = [0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]
FEWEST_EDGES = 20  # in a band that is plotted


def out_of_fold(examples: list[Example]) -> pd.DataFrame:
    """Each edge as judged by weights that saw no table of its family."""
    parts = []
    for fold in range(FOLDS):
        held_out = [each for each in examples if _fold(each) == fold]
        parts.append(judged(Model.of(fit([each for each in examples if _fold(each) != fold])), held_out))
    return pd.concat(parts, ignore_index=True)


def judged(model: Model, examples: list[Example]) -> pd.DataFrame:
    """Without a variable's own past, and without the edges of real tables that their tiers cannot judge."""
    rows, least_confidence = [], Settings().least_confidence
    for each in examples:
        is_lagged, neither = isinstance(each.edge, Lagged), not (each.forward or each.backward)
        if (is_lagged and (each.edge.is_own_past or each.is_real)) or (each.is_real and neither):
            continue
        verdict = each.edge.verdict(model)
        rows.append(
            {
                "kind": f"lagged, {each.kind}" if is_lagged else each.kind,
                "group": "real tables" if each.is_real else "lagged" if is_lagged else "within a row",
                "confidence": verdict.confidence,
                "hidden": verdict.hidden,
                "direction": verdict.confidence / max(1 - verdict.hidden, 1e-12),
                "marks": marks_of(verdict, least_confidence, is_lagged),
                "true": each.forward if verdict.ends == each.edge.ends else each.backward,
                "neither": neither,
            }
        )
    return pd.DataFrame(rows)


def summary(edges: pd.DataFrame) -> pd.DataFrame:
    """Directions and heads are judged on the edges of which one end acts on the other, and arrows on all."""
    true, has_direction = edges.true.astype(float), ~edges.neither
    headed, drawn = edges.marks.isin(["-->", "o->"]), edges.marks == "-->"
    shares = {
        "likelier direction right": true[has_direction],
        "with a head": headed[has_direction].astype(float),
        "heads right": true[has_direction & headed],
        "drawn": drawn,
        "drawn and true": true[drawn],
    }
    return pd.DataFrame(shares).groupby(edges.kind).mean().round(2).assign(edges=edges.kind.value_counts())


def plot_reliability(edges: pd.DataFrame, path: Path) -> None:
    simulated, directed = edges[edges.group != "real tables"], edges[~edges.neither & (edges.group != "lagged")]
    panels = [
        (directed, "direction", "true", "it is right", 0.5),
        (simulated, "confidence", "true", "the source acts on the target", 0),
        (simulated, "hidden", "neither", "neither acts", 0),
    ]
    colours = {"within a row": "C0", "lagged": "C1", "real tables": "C2"}
    figure = Figure(figsize=(10, 3.5), layout="constrained")
    for axes, (shown, said, truth, meaning, least) in zip(figure.subplots(1, 3), panels, strict=True):
        axes.plot([least, 1], [least, 1], color="0.7", linewidth=1)
        for group, own in shown.groupby("group"):
            bands = own.groupby(pd.cut(own[said], BANDS), observed=True)
            table = bands.agg(said=(said, "mean"), share=(truth, "mean"), edges=(truth, "size"))
            table = table[table.edges >= FEWEST_EDGES]
            error = np.sqrt(table.share * (1 - table.share) / table.edges)
            label = f"{group} ({len(own):,} edges)"
            axes.errorbar(table.said, table.share, error, marker="o", markersize=4, color=colours[group], label=label)
        axes.set(xlabel=said, ylabel=f"share where {meaning}")
        axes.legend(frameon=False, fontsize="small")
    figure.savefig(path, dpi=100)


def _fold(example: Example) -> int:
    return crc32(example.family.encode()) % FOLDS
