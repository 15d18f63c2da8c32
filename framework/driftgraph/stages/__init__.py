"""The stages that algorithms compose. Public for plugin authors.

`with_time_structure` and `with_hidden_factors` prepare a table.
The others take a study and a discovery, and add to the discovery.
"""

from driftgraph.stages.changes.stage import with_changes
from driftgraph.stages.effects.direct import with_effects
from driftgraph.stages.factors import with_factor_findings, with_hidden_factors
from driftgraph.stages.forces import with_forces
from driftgraph.stages.time.structure import with_time_structure

__all__ = [
    "with_changes",
    "with_effects",
    "with_factor_findings",
    "with_forces",
    "with_hidden_factors",
    "with_time_structure",
]
