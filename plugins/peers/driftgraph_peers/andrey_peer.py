"""andrey-core."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin import Study
from driftgraph_peers.peer import Peer, PeerOptions


class AndreyOptions(PeerOptions):
    test: Literal["fisherz", "student_t", "chisq", "gsq", "kci", "rcot", "cmiknn", "gpdc"] | None = Field(
        None, description="The library's test. Default: its version of the spec's `test`."
    )


class Andrey(Peer):
    """andrey's PC, CD-NOD, FCI or BOSS."""

    name = "andrey"
    Options = AndreyOptions
    reports_changes = False  # it drops the context from the graph that it returns
    symbols = {1: "-", 2: ">", 3: "o"}

    def search(self, values: Floats, index: Floats | None, method: str, study: Study) -> Ints:
        import andrey

        if self.options.search == "boss":
            output = andrey.boss(values, score_func=method, seed=study.seed)
        elif index is None:
            output = getattr(andrey, self.options.search)(values, indep_test=method, alpha=study.alpha)
        else:
            output = andrey.cdnod(values, index, indep_test=method, alpha=study.alpha)
        return output.structure.to_numpy()
