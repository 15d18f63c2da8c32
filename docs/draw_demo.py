"""Redraws docs/demo.png, the README's picture: python docs/draw_demo.py"""

from pathlib import Path

from matplotlib.figure import Figure

import driftgraph


def main() -> None:
    result = driftgraph.discover({"builtin": "macro"})
    figure = Figure(figsize=(11.5, 4.6), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=(1.4, 1))
    overview, course = right.subplots(2)
    result.plot_changes(overview)
    result.plot_course(result.changes.variable[0], course)
    figure.draw_without_rendering()  # the graph fits itself to axes whose size is settled
    result.plot_graph(left.add_axes((0, 0, 1, 1)))
    figure.savefig(Path(__file__).with_name("demo.png"), dpi=130)


if __name__ == "__main__":
    main()
