"""The validated description of a run."""

from driftgraph.plugin.contracts.settings import ForceOptions
from driftgraph.spec.choice import Choice, CITestChoice
from driftgraph.spec.faults import parse
from driftgraph.spec.knowledge import KnowledgeSpec
from driftgraph.spec.loading import beside, read_document, read_spec
from driftgraph.spec.models import BuiltIn, Spec, StabilityOptions
from driftgraph.spec.schema import json_schema

__all__ = [
    "BuiltIn", "CITestChoice", "Choice", "ForceOptions", "KnowledgeSpec", "Spec", "StabilityOptions", "beside",
    "json_schema", "parse", "read_document", "read_spec",
]  # fmt: skip
