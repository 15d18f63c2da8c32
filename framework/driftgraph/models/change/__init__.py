"""Did a mechanism change? One report, from its scores, says whether, when, where, in what way and by how much."""

from driftgraph.models.change.description import Description, Difference, describe
from driftgraph.models.change.modules import change_report, module_scores, standing_out
from driftgraph.models.change.report import ChangeReport

__all__ = ["ChangeReport", "Description", "Difference", "change_report", "describe", "module_scores", "standing_out"]
