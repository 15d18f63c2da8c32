"""What a comparison found."""

from __future__ import annotations

from dataclasses import dataclass, field

import pandas as pd

from driftgraph.compare.outline import Outline

STAGE_COLUMNS = ["dataset", "variant", "seed", "stage", "seconds"]


@dataclass(frozen=True, eq=False)
class ComparisonTables:
    outline: Outline
    runs: pd.DataFrame  # as in runs.csv
    summary: pd.DataFrame  # as in summary.csv
    reused: int = 0  # the runs that had finished before
    stages: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=STAGE_COLUMNS))  # as in stages.csv

    @property
    def failures(self) -> pd.DataFrame:
        """How many runs of each variant failed in each way, with the first message."""
        failed = self.runs[self.runs["status"] != "ok"].groupby(["dataset", "variant", "status"], sort=False)
        return failed.agg(runs=("seed", "size"), message=("message", "first")).reset_index()
