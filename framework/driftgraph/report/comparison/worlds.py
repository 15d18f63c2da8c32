"""A simulated world as files, in the form in which a comparison reads a user's own table and truth."""

from __future__ import annotations

import pandas as pd
import tomli_w

from driftgraph.report.exports.tables import spreadsheet_csv
from driftgraph.simulate import Simulation, World

WORLD_FILES = ("data.csv", "truth.csv", "forces.csv", "interventions.csv", "simulation.toml")


def world_files(simulation: Simulation, world: World) -> dict[str, str]:
    """In the truth, an arrow from the context marks a changing mechanism. The last file is a spec of the same table."""
    arrows = [*sorted(world.arrows), *((world.context, name) for name in sorted(world.forces))]
    lagged = [("cause", "effect", "lag"), *((*arrow, 0) for arrow in arrows), *sorted(world.lagged)]
    forces = pd.DataFrame({**{name: world.frame[name] for name in world.context_columns}, **world.forces})
    contents = (
        world.frame.to_csv(index=False),
        spreadsheet_csv(lagged if world.lagged else [("cause", "effect"), *arrows]),
        forces.drop_duplicates().to_csv(index=False),
        spreadsheet_csv([("domain", "target"), *((d, v) for d, own in world.interventions.items() for v in own)]),
        tomli_w.dumps({"data": simulation.model_dump(mode="json", exclude_none=True)}),
    )
    return dict(zip(WORLD_FILES, contents, strict=True))
