"""Spec -> findings."""

from driftgraph.engine.execute import execute, search, versions
from driftgraph.engine.findings import Findings
from driftgraph.engine.prepare import build_study, load_table
from driftgraph.engine.sources import load_frame

__all__ = ["Findings", "build_study", "execute", "load_frame", "load_table", "search", "versions"]
