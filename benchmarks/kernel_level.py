"""How often `kci` rejects true independences at 0.05, on the CD-NOD paper's design."""

import numpy as np

import driftgraph
from driftgraph.simulate import Simulation

TABLES, QUERIES = 40, 20


def rejections(mechanism: str, rows: int, seed: int) -> list[bool]:
    change, rng = ("smooth", "sudden")[seed % 2], np.random.default_rng(seed)
    world = Simulation(simulate="paper", rows=rows, change=change, mechanism=mechanism, seed=seed).draw()
    truth = {"name": "d-separation", "arrows": [*world.arrows, *(("time", name) for name in world.forces)]}
    oracle, test = (driftgraph.ci_test(world.frame, each, context="time", lags=0) for each in (truth, "kci"))
    rejected: list[bool] = []
    while len(rejected) < QUERIES:
        x, y, *rest = rng.permutation(world.frame.columns).tolist()
        given = {*rest[: rng.integers(4)], "time"} - {x, y}
        if oracle.p_value(x, y, given):
            rejected.append(test.p_value(x, y, given) < 0.05)
    return rejected


if __name__ == "__main__":
    for mechanism in ("additive", "skewed", "heavy-tailed", "transformed", "multiplicative"):
        rates = [np.mean([rejections(mechanism, n, seed) for seed in range(TABLES)]) for n in (100, 1000, 20_000)]
        print(f"| {mechanism} |", " | ".join(f"{100 * rate:.1f}" for rate in rates), "|", flush=True)
