"""Spec -> findings."""

from driftgraph.engine.pipeline import execute, search, versions
from driftgraph.engine.prepare import build_study, load_table
from driftgraph.engine.sources import load_frame
from driftgraph.findings import Findings

__all__ = ["Findings", "build_study", "execute", "load_frame", "load_table", "search", "versions"]
