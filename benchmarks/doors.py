"""Wall seconds through each door, of each reader and export, and the rate of the hot path. Needs the dev group."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import driftgraph
from driftgraph.data.reading import read_frame
from driftgraph.numerics.least_squares import Ridge
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.simulate import Simulation


def best(call: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def command(*arguments: object) -> Callable[[], object]:
    def call() -> None:
        done = subprocess.run(
            [sys.executable, "-m", "driftgraph", *map(str, arguments)], capture_output=True, check=False
        )
        if done.returncode not in (0, 3):  # 3 is an alarm
            raise RuntimeError(done.stderr.decode())

    return call


def doors(folder: Path, variables: int, rows: int) -> dict[str, float]:
    frame = Simulation(simulate="random", variables=variables, rows=rows).draw().frame
    csv, out = folder / "table.csv", folder / "out"
    frame.to_csv(csv, index=False)
    frame.to_parquet(folder / "table.parquet")
    frame.to_excel(folder / "table.xlsx", index=False)
    result = driftgraph.discover(frame, context="time")
    exports = dict.fromkeys(("adjacency", "graphml", "dot", "dagitty"), "mark") | {"edges": None, "forces": None}
    calls = {
        "API, from a frame": partial(driftgraph.discover, frame, context="time"),
        "API, with `workers=1`": partial(driftgraph.discover, frame, context="time", workers=1),
        "CLI `discover`, from CSV to a saved folder": command(
            "discover", csv, "--context=time", "--out", out, "--overwrite"
        ),
        "CLI `run`": command("run", out / "spec.toml", "--out", folder / "again", "--overwrite"),
        **{f"Reading {kind}": partial(read_frame, folder / f"table.{kind}") for kind in ("csv", "parquet", "xlsx")},
        "`save`, with the report": partial(result.save, out, overwrite=True),
        "All six exports": lambda: [result.export(*arguments) for arguments in exports.items()],
    }
    return {name: best(call) for name, call in calls.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small, large = doors(Path(scratch), 8, 600), doors(Path(scratch), 40, 20_000)
    for name in small:
        print(f"| {name} | {small[name]:.2g} | {large[name]:.2g} |")
    print(f"--help: {best(command('--help')):.2f} s")
    with one_blas_thread():
        square, design = (np.random.default_rng(0).random(shape, np.float32) for shape in ((1500, 1500), (100, 1200)))
        print(f"Matrix product: {2 * 1500**3 / best(lambda: square @ square) / 1e9:.0f} GFLOP/s")
        work = 100 * 1200 * (100 + 4 * 8)  # the Gram matrix, then two products with eight responses
        print(f"One regression: {work / best(lambda: Ridge(design, 1.0).residuals(design[:8]), 200) / 1e9:.0f} GFLOP/s")
