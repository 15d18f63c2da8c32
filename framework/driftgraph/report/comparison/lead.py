"""What a comparison shows, in a few sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import pandas as pd

from driftgraph.compare.conclusions import MOST_VARIANTS, fewest_seeds
from driftgraph.compare.tables import ComparisonTables
from driftgraph.report.comparison.cells import Cell, Key, nouns
from driftgraph.report.text.wording import counted, joined, shortened

MOST_SENTENCES = 4  # on ranks
SORTABLE = 0.75  # a varsortability from which sorting alone gets most directions right


def lead(outcome: ComparisonTables, cells: Mapping[Key, Cell], ranks: pd.DataFrame, pairs: pd.DataFrame) -> list[str]:
    """From the cells, ranks and paired tests of the headline metrics."""
    contests = [own for _, own in ranks.groupby(["metric", "datasets"], sort=False)][:MOST_SENTENCES]
    standings = [_standing(outcome, own, pairs) for own in contests] or list(_ranges(outcome, cells))
    return [*_levels(outcome, cells), *standings, *_cautions(outcome, ranks, pairs)]


def _levels(outcome: ComparisonTables, cells: Mapping[Key, Cell]) -> Iterator[str]:
    if outcome.outline.kind != "study":
        return
    broken: dict[str, list[bool]] = {}
    for (_, test, metric), cell in cells.items():
        if metric == "level":
            broken.setdefault(test, []).append(bool(cell.verdict))
    if sound := [test for test, own in broken.items() if not any(own)]:
        yield f"No null shows too high a level for {joined(sound)}."
    if unsound := [
        f"{test} (on {sum(own)} of {counted(len(own), 'null')})" for test, own in broken.items() if any(own)
    ]:
        yield f"The level is too high for {joined(unsound)}."


def _standing(outcome: ComparisonTables, ranks: pd.DataFrame, pairs: pd.DataFrame) -> str:
    metric, datasets, best, mean = ranks.iloc[0][["metric", "datasets", "variant", "mean_rank"]]
    subject = f"{outcome.outline.measures[metric].title}, on {shortened(datasets, 80)}"
    leaders = list(ranks.loc[ranks["mean_rank"] - mean < 1e-9, "variant"])
    if len(leaders) == len(ranks):
        return f"{subject}: no {nouns(outcome)[0]} ranks ahead of another."
    who = f"{best} ranks first" if len(leaders) == 1 else f"{joined(leaders)} share the first place"
    sentence = f"{subject}: {who} of {len(ranks)}, with a mean rank of {mean:.1f}"
    tests = pairs[(pairs["metric"] == metric) & (pairs["datasets"] == datasets)]
    if tests.empty:
        return f"{sentence}."
    won = tests[tests["better"] == best]
    beaten = {*won["variant"], *won["other"]} - {best}
    level = [name for name in ranks["variant"] if name not in beaten and name not in leaders]
    if not level:
        return f"{sentence}, significantly ahead of the rest."
    return f"{sentence}, but not significantly ahead of {joined(level) if beaten else 'any other'}."


def _ranges(outcome: ComparisonTables, cells: Mapping[Key, Cell]) -> Iterator[str]:
    """Where there is nothing to rank."""
    summary = outcome.summary.dropna(subset="mean")
    for metric in [name for name in outcome.outline.headline if name in set(summary["metric"])][:MOST_SENTENCES]:
        rows = summary[summary["metric"] == metric].sort_values("mean").iloc[[0, -1]]
        ends = dict.fromkeys(cells[row.dataset, row.variant, metric].value for row in rows.itertuples())
        yield f"{outcome.outline.measures[metric].title}: {' to '.join(ends)}."


def _cautions(outcome: ComparisonTables, ranks: pd.DataFrame, pairs: pd.DataFrame) -> Iterator[str]:
    variants, seeds = max(ranks["variants"], default=0), outcome.runs["seed"].nunique()
    if variants > MOST_VARIANTS:
        yield f"There are no paired tests among more than {MOST_VARIANTS} variants."
    elif len(pairs) and seeds < fewest_seeds(variants) and not pairs["better"].any():
        among = counted(variants, nouns(outcome)[0])
        yield f"No difference among {among} can be significant with fewer than {fewest_seeds(variants)} seeds."
    rows = outcome.summary[outcome.summary["metric"] == "varsortability"]
    sortable = rows.loc[(rows["mean"] >= SORTABLE) & ~(rows["low"] <= 0.5), "dataset"].unique()
    if len(sortable):
        yield f"On {joined(sortable, 4)} the variances give the causal order away, which favours methods that use them."
