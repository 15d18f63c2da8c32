"""Built-in embeddings of causal modules."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.embeddings.kernel import KernelEmbedding
from driftgraph_plugins.embeddings.kernel_exact import ExactKernelEmbedding
from driftgraph_plugins.embeddings.linear_gp import LinearGP
from driftgraph_plugins.embeddings.window import WindowEmbedding


@hookimpl
def driftgraph_embeddings() -> list[type]:
    return [KernelEmbedding, ExactKernelEmbedding, WindowEmbedding, LinearGP]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"embedding": ("kernel",)}
