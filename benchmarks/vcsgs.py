"""Time, accuracy and the share of variables answered by VCSGS with Edge Estimation, on simulated tables.

Usage: python benchmarks/vcsgs.py [TABLES [CASE ...]]
"""

import sys
from time import process_time

import pandas as pd

import driftgraph
from driftgraph.compare.guarantees import distance, error_kind
from driftgraph.simulate import Simulation

CASES = {
    "linear-16": ("fisher-z", "full", {"simulate": "linear", "variables": 16, "rows": 5000}),
    "unit-6": ("minimax-l1", "full", {"simulate": "unit", "variables": 6, "rows": 5000}),
    "discrete-6": ("minimax-l1", "full", {"simulate": "discrete", "variables": 6, "rows": 20_000}),
    "linear-16-neighbours": ("fisher-z", "neighbours", {"simulate": "linear", "variables": 16, "rows": 5000}),
    "linear-100-neighbours": ("fisher-z", "neighbours", {"simulate": "linear", "variables": 100, "rows": 5000}),
}


def figures(case: str, seed: int) -> dict[str, float]:
    test, variant, design = CASES[case]
    world = Simulation.model_validate({**design, "seed": seed}).draw()
    began = process_time()
    findings = driftgraph.discover(world.frame, algorithm={"name": "vcsgs", "variant": variant}, test=test).findings
    seconds = process_time() - began
    found, true = {frozenset((e.source, e.target)) for e in findings.edges}, set(map(frozenset, world.arrows))
    errs, confirmed = error_kind(findings, world.arrows) > 0, bool(findings.markov_confirmed)
    return {
        "seconds": seconds,
        "skeleton F1": 2 * len(found & true) / (len(found) + len(true)) if found or true else 1,
        "errs": errs,
        "confirmed": confirmed,
        "confirmed but errs": confirmed and errs,
        "answered": sum(e["status"] == "estimated" for e in findings.estimates.values()) / len(findings.estimates),
    } | ({"distance": distance(findings, world.model)[0]} if world.model else {})


if __name__ == "__main__":
    for case in sys.argv[2:] or CASES:
        runs = pd.DataFrame([figures(case, seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 20)])
        print(case, runs.mean().round(3).to_dict(), f"slowest {runs.seconds.max():.2f} s", flush=True)
