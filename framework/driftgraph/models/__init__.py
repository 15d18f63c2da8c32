"""All that is fitted to a table's rows. A study has one `Models`, which its plugins share."""

from driftgraph.models.cache import memoized
from driftgraph.models.context_design import ContextDesign
from driftgraph.models.encoder import Encoder
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.models import Models

__all__ = ["ContextDesign", "Encoder", "Mechanism", "Models", "memoized"]
