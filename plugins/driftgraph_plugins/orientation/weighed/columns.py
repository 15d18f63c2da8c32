"""What one column's values hint at by themselves: traits and settings look unlike the outcomes that they cause."""

from __future__ import annotations

from math import log, log1p
from typing import NamedTuple

import numpy as np

from driftgraph.models import Models, memoized

FINE = 100  # distinct values, from which rounding does no harm


class Column(NamedTuple):
    values: int  # distinct ones
    coarseness: float  # from 0 with many values, towards 1
    balance: float  # 0 where a few values are equally common, or there are many. Otherwise negative
    is_number: bool  # with more than two values
    skew: float  # its size, on a log scale
    flatness: float  # of tails that are lighter than a Gaussian's
    is_labelled: bool  # a flag is not, so that it counts alike as words and as numbers
    memory: float


@memoized
def column(models: Models, variable: int) -> Column:
    table = models.table
    present = ~np.isnan(table.values[variable])
    counts = np.unique(table.values[variable, present], return_counts=True)[1]
    shares, distinct = counts / counts.sum(), max(len(counts), 1)
    entropy = -float(shares @ np.log(shares))
    scores, plain = models.scales(variable).both
    is_number = table.nodes[variable].kind != "categorical" and distinct > 2
    numbers = plain[present].astype(float)
    return Column(
        values=distinct,
        coarseness=max(1 - distinct / min(table.rows / 2, FINE), 0),
        balance=min(entropy, log(FINE / 2)) - log(min(distinct, FINE / 2)),
        is_number=is_number,
        skew=log1p(abs(np.mean(numbers * numbers * numbers))) if is_number else 0.0,
        flatness=float(np.clip(3 - np.mean((numbers * numbers) ** 2), 0, 1.5)) if is_number else 0.0,
        is_labelled=len(table.nodes[variable].labels) > 2,
        memory=max(float(scores[1:] @ scores[:-1]) / table.rows, 0) * bool(table.structure.past),
    )
