"""For plugin authors: conformance checks, and adapters for causal-learn and tigramite. It imports without pytest."""

from driftgraph.interop.causal_learn import from_causal_learn, to_causal_learn
from driftgraph.interop.tigramite import from_tigramite, to_tigramite
from driftgraph.testing.conformance import CheckResult, check_plugin, conformance_test

__all__ = [
    "CheckResult",
    "check_plugin",
    "conformance_test",
    "from_causal_learn",
    "from_tigramite",
    "to_causal_learn",
    "to_tigramite",
]
