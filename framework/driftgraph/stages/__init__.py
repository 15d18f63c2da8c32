"""The stages that algorithms compose. Public for plugin authors.

`with_time_structure` prepares a table. The others take a study and a discovery, and add to the discovery.
"""

from driftgraph.stages.changes.stage import with_changes
from driftgraph.stages.effects.direct import with_effects
from driftgraph.stages.forces import with_forces
from driftgraph.stages.time.structure import with_time_structure

__all__ = ["with_changes", "with_effects", "with_forces", "with_time_structure"]
