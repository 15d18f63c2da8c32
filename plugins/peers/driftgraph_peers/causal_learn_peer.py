"""causal-learn."""

from __future__ import annotations

from threading import RLock
from typing import Literal

from pydantic import Field

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin import Study
from driftgraph.plugin.seeding import global_seed
from driftgraph_peers.peer import Peer, PeerOptions


class CausalLearnOptions(PeerOptions):
    test: Literal["fisherz", "chisq", "gsq", "kci", "fastkci", "rcit"] | None = Field(
        None, description="The library's test. Default: its version of the spec's `test`."
    )


class CausalLearn(Peer):
    """causal-learn's PC, CD-NOD, FCI or BOSS."""

    name = "causal-learn"
    Options = CausalLearnOptions
    symbols = {-1: "-", 1: ">", 2: "o"}

    def search(self, values: Floats, index: Floats | None, method: str, study: Study) -> Ints:
        from causallearn.search.ConstraintBased.CDNOD import cdnod
        from causallearn.search.ConstraintBased.FCI import fci
        from causallearn.search.ConstraintBased.PC import pc
        from causallearn.search.PermutationBased.BOSS import boss
        from tqdm import tqdm

        # Its CD-NOD always makes a progress bar, whose usual lock would outlive a worker and be reported as a leak.
        tqdm.set_lock(RLock())
        with global_seed(study.seed):
            if self.options.search == "boss":
                return boss(values, method, verbose=False).graph
            if self.options.search == "fci":
                return fci(values, method, study.alpha, show_progress=False)[0].graph
            search, data = (pc, [values]) if index is None else (cdnod, [values, index])
            return search(*data, study.alpha, method, show_progress=False).G.graph
