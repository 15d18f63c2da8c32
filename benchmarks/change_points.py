"""Change points of the driving forces against Bayesian detection on each marginal, on the CD-NOD paper's design.

Run `python benchmarks/change_points.py [SEEDS]`. Smooth change has no jumps, so every change point there is false.
"""

import sys

import driftgraph

COMPARISON = {
    "headline": ["change_point_f1", "false_change_points"],
    "datasets": [{"data": {"simulate": "paper"}, "grid": {"change": ["smooth", "sudden"], "rows": [600, 1200]}}],
    "variants": [
        {"name": "driving force"},
        {"name": "Bayesian, on the marginal", "marginal_change_points": True, "forces": {"components": 0}},
    ],
}

if __name__ == "__main__":
    print(driftgraph.run_comparison({**COMPARISON, "seeds": int(sys.argv[1]) if sys.argv[1:] else 20}))
