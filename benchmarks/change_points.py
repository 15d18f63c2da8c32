"""Change points of the driving forces against Bayesian detection on each marginal, on the CD-NOD paper's design.

Run `python benchmarks/change_points.py [TRIALS]`. It prints a Markdown table.
"""

import sys
from collections import Counter, defaultdict

import numpy as np

import driftgraph
from driftgraph.numerics.bayesian_change_points import bayesian_change_points
from driftgraph.simulate import Simulation

TOLERANCE = 10  # rows between a change point and the jump that it is taken to have found


def matched(found: list[int], jumps: list[int]) -> int:
    """The most pairs of a change point and a jump, each used once. Both lists ascend."""
    left = list(found)
    for jump in jumps:
        if near := [place for place in left if abs(place - jump) <= TOLERANCE]:
            left.remove(near[0])
    return len(found) - len(left)


def tally(change: str, rows: int, trials: int) -> dict[str, Counter[str]]:
    """Over the variables that truly change. One that the search takes for stable has no change points."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in range(trials):
        world = Simulation.model_validate({"simulate": "paper", "change": change, "rows": rows, "seed": seed}).draw()
        forces = driftgraph.discover(world.frame, context=world.context).to_dict()["driving_forces"]
        for name, force in world.forces.items():
            jumps = (np.flatnonzero(np.diff(force)) + 1).tolist() if change == "sudden" else []
            for method, found in (
                ("driving force", forces[name]["change_points"] if name in forces else []),
                ("Bayesian, on the marginal", bayesian_change_points(world.frame[name].to_numpy())),
            ):
                totals[method].update(variables=1, jumps=len(jumps), found=len(found), right=matched(found, jumps))
    return totals


def main(trials: int = 20) -> None:
    print("| Change | Rows | Method | Jumps found | False change points for each variable |\n|---|---|---|---|---|")
    for change in ("smooth", "sudden"):
        for rows in (600, 1200):
            for method, total in tally(change, rows, trials).items():
                recall = f"{total['right'] / total['jumps']:.0%}" if total["jumps"] else "none to find"
                false = (total["found"] - total["right"]) / total["variables"]
                print(f"| {change} | {rows} | {method} | {recall} | {false:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
