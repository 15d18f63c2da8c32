"""The untidy worlds as a plugin."""

from typing import Literal

import numpy as np
from pydantic import Field

from driftgraph.errors import SpecError
from driftgraph.plugin import Options, Simulator, World
from driftgraph_plugins.simulators.untidy.world import draw_world

FEWEST_ROWS = 60  # a panel has four units at least, and 15 domains each need a few rows
MOST_ROWS = 1_000_000


class UntidyOptions(Options):
    layout: Literal["any", "rows", "domains", "experiments", "drift", "series", "panel"] = Field(
        "any", description="How the rows were gathered. `any` draws one for each seed."
    )
    flaws: Literal["any", "none", "one", "rough"] = Field(
        "any", description="How many assumptions a world breaks. `rough` breaks many."
    )


class Untidy(Simulator):
    """Tables as people record them: with hidden causes, feedback, selection, odd series and noisy or coarse columns."""

    name = "untidy"
    Options = UntidyOptions

    def check(self, rows: int) -> None:
        if not FEWEST_ROWS <= rows <= MOST_ROWS:
            raise SpecError(f"The simulator 'untidy' draws from {FEWEST_ROWS} to {MOST_ROWS:,} rows.")

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        return draw_world(rng, rows, self.options.layout, self.options.flaws).truth
