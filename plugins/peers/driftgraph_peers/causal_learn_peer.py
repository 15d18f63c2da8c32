"""causal-learn."""

from __future__ import annotations

from typing import Literal

import numpy as np
from pydantic import Field

from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.plugin import Options, Study
from driftgraph_peers.peer import Peer


class CausalLearnOptions(Options):
    test: Literal["fisherz", "chisq", "gsq", "kci", "fastkci", "rcit"] | None = Field(
        None, description="The library's test. Default: its version of the spec's `test`."
    )


class CausalLearn(Peer):
    """causal-learn's CD-NOD or PC."""

    name = "causal-learn"
    Options = CausalLearnOptions

    def search(self, values: Floats, index: Floats | None, test: str, study: Study) -> tuple[Bools, Bools]:
        from causallearn.search.ConstraintBased.CDNOD import cdnod
        from causallearn.search.ConstraintBased.PC import pc

        search, data = (pc, [values]) if index is None else (cdnod, [values, index])
        state = np.random.get_state()  # its random tests draw from numpy's global generator
        np.random.seed(study.seed % 2**32)
        try:
            marks = search(*data, study.alpha, test, show_progress=False).G.graph
        finally:
            np.random.set_state(state)
        return marks != 0, marks.T == 1
