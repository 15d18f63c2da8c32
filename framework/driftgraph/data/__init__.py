"""Files and frames -> the typed table. Public for plugin authors."""

from driftgraph.data.build import build_table
from driftgraph.data.context import Context, ContextKind, Label
from driftgraph.data.kinds import DeclaredKind
from driftgraph.data.table import ColumnKind, Node, Table

__all__ = ["ColumnKind", "Context", "ContextKind", "DeclaredKind", "Label", "Node", "Table", "build_table"]
