"""Did a mechanism change? One report, from its scores, says whether, when, where, in what way and by how much."""

from driftgraph.models.change.description import Description, Difference, describe
from driftgraph.models.change.modules import change_report, module_scores
from driftgraph.models.change.report import ChangeReport, detect_change

__all__ = ["ChangeReport", "Description", "Difference", "change_report", "describe", "detect_change", "module_scores"]
