"""tigramite."""

from __future__ import annotations

from typing import Any

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.data.names import lagged_name
from driftgraph.graph import EdgeMarks
from driftgraph.plugin import Algorithm, Capabilities, Discovery, Options, Rows, Study
from driftgraph.plugin.contracts.array_algorithm import require_consecutive_rows, with_weights
from driftgraph_peers.peer import refuse_what_is_not_obeyed

LEAST_P = 1e-300


class PCMCIOptions(Options):
    longest_lag: int = Field(2, ge=0, le=100, description="tigramite's `tau_max`.")
    alpha: float = Field(0.01, gt=0, lt=1, description="tigramite's `pc_alpha`.")
    robust: bool = Field(False, description="Partial correlation of normal scores, not of the values.")


class PCMCIPlus(Algorithm):
    """PCMCI+ (Runge 2020) with partial correlation, from tigramite."""

    name = "pcmci-plus"
    Options = PCMCIOptions
    capabilities = Capabilities(columns=("continuous", "discrete"), contexts=("time",), missing=False)
    default_test = None
    default_orientation = ()
    reports_changes = False

    def check(self, table: Table, test: Capabilities) -> None:
        require_consecutive_rows(table, self.name)

    def run(self, study: Study) -> Discovery:
        from tigramite.data_processing import DataFrame
        from tigramite.independence_tests.parcorr import ParCorr
        from tigramite.independence_tests.robust_parcorr import RobustParCorr
        from tigramite.pcmci import PCMCI

        refuse_what_is_not_obeyed(study, self.name)
        rows, options = Rows.of(study.table), self.options
        search = PCMCI(DataFrame(rows.values), (RobustParCorr if options.robust else ParCorr)(seed=study.seed))
        found: dict[str, Any] = search.run_pcmciplus(tau_max=options.longest_lag, pc_alpha=options.alpha)
        edges: list[tuple[str, str, EdgeMarks]] = []
        for i, j, lag in np.argwhere(found["graph"] != "").tolist():
            # Each link at lag 0 is listed from both ends. One that is open or in conflict has no direction.
            link = found["graph"][i, j, lag]
            if link == "-->" or (link != "<--" and i < j):
                edges.append((lagged_name(rows.names[i], lag), rows.names[j], "-->" if link == "-->" else "---"))
        evidence = -np.log10(np.clip(found["p_matrix"], LEAST_P, 1))
        evidence[found["graph"] == "<--"] = 0
        discovery = Discovery.from_edges(study.table, edges, rule=self.name)
        return with_weights(discovery, evidence.transpose(2, 0, 1), rows.names)
