"""Run the default search on a table, and record the signs at each edge beside what is known of it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sources import Case

from driftgraph import DataError, DriftgraphError
from driftgraph.api.queries import study_of
from driftgraph.engine.prepare import create
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph_plugins.orientation.weighed.at_once import AtOnce
from driftgraph_plugins.orientation.weighed.lagged import Lagged
from driftgraph_plugins.orientation.weighed.strategy import Weighed, cases_of


@dataclass(frozen=True)
class Example:
    edge: AtOnce | Lagged
    forward: bool  # its first end acts on the second or, in a real table, is in an earlier tier
    backward: bool
    kind: str
    family: str
    is_real: bool


class Recorded(DriftgraphError):
    """Ends the search with the signs at its edges. No fitted weight has been used up to there."""


class Recording(Weighed):
    def propose(self, study, pattern):
        raise Recorded([(edge, tuple(study.table.names(edge.ends))) for edge in cases_of(self.survey(study, pattern))])


def examples_from(case: Case) -> list[Example]:
    named = []
    try:
        with one_blas_thread():
            study = replace(study_of(case.frame, case.fields), strategies=(Recording(),))
            create(study.settings.algorithm).run(study)
    except Recorded as recorded:
        named = recorded.args[0]
    except DataError as error:  # such as two columns that came out as exact copies
        print(f"A table of the family {case.family} is refused: {error}")
    return [
        Example(edge, ends in case.causes, ends[::-1] in case.causes, case.kind, case.family, case.is_real)
        for edge, ends in named
    ]
