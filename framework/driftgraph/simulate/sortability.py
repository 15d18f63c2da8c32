"""How far a table gives its causal order away to a method that only sorts the columns (Reisach et al. 2021, 2023)."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

MOST_VARIABLES = 500  # it takes a product of matrices for each length of path
TIE = 1e-9  # relative


def sortability(
    frame: pd.DataFrame, arrows: Collection[tuple[str, str]], by: Literal["variance", "r2"]
) -> float | None:
    """The share of the directed paths along which each column's variance, or its R2 given all others, rises.

    Two ends count once for each length of path between them, and a tie counts half. None without arrows or numbers.
    """
    if not arrows or frame.shape[1] > MOST_VARIABLES or any(kind.kind not in "iufb" for kind in frame.dtypes):
        return None
    values = frame.dropna().to_numpy(dtype=float)
    if len(values) <= (values.shape[1] + 1 if by == "r2" else 1) or not np.ptp(values, axis=0).all():
        return None
    if by == "variance":
        scores = values.var(axis=0)
    else:  # 1 / (1 - R2), which sorts as R2 does
        scores = np.diag(np.linalg.pinv(np.corrcoef(values, rowvar=False), hermitian=True))
    rises = np.where(np.isclose(scores[:, None], scores, rtol=TIE, atol=0), 0.5, scores[:, None] < scores)
    steps = np.zeros_like(rises)
    steps[tuple(frame.columns.get_indexer(pd.Index(ends)) for ends in zip(*arrows, strict=True))] = 1
    paths, rising, total = steps, 0.0, 0.0
    for _ in range(len(steps) - 1):
        rising += (paths * rises).sum()
        total += paths.sum()
        paths = np.minimum(paths @ steps, 1)
        if not paths.any():
            break
    return float(rising / total)
