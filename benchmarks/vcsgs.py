"""Time, accuracy and the share of variables answered by VCSGS with Edge Estimation, on simulated tables.

Usage: python benchmarks/vcsgs.py [TABLES [CASE ...]]
"""

import sys
from time import process_time

import pandas as pd

import driftgraph
from driftgraph.compare.guarantees import distance, error_kind
from driftgraph.search.equivalence import true_pattern
from driftgraph.simulate import Simulation

FIRST_SEED = 1000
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
    findings = driftgraph.discover(
        world.frame, algorithm={"name": "vcsgs", "variant": variant}, test=test, workers=1
    ).findings
    seconds = process_time() - began
    found, true = {frozenset((e.source, e.target)) for e in findings.edges}, set(map(frozenset, world.arrows))
    names = list(world.frame)
    arrows = [(names.index(cause), names.index(effect)) for cause, effect in world.arrows]
    pattern, effects = true_pattern(len(names), arrows), {effect for _, effect in arrows}
    errs, confirmed = error_kind(findings, world.arrows) > 0, bool(findings.markov_confirmed)
    return {
        "seconds": seconds,
        "skeleton F1": 2 * len(found & true) / (len(found) + len(true)) if found or true else 1,
        "errs": errs,
        "confirmed": confirmed,
        "confirmed but errs": confirmed and errs,
        "with parents": len(effects),
        "answered": sum(bool(findings.estimates[names[v]].get("parents")) for v in effects),
        "answerable": sum(not pattern.undirected[v] for v in effects),
    } | ({"distance": distance(findings, world.model)[0]} if world.model else {})


if __name__ == "__main__":
    for case in sys.argv[2:] or CASES:
        count = int(sys.argv[1]) if sys.argv[1:] else 20
        runs = pd.DataFrame([figures(case, seed) for seed in range(FIRST_SEED, FIRST_SEED + count)])
        runs[["answered", "answerable"]] /= runs.pop("with parents").mean()
        print(case, runs.mean().round(3).to_dict(), f"slowest {runs.seconds.max():.2f} s", flush=True)
