"""Files and frames, as people have them, to one clean DataFrame."""

from driftgraph.data.reading.options import ReadOptions
from driftgraph.data.reading.sources import read_frame

__all__ = ["ReadOptions", "read_frame"]
