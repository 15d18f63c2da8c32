"""Wall seconds of each feature through the API, the CLI and a spec, at a usual size and at ten times the cells."""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from doors import best, command

import driftgraph
from driftgraph.simulate import Simulation

DAY = 288  # rows


def drawn(simulate: str, variables: int, rows: int) -> pd.DataFrame:
    return Simulation(simulate=simulate, variables=variables, rows=rows, seed=1).draw().frame


def searches(folder: Path, frame: pd.DataFrame, **fields: Any) -> list[Callable[[], object]]:
    csv, out, spec = folder / "table.csv", folder / "out", folder / "spec.json"
    frame.to_csv(csv, index=False)
    spec.write_text(json.dumps({"data": csv.name, "context": "time", **fields}))
    options = [
        f"--set={name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in fields.items()
    ]
    return [
        partial(driftgraph.discover, frame, context="time", **fields),
        command("discover", csv, "--context=time", *options, "--out", out, "--overwrite"),
        command("run", spec, "--out", out, "--overwrite"),
    ]


def features(folder: Path, scale: int) -> dict[str, list[float]]:
    whole = drawn("series", 12, (3000 + DAY) * scale)
    history, new = whole.iloc[: -DAY * scale], whole.iloc[-DAY * scale :]
    names = [name for name in history if name != "time"]
    broken = history.assign(**{names[0]: history[names[0]] + 3 * (history.index >= 0.9 * len(history))})
    onset = history.time.iloc[int(0.9 * len(history))].item()
    wide = drawn("random", 400 * scale, 1000)
    inputs = {
        "The search alone": (history, {}),
        "With three total effects": (history, {"effects": [[cause, names[-1]] for cause in names[:3]]}),
        "With an incident": (broken, {"incident": onset, "outcome": names[-1]}),
        "From a long file": (history.melt("time"), {"read": {"long": {"names": "variable", "values": "value"}}}),
        "One target among 400 columns": (wide, {"target": wide.columns[1]}),
        "50 series": (drawn("series", 50 * scale, 1000), {}),
    }
    seconds = {}
    for name, (frame, fields) in inputs.items():
        seconds[name] = [best(call, 1) for call in searches(folder, frame, **fields)]
        print(name, seconds[name], flush=True)

    out, knowledge = folder / "out", {"tiers": [names[:4], ["*"]]}
    history.to_csv(folder / "table.csv", index=False)
    result = driftgraph.discover(folder / "table.csv", context="time")
    seconds["Saving, with the model for `check`"] = [best(partial(result.save, out, overwrite=True), 1)]
    new.to_csv(folder / "new.csv", index=False)
    (folder / "knowledge.json").write_text(json.dumps(knowledge))
    seconds[f"`check` of {DAY} rows"] = [
        best(partial(driftgraph.load(out).check, new)),
        best(command("check", out, folder / "new.csv", "--overwrite"), 1),
    ]
    seconds["`with_knowledge`, `ask`"] = [
        best(partial(result.with_knowledge, knowledge), 1),
        best(command("ask", out, "--knowledge", folder / "knowledge.json"), 1),
    ]
    return seconds


if __name__ == "__main__":
    driftgraph.discover(drawn("series", 4, 300), context="time")  # the imports
    with tempfile.TemporaryDirectory() as scratch:
        usual, large = features(Path(scratch), 1), features(Path(scratch), 10)
    for name in usual:
        cells = (", ".join(f"{each:.2g}" for each in size[name]) for size in (usual, large))
        print(f"| {name} | {' | '.join(cells)} |")
