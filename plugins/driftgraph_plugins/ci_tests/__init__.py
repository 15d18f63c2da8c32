"""Built-in conditional independence tests."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.ci_tests.cmi_knn import CMIKnn
from driftgraph_plugins.ci_tests.counting.chi_square import ChiSquare
from driftgraph_plugins.ci_tests.counting.g_square import GSquare
from driftgraph_plugins.ci_tests.counting.histogram import Histogram
from driftgraph_plugins.ci_tests.counting.minimax_l1 import MinimaxL1
from driftgraph_plugins.ci_tests.d_separation import DSeparation
from driftgraph_plugins.ci_tests.fisher_z import FisherZ
from driftgraph_plugins.ci_tests.gcm import GCM
from driftgraph_plugins.ci_tests.kci.exact import ExactKCI
from driftgraph_plugins.ci_tests.kci.low_rank import KCI


@hookimpl
def driftgraph_tests() -> list[type]:
    return [KCI, ExactKCI, FisherZ, GCM, CMIKnn, MinimaxL1, Histogram, GSquare, ChiSquare, DSeparation]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"test": ("kci",)}
