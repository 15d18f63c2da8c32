"""andrey-core."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.plugin import Options, Study
from driftgraph_peers.peer import Peer


class AndreyOptions(Options):
    test: Literal["fisherz", "student_t", "chisq", "gsq", "kci", "rcot", "cmiknn", "gpdc"] | None = Field(
        None, description="The library's test. Default: its version of the spec's `test`."
    )


class Andrey(Peer):
    """andrey's CD-NOD or PC."""

    name = "andrey"
    Options = AndreyOptions
    reports_changes = False  # it drops the context from the graph that it returns

    def search(self, values: Floats, index: Floats | None, test: str, study: Study) -> tuple[Bools, Bools]:
        import andrey
        from andrey.core import ARROW

        if index is None:
            output = andrey.pc(values, indep_test=test, alpha=study.alpha)
        else:
            output = andrey.cdnod(values, index, indep_test=test, alpha=study.alpha)
        marks = output.structure.to_numpy()
        return marks != 0, marks.T == ARROW
