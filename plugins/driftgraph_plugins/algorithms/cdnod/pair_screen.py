"""Which pairs of a wide series are worth a test. Each test holds the pasts of both ends, and so is a fit of its own."""

from __future__ import annotations

import numpy as np

from driftgraph.models.gram import NUMBERS_AT_ONCE
from driftgraph.models.regression import Regression
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.plugin import Query, Study
from driftgraph_plugins.ci_tests.kci.features import tested_sides

MOST_ROWS = 20_000


def screening_p_values(study: Study) -> Floats:
    """(variables, variables): Bonferroni's bound on the correlations of what each series' own past leaves of it.

    Zero where the two share no rows, so that the test has the last word on that.
    """
    from scipy.special import ndtr

    models = study.models.thinned(MOST_ROWS)
    table, blocks = models.table, []
    present = np.zeros((len(table.variables), table.rows), dtype=np.float32)
    for variable in study.progress.over("Screening the pairs", table.variables):
        given = (*table.structure.past.get(variable, ()), *table.exogenous)
        regression = Regression(models, given, models.gaps_among((variable, *given)))
        left: Floats = np.empty((0, regression.count))
        if regression.spare_rows > 0:
            left = tested_sides(regression, [Query((variable,), (variable,), given)], False)[0][0].features
        blocks.append(np.zeros((max(len(left), 1), table.rows), dtype=np.float32))
        if len(left):
            rows = slice(None) if regression.rows is None else regression.rows
            blocks[-1][:, rows], present[variable, rows] = standardise(left), 1
    widths, features = np.array(list(map(len, blocks))), np.concatenate(blocks)
    del blocks
    starts, largest = np.append(0, widths.cumsum()), np.empty((len(widths),) * 2)
    step = max(NUMBERS_AT_ONCE // (len(features) * widths.max()), 1)
    for first in range(0, len(widths), step):
        own = starts[first : first + step + 1]
        products = np.maximum.reduceat(np.abs(features[own[0] : own[-1]] @ features.T), own[:-1] - own[0])
        largest[first : first + step] = np.maximum.reduceat(products, starts[:-1], axis=1)
    shared = present @ present.T
    p_values = 2 * np.outer(widths, widths) * ndtr(-largest / np.sqrt(np.maximum(shared, 1)))
    return np.minimum(p_values, 1) * (shared > 0)
