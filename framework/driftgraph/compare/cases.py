"""A table to run on, with what is known to be true of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from driftgraph.engine import load_frame
from driftgraph.engine.store import key_of
from driftgraph.errors import DataError, suggestion
from driftgraph.simulate import DiscreteModel, World
from driftgraph.spec import Spec
from driftgraph.spec.comparison import Dataset

Arrows = frozenset[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Case:
    """None stands for a part of the truth that is not known."""

    frame: pd.DataFrame
    context: tuple[str, ...]
    arrows: Arrows | None = None
    changing: frozenset[str] | None = None
    forces: Mapping[str, np.ndarray] = field(default_factory=dict)  # by variable, one value for each row
    model: DiscreteModel | None = None

    def fingerprint(self) -> str:
        """Of a case from `read_case`: every name, type, cell and fact."""
        cells = pd.util.hash_pandas_object(self.frame, index=False).to_numpy().tobytes().hex()
        truth = [None if known is None else sorted(known) for known in (self.arrows, self.changing)]
        return key_of([f"{name}: {kind}" for name, kind in self.frame.dtypes.items()], cells, self.context, truth)


def simulated_case(world: World, spec: Spec) -> Case:
    """The truth is that among the columns that the spec keeps."""
    context = spec.context or ((world.context,) if world.context and world.context not in spec.ignore else ())
    left_out = {*spec.ignore, *context}
    forces = {name: force for name, force in world.forces.items() if name not in left_out}
    arrows = frozenset(arrow for arrow in world.arrows if left_out.isdisjoint(arrow))
    return Case(world.frame, context, arrows, frozenset(forces) if world.context else None, forces, world.model)


def read_case(dataset: Dataset, spec: Spec) -> Case:
    """The user's own table and truth. True arrows from the context mark mechanisms that change."""
    frame, spec = load_frame(spec, dataset.data if spec.data is None else None)
    arrows = read_truth(dataset.truth) if isinstance(dataset.truth, Path) else dataset.truth
    changing = dataset.changing
    for cause, effect in sorted({arrow[::-1] for arrow in arrows or ()}.intersection(arrows or ())):
        raise DataError(f"truth: {cause!r} and {effect!r} cause each other. Keep one direction, or neither.")
    columns = [*frame.columns, *spec.ignore]
    for field_name, names in (("truth", [name for arrow in arrows or () for name in arrow]), ("changing", changing)):
        for name in sorted(set(names or ()).difference(columns)):
            raise DataError(f"{field_name}: the data has no column {name!r}. {suggestion(name, columns)}")
    if marked := [effect for cause, effect in arrows or () if cause in spec.context]:
        changing = (*(changing or ()), *marked)
    left_out = {*spec.ignore, *spec.context}
    return Case(
        frame,
        spec.context,
        None if arrows is None else frozenset(arrow for arrow in arrows if left_out.isdisjoint(arrow)),
        None if changing is None else frozenset(changing) - left_out,
    )


def read_truth(path: Path) -> Arrows:
    """The arrows at lag 0 in a CSV edge list."""
    try:
        edges = pd.read_csv(path, dtype=str, keep_default_na=False, skipinitialspace=True, index_col=False)
    except (OSError, ValueError) as error:
        raise DataError(f"truth: cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if not {"cause", "effect"} <= set(edges.columns):
        raise DataError(
            f"truth: {path} must start with the line `cause,effect`, and have one arrow on each other line."
        )
    if "lag" in edges:
        edges = edges[pd.to_numeric(edges["lag"], errors="coerce").fillna(0) == 0]
    return frozenset(zip(edges["cause"], edges["effect"], strict=True))
