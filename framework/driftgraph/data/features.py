"""Explicit low-rank kernel features of a table's nodes, for regression without any rows x rows matrix."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from driftgraph.data.drift import drift_features, gain_features
from driftgraph.data.responses import Responses
from driftgraph.data.table import Table
from driftgraph.numerics.arrays import Bools, Floats, as_span, clipped_and_standardised, indicators, row_products
from driftgraph.numerics.bases import in_order, kernel_features, unskewed
from driftgraph.numerics.entropy import entropy_deficit

BUDGET_BYTES = 256 * 2**20
MOST_DOMAIN_CELLS = 2 * 10**7  # domains x rows, past which no feature is made for each domain
LITTLE_LEFT = 0.4  # of a node's spread, by a regression. Then its ranks are mostly those of the fit
LIGHT_TAILS = 2.1  # a kurtosis
HEAVY_TAILS = 8.0  # the kurtosis past which a few raw values would steer a regression

_IN_USE: WeakValueDictionary[Table, Features] = WeakValueDictionary()

Value = TypeVar("Value")


class Scales(NamedTuple):
    """A continuous node on the two scales on which its mechanism might be additive.

    For one that grows, "raw" is its logarithm. Its ranks are only the clock, so its own values stand in for the scores.
    """

    both: Floats  # (2, rows), each of unit variance: normal scores, and the raw values
    stretch: float  # the mean log slope of the scores against the raw values, which makes their likelihoods comparable


class Features:
    """Features are (count, rows) in single precision, centred, and zero in missing cells. They are made when needed."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._kept = {cheap: OrderedDict[Hashable, tuple[Any, int]]() for cheap in (False, True)}
        self._whole = features_of(table.whole) if table.whole else None
        # A long table has room for each node's own features. Its folds borrow those, and share a small budget.
        self._budget = (
            BUDGET_BYTES // 4 * table.rows // table.whole.rows
            if table.whole
            else int(np.clip(8 * table.values.nbytes, BUDGET_BYTES, 4 * BUDGET_BYTES))
        )
        self._bytes, self._lock, self._intricate = 0, Lock(), set[int]()

    def __reduce__(self) -> tuple[Callable[[Table], Features], tuple[Table]]:
        """Features are quicker to make again than to send to a worker."""
        return features_of, (self.table,)

    def kept(self, key: Hashable, make: Callable[[], Value], cheap: bool = False) -> Value:
        """`make()`, remembered until the memory budget pushes it out. What is `cheap` to make again goes first."""
        if (found := self._kept[cheap].get(key)) is not None:
            return found[0]
        value = make()
        size = sum(getattr(part, "nbytes", 0) for part in (value if isinstance(value, tuple) else (value,)))
        with self._lock:
            self._bytes += size * (key not in self._kept[cheap])
            self._kept[cheap][key] = value, size
            while self._bytes > self._budget:
                self._bytes -= (self._kept[True] or self._kept[False]).popitem(last=False)[1][1]
        return value

    def scales(self, node: int) -> Scales:
        if self._whole:
            both, stretch = self._whole.scales(node)
            return Scales(self._borrowed(("scales", node), both), stretch)

        def make() -> Scales:
            table, raw = self.table, self.table.standardised(node)
            grows, present = table.nodes[node].grows, ~np.isnan(raw)
            other = clipped_and_standardised(table.values[node]) if grows else table.scores(node)
            stretch = entropy_deficit(raw[present]) - (entropy_deficit(other[present]) if grows else 0)
            return Scales(np.nan_to_num(np.array([other, raw], dtype=np.float32)), float(stretch))

        return self.kept(("scales", node), make)

    def logged(self, node: int) -> tuple[Floats, float] | None:
        """A skewed node on a log scale, with the mean log slope of that against its raw values. Otherwise None."""

        def make() -> tuple[Floats, float] | None:
            present = ~np.isnan(self.table.values[node])
            if (found := unskewed(clipped_and_standardised(self.table.values[node][present]))) is None:
                return None
            values = np.zeros(self.table.rows, dtype=np.float32)
            values[present] = found[0]
            return values, found[1]

        return self.kept(("logged", node), make)

    def of(self, node: int) -> Floats:
        """Uncorrelated functions of one node, smoothest first. For the context, those by which a gain may vary."""
        if self._whole and self.table.nodes[node].kind == "continuous":
            return self._borrowed(("of", node), self._whole.of(node))
        return self.kept(("of", node), lambda: self._make(node))

    def drift(self) -> Floats:
        """The functions of time by which a level may vary."""
        context = self.table.context
        assert context
        return self.kept("drift", lambda: drift_features(context))

    def _borrowed(self, key: Hashable, features: Floats) -> Floats:
        rows = self.table.rows_in_whole
        assert rows is not None
        if isinstance(span := as_span(rows), slice):
            return features[:, span]
        return self.kept(key, lambda: features.take(rows, axis=1), cheap=True)

    def _make(self, node: int) -> Floats:
        table, kind = self.table, self.table.nodes[node].kind
        if kind == "context":
            return self._gains()
        if kind == "season":
            return table.numeric(node).astype(np.float32)
        present = ~np.isnan(table.values[node])
        features = table.by_frequency(node) if kind == "categorical" else self._ordered(node, present.mean())
        smooth = _in_order_where(present, features)
        if kind == "categorical" or (curve := self._missed_curve(node, smooth)) is None:
            return smooth
        # An effect's own features follow functions of that curve.
        bent = kernel_features(curve, 3)
        return _in_order_where(present, np.vstack([smooth[:1], curve, bent[:1], smooth[1:3], bent[1:], smooth[3:]]))

    def _missed_curve(self, node: int, smooth: Floats) -> Floats | None:
        responses = self.kept("responses", lambda: Responses(self.table, map(self._as_response, self.table.variables)))
        curve = responses.missed_curve(node, smooth) if self.table.may_bend(node) else None
        if curve is not None:
            self._intricate.add(node)
        return curve

    def _as_response(self, variable: int) -> Floats:
        """Normal scores would blur the jump between two humps, so they serve only against tails and labels."""
        scores, raw = self.scales(variable).both
        return scores if self.table.nodes[variable].labels or np.mean((raw * raw) ** 2) > HEAVY_TAILS else raw

    def is_intricate(self, node: int) -> bool:
        """Whether some variable has a sharp or wavy response to the node. That curve is then its second feature."""
        self.of(node)
        return node in (self._whole or self)._intricate

    def _ordered(self, node: int, share_present: float) -> Floats:
        (scores, raw), count = self.scales(node).both, int(np.clip(round(1.35 * np.log(self.table.rows) - 3.5), 2, 10))
        if self.table.nodes[node].grows:  # growing series are multiplied or added, so both scales lead
            return np.vstack([raw, scores, kernel_features(raw, count)])
        scales, kurtosis = [raw, scores], np.mean((raw * raw) ** 2) / share_present
        if kurtosis > HEAVY_TAILS:
            logged = self.logged(node)
            scales = [scores, raw] if logged is None else [logged[0], scores, raw]
        # On the normal scores of a bounded or two-humped variable, a smooth curve would bend sharply.
        curves = kernel_features(raw if kurtosis < LIGHT_TAILS else scores, count)
        return np.vstack([scales[0], curves[:2], *scales[1:], curves[2:]])

    def _seasonal_patterns(self, seasons: Floats) -> Floats:
        """Those that the variables follow most. An effect may come and go with them, as that of clouds by day."""
        scores = np.nan_to_num(np.array([self.table.scores(v) for v in self.table.variables], dtype=np.float32))
        return np.linalg.svd(scores @ seasons.T, full_matrices=False)[2][:3] @ seasons

    def _gains(self) -> Floats:
        table, context = self.table, self.table.context
        assert context
        time, size = gain_features(context), int(np.clip(0.25 * table.rows**0.5, 6, 20))
        if table.seasons is not None:
            time = np.vstack([time[:2], self._seasonal_patterns(table.seasons), time[2:]])
        if not context.has_domains or len(context.domains) * table.rows > MOST_DOMAIN_CELLS:
            return time
        members = indicators(context.domain, len(context.domains)).astype(np.float32)
        members = members[members.any(axis=1)]
        members /= np.sqrt(members.mean(axis=1, keepdims=True))
        # The contrasts between domains along which the variables differ most come first, whatever the labels.
        scores = np.nan_to_num(np.array([table.scores(variable) for variable in table.variables], dtype=np.float32))
        moments = np.vstack([scores, kernel_features(scores, 3).reshape(-1, table.rows)])
        moments = (moments - moments.mean(axis=1, keepdims=True)) @ members.T
        contrasts = np.linalg.svd(moments, full_matrices=False)[2][: min(len(members) - 1, 2 * size)] @ members
        if not context.has_time:
            return contrasts
        mixed = row_products(contrasts[:3], time[:2])
        return np.vstack([contrasts[:2], time[:3], contrasts[2:size], time[3:], mixed])


def _in_order_where(present: Bools, features: Floats) -> Floats:
    if present.all():
        return in_order(features).astype(np.float32, copy=False)
    ordered = in_order(features[:, present]) if present.any() else features[:0, present]
    filled = np.zeros((len(ordered), len(present)), dtype=np.float32)
    filled[:, present] = ordered
    return filled


def features_of(table: Table) -> Features:
    """One set of features for everything that works on this table at the same time."""
    return _IN_USE.setdefault(table, Features(table))
