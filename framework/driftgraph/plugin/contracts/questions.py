"""The fields of a spec that ask about an incident or an effect."""

from __future__ import annotations

from driftgraph.frozen import Frozen


class Questions(Frozen):
    """What the user asks beyond the graph."""
