"""Files and frames, as people have them, to one clean DataFrame."""

from driftgraph.data.reading.options import ReadOptions
from driftgraph.data.reading.sources import as_pandas, read_frame

__all__ = ["ReadOptions", "as_pandas", "read_frame"]
