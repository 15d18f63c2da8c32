"""A part of a comparison, under the names that a paper gives it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from driftgraph.compare.summary import summarise
from driftgraph.compare.tables import ComparisonTables
from driftgraph.errors import DataError, SpecError, listing, suggestion


def selected(
    whole: ComparisonTables, variants: Sequence[str], datasets: Sequence[str], labels: Mapping[str, str]
) -> ComparisonTables:
    """In the order given; none means all. A data set may be named by its grid's name."""
    outline = whole.outline
    grids: dict[str, list[str]] = {name: [name] for name in outline.datasets}
    for name, dataset in outline.datasets.items():
        if dataset.family != name:
            grids.setdefault(dataset.family, []).append(name)
    axes = [axis for dataset in outline.datasets.values() for axis in dataset.axes]
    _check("variants", variants, outline.variants)
    _check("datasets", datasets, grids)
    _check("labels", labels, [*outline.variants, *grids, *outline.measures, *axes])

    def dataset_label(name: str) -> str:
        family = outline.datasets[name].family
        return labels.get(name, labels.get(family, family) + name.removeprefix(family))

    shown = [name for grid in datasets for name in grids[grid]] or outline.datasets
    names = {
        "dataset": {name: dataset_label(name) for name in shown},
        "variant": {name: labels.get(name, name) for name in variants or outline.variants},
    }
    for side, new in names.items():
        if twice := [label for label in set(new.values()) if list(new.values()).count(label) > 1]:
            raise SpecError(f"labels: more than one {side} would be called {listing(sorted(twice))}.")
    runs = _part(whole.runs, names)
    if runs.empty:
        raise DataError("None of these variants ran on these data sets.")
    ran = {side: {old: new for old, new in names[side].items() if new in set(runs[side])} for side in names}
    part = outline.model_copy(
        update={
            "measures": {n: m._replace(title=labels.get(n, m.title)) for n, m in outline.measures.items()},
            "baseline": ran["variant"].get(outline.baseline or next(iter(outline.variants))),
            "variants": {new: outline.variants[old] for old, new in ran["variant"].items()},
            "datasets": {new: outline.datasets[old].relabelled(labels) for old, new in ran["dataset"].items()},
            "runs": [outline.runs[row] for row in runs.index],
            "keys": [outline.keys[row] for row in runs.index] if outline.keys else [],
        }
    )
    runs = runs.reset_index(drop=True)
    return ComparisonTables(part, runs, summarise(runs, part), stages=_part(whole.stages, names))


def _check(field: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise SpecError(f"{field}: the comparison has no {name!r}. {suggestion(name, known)}")


def _part(table: pd.DataFrame, names: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """The rows of these data sets and variants, in their order and with their new names."""
    places = pd.DataFrame({side: pd.Index(list(new)).get_indexer(table[side]) for side, new in names.items()})
    part = table.iloc[places[(places >= 0).all(axis=1)].sort_values(list(names)).index]
    return part.assign(**{side: part[side].map(new) for side, new in names.items()})
