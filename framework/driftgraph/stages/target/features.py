"""Every column of a wide table as a few functions, less the context. Work and memory are linear in the columns."""

from __future__ import annotations

import numpy as np

from driftgraph.data import Table
from driftgraph.models import Models
from driftgraph.models.context_design import ContextDesign
from driftgraph.models.drift import gain_features
from driftgraph.models.encoder import HEAVY_TAILS
from driftgraph.models.gram import MOST_FUNCTIONS, ROWS_PER_FUNCTION
from driftgraph.models.innovations import series_values
from driftgraph.numerics.arrays import Bools, Floats, Ints, normal_scores
from driftgraph.numerics.bases import REDUNDANT, kernel_features
from driftgraph.plugin import current_progress

MOST_BLOCKS = 10  # of one column's categories, commonest first
MOST_DOMAINS = 12  # the largest, in which a slope may differ
MOST_WAVES = 6  # by which a slope may move over time
AMPLE_NUMBERS = 2**28  # in all the blocks, past which a column gets fewer curves
FEWEST_FUNCTIONS = 3  # for that reason: a line, a parabola and a bend
FILLS = 3  # rounds in which missing cells approach the level of their own domain and time
FAINT = 1e-4  # the least variance against which what a function adds is measured, or rounding would count
NUMBERS_AT_ONCE = 2**18

Candidate = tuple[int, int]  # a block, and how many steps earlier it is taken. A negative lag is a later step


class ColumnBlocks:
    """`blocks` is (blocks, width, rows): uncorrelated functions of a column, padded with zeros.

    Those of a series are prewhitened. A column of many categories takes several blocks.
    `baseline` has the target's seasons and breaks.
    """

    def __init__(self, table: Table, baseline: Table, is_series: bool) -> None:
        self.table, self._baseline = table, Models(baseline)
        self._design = self._baseline.context_design(frozenset(baseline.exogenous), frozenset(), np.float32)
        affordable = max(AMPLE_NUMBERS // table.values.size, FEWEST_FUNCTIONS)
        self.width = int(np.clip(min(table.rows // ROWS_PER_FUNCTION, affordable), 2, MOST_FUNCTIONS))
        levels = np.array([len(table.nodes[variable].labels) for variable in table.variables])
        # The last category shows only in all the other indicators together, so these must be in one block.
        counts = np.where(levels > self.width + 1, np.minimum(-(-levels // self.width), MOST_BLOCKS), 1)
        self.owners: Ints = np.repeat(table.variables, counts)
        self.first_block: Ints = counts.cumsum() - counts
        self.blocks = np.zeros((len(self.owners), self.width, table.rows), dtype=np.float32)
        self._levels = np.zeros((len(self.owners), int(is_series), table.rows), dtype=np.float32)
        self.sizes = np.zeros(len(self.owners), dtype=int)
        self.gains = _gains(baseline)
        self._rows_at: dict[int, Ints] = {}
        # To hold a step puts a jump into every series, which would be shared news.
        is_smooth = ~np.isin(table.context.stamp, baseline.structure.breaks) if table.context else True
        progress = current_progress()
        progress.start("Screening the columns", len(table.variables))
        step = max(NUMBERS_AT_ONCE // self.blocks[0].size, 1)
        for variables in (table.variables[start : start + step] for start in table.variables[::step]):
            span = slice(self.first_block[variables[0]], self.first_block[variables[-1]] + counts[variables[-1]])
            functions = np.concatenate([_functions(table, each, counts[each] * self.width) for each in variables])
            present = ~np.isnan(table.values[self.owners[span], None])
            functions = self._beyond_context(functions.reshape(-1, self.width, table.rows), present)
            if is_series:
                self._levels[span] = functions[:, :1]
                functions = _prewhitened(functions, present, self.rows_at(1)) * is_smooth
            self.blocks[span], self.sizes[span] = _uncorrelated(functions)
            progress.advance(len(variables))

    def functions(self, variable: int) -> Floats:
        """Those of its first block."""
        block = self.first_block[variable]
        return self.blocks[block, : self.sizes[block]]

    def design_on(self, rows: Ints) -> ContextDesign:
        if len(rows) == self.table.rows:
            return self._design
        part = self._baseline.part(self._baseline.table.take(rows))
        return part.context_design(frozenset(part.table.exogenous), frozenset(), np.float32)

    def rows_at(self, lag: int) -> Ints:
        """For each row, the one so many steps earlier, or -1."""
        if not lag:
            return np.arange(self.table.rows)
        if lag not in self._rows_at:
            assert self.table.context
            earlier, later = self.table.context.previous(abs(lag)), np.full(self.table.rows, -1)
            later[earlier[earlier >= 0]] = np.flatnonzero(earlier >= 0)
            self._rows_at |= {abs(lag): earlier, -abs(lag): later}
        return self._rows_at[lag]

    def taken(self, candidate: Candidate, rows: Ints) -> Floats:
        """On these rows, its block and, of a series, its level too. They are zero where a row has no such step."""
        block, lag = candidate
        sources = self.rows_at(lag)[rows]
        return np.concatenate([self.blocks[block], self._levels[block]]).take(sources, axis=1) * (sources >= 0)

    def _beyond_context(self, functions: Floats, present: Bools) -> Floats:
        """(blocks, width, rows), with zeros in the missing cells."""
        functions = functions * present
        functions -= functions.sum(axis=2, keepdims=True) / present.sum(axis=2, keepdims=True, dtype=np.float32)
        for _ in range(1 if present.all() else FILLS):
            flat = (functions * present).reshape(-1, self.table.rows)
            functions = self._design.residualize(flat).reshape(functions.shape)
        return functions * present


def _functions(table: Table, variable: int, count: int) -> Floats:
    """(count, rows), smoothest first. They stand in for an `Encoder`'s basis, which takes five times as long to fit."""
    values, functions = table.values[variable], np.zeros((count, table.rows), dtype=np.float32)
    if table.nodes[variable].kind == "categorical":
        found = values == table.commonest(variable)[:count, None]
    else:
        plain, scores = np.nan_to_num([series_values(table, variable), normal_scores(values)]).astype(np.float32)
        has_heavy_tails = np.mean(np.square(plain * plain)) > HEAVY_TAILS * np.mean(plain * plain)
        lead, other = (scores, plain) if has_heavy_tails else (plain, scores)
        curves = kernel_features(scores, 3)
        found = np.array([lead, scores * scores, curves[1], other, curves[0], curves[2]])[:count]
    functions[: len(found)] = found
    return functions


def _prewhitened(functions: Floats, present: Bools, previous: Ints) -> Floats:
    """Each less what its last value foretells (Prais and Winsten): persistent series go together by chance."""
    has_last = present & present[..., previous] & (previous >= 0)
    last = functions[..., previous] * has_last
    memory = np.clip(np.vecdot(functions, last) / np.maximum(np.vecdot(last, last), 1e-9), -1, 1)[..., None]
    return np.where(has_last, functions - memory * last, functions * np.sqrt(1 - memory**2))


def _uncorrelated(functions: Floats) -> tuple[Floats, Ints]:
    """Gram and Schmidt's in each block, with zeros at its end for the redundant functions; and how many are left."""
    _, width, rows = functions.shape
    covariances = functions.astype(float) @ functions.mT / rows
    variances = np.maximum(covariances.diagonal(axis1=1, axis2=2), FAINT)
    factors = np.linalg.cholesky(covariances + FAINT * REDUNDANT / 10 * np.eye(width))
    adds = factors.diagonal(axis1=1, axis2=2) ** 2 > REDUNDANT * variances
    mixing = np.linalg.inv(factors) * adds[:, :, None]
    mixing = np.take_along_axis(mixing, np.argsort(~adds, axis=1, kind="stable")[:, :, None], axis=1)
    return mixing.astype(np.float32) @ functions, adds.sum(axis=1)


def _gains(table: Table) -> Floats:
    """(functions, rows) of the context, by which a slope may differ."""
    context = table.context
    parts: list[Floats | Bools] = [np.empty((0, table.rows))]
    if context and context.has_domains:
        sizes = np.bincount(context.domain)
        parts.append(context.domain == np.argsort(-sizes, kind="stable")[:MOST_DOMAINS, None])
    if context and context.has_time:
        parts.append(gain_features(context, table.structure.breaks)[:MOST_WAVES])
    return np.concatenate(parts, dtype=np.float32)
