"""What a run found, as plain frozen data by column name. `Findings` is the format of result.json."""

from driftgraph.findings.edges import Conflict, Edge, Evidence, FirstTests, MarkedTriple, Separation
from driftgraph.findings.forces import DrivingForce, HiddenFactor
from driftgraph.findings.result import Band, EdgeStability, Findings, SearchSummary, Stability, Variable

__all__ = [
    "Band", "Conflict", "DrivingForce", "Edge", "EdgeStability", "Evidence", "Findings", "FirstTests", "HiddenFactor",
    "MarkedTriple", "SearchSummary", "Separation", "Stability", "Variable",
]  # fmt: skip
