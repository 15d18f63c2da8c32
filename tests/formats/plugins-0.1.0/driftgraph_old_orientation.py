import numpy as np
from pydantic import Field

from driftgraph.plugin import Capabilities, Doubt, Options, Orientation, Proposal


class BetterFitOptions(Options):
    margin: float = Field(0.1, gt=0, lt=1, description="The least gap between the two shares of variance explained.")


class BetterFit(Orientation):
    """Where a link cannot be inverted, the cause predicts the effect better than the effect predicts the cause."""

    name = "old-orientation"
    Options = BetterFitOptions
    capabilities = Capabilities(columns=("continuous",), missing=False)

    def propose(self, study, pattern):
        for a, b in pattern.graph.lines:
            x, y = study.table.scores(a), study.table.scores(b)
            gap = explained(x, y) - explained(y, x)
            if abs(gap) < self.options.margin:
                yield Doubt(a, b, "it fits about equally well both ways")
            else:
                cause, effect = (a, b) if gap > 0 else (b, a)
                yield Proposal(cause, effect, confidence=0.5 + abs(gap) / 2, rule=self.name, score=abs(gap))


def explained(x, y):
    """The share of the variance of y that a quartic in x explains."""
    powers = np.vander(x, 5)
    return np.var(powers @ np.linalg.lstsq(powers, y)[0]) / np.var(y)
