"""Work on local processes, threads or a Dask cluster."""

from driftgraph.engine.executor.executor import Executor

__all__ = ["Executor"]
