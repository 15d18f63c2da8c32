"""Fit the weights of the `weighed` orientation on simulations and real tables, and report on them in folds."""

from __future__ import annotations

import argparse
import json
from itertools import chain, product
from pathlib import Path

from examples import examples_from
from fitting import fit
from joblib import Parallel, delayed
from reporting import out_of_fold, plot_reliability, summary
from sources import REAL_TABLES, real, simulated

from driftgraph_plugins.orientation.weighed.model import WEIGHTS

PLOT = Path(__file__).parents[2] / "docs" / "reliability.png"

parser = argparse.ArgumentParser(prog="python benchmarks/calibration", description=__doc__)
parser.add_argument("--worlds", type=int, default=1200, help="how many to simulate")
parser.add_argument("--parts", type=int, default=6, help="how many subsets of each real table's columns to add")
parser.add_argument("--workers", type=int, default=-1, help="processes; by default one for each core")
arguments = parser.parse_args()

parts = product(REAL_TABLES, range(arguments.parts + 1))
cases = chain((real(name, part) for name, part in parts), map(simulated, range(arguments.worlds)))
examples = list(chain.from_iterable(Parallel(arguments.workers)(map(delayed(examples_from), cases))))
WEIGHTS.write_text(json.dumps(fit(examples), indent=2) + "\n")
edges = out_of_fold(examples)
print(summary(edges).to_string())
plot_reliability(edges, PLOT)
