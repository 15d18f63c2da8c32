"""Every built-in passes its checks, and a broken plugin fails the one that names its fault."""

import subprocess
import sys
import threading
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np
import pytest
from pydantic import Field
from scipy.stats import norm, pearsonr

from draws import mostly
from driftgraph import PluginError, SpecError
from driftgraph.graph import Knowledge
from driftgraph.plugin import (
    Algorithm,
    Answer,
    Capabilities,
    CITest,
    Discovery,
    Options,
    Orientation,
    Proposal,
    Query,
    registry,
)
from driftgraph.testing import check_plugin, conformance_test
from driftgraph.testing.calibration import STRICT, USUAL, enough_to_judge, keeps_its_level
from driftgraph.testing.designs import Design
from driftgraph_plugins.algorithms.pc import PC
from driftgraph_plugins.ci_tests.fisher_z import FisherZ
from driftgraph_plugins.embeddings.window import WindowEmbedding
from driftgraph_plugins.graph_backends.igraph_backend import IgraphBackend
from driftgraph_plugins.metrics.edges import ArrowF1
from driftgraph_plugins.orientation.colliders import Colliders
from driftgraph_plugins.scores.bic import BIC
from driftgraph_plugins.simulators.stationary import Linear

BUILT_INS = [entry.plugin for entry in registry().entries() if entry.package == "driftgraph"]
# One is required, and the other saves two thirds of the time.
OPTIONS = {"bif": {"file": Path(__file__).parents[2] / "specs/networks/garden.bif"}, "cmi-knn": {"permutations": 31}}

test_one_line = conformance_test("window", only="determinism")


@pytest.mark.parametrize("plugin", BUILT_INS, ids=lambda plugin: f"{plugin.kind} {plugin.name}")
def test_every_built_in_passes(plugin):
    options = OPTIONS.get(plugin.name)
    assert [str(outcome) for outcome in check_plugin(plugin, options=options) if not outcome.passed] == []


def altered(base, method, change, **members):
    """A subclass whose method is `change(self, the base's method, *arguments)`."""

    def wrapper(self, *arguments):
        return change(self, getattr(base, method).__get__(self), *arguments)

    return type("Broken", (base,), {method: wrapper, **members})


def with_p(change, **members):
    """Fisher's z, whose p-value is `change(self, query, the right one)`."""

    def test(self, right, query):
        return Answer(change(self, query, (answer := right(query)).p_value), *answer[1:])

    return altered(FisherZ, "test", test, **members)


def proposing(propose):
    return type("Broken", (Orientation,), {"name": "broken", "propose": lambda self, _, p: propose(p.graph)})


def segmenting(find):
    return altered(registry().default("change_points"), "find", lambda self, right, traces: find(right, traces))


def counted(self):
    self.calls = getattr(self, "calls", 0) + 1
    return self.calls


def halves(self, query, _):
    """Trusts the order of the rows."""
    return FisherZ(self.table.take(np.arange(self.table.rows // 2))).test(query).p_value


def one_sided(sign):
    def p_value(self, query, p):
        x, y, _ = self.table.arrays(*query)
        return p / 2 if sign * np.corrcoef(x[:, 0], y[:, 0])[0, 1] > 0 else 1 - p / 2

    return with_p(p_value)


def given_only(most):
    return altered(FisherZ, "test", lambda self, right, query: right(query._replace(given=query.given[:most])))


def jittered(rng, power=lambda query: 1):
    return with_p(lambda self, query, p: p ** (power(query) * rng(self, query).uniform(0.3, 1.7)))


def first_column(self, query, _):
    x, y, _ = self.table.arrays(*query)
    return pearsonr(x[:, 0], y[:, 0]).pvalue


def searching(edges, base=PC, **members):
    """An algorithm whose edges are `edges(the right graph)`."""

    def run(self, right, study):
        return Discovery.from_edges(study.table, edges(right(study).pattern.graph))

    return altered(base, "run", run, **members)


class Untested(Algorithm):
    """Finds the networks of the checks, and leaves open whether their roots are causes."""

    name = "untested"
    default_test = None
    capabilities = Capabilities(("continuous",), (), missing=False)

    def run(self, study):
        edges = np.argwhere(np.triu(np.abs(np.linalg.inv(study.table.correlation)) > 0.9, 1)).tolist()
        return Discovery.from_edges(study.table, [(a, b) for a, b in edges if (a, b) != (0, 1)])


class Named(Options):
    name: str = Field("")


BROKEN = [
    ("options", with_p(lambda self, query, p: p, Options=Named)),
    ("range", with_p(lambda self, query, p: 2 * p + 0.5)),
    ("range", with_p(lambda self, query, p: np.nan)),
    ("range", altered(FisherZ, "test", lambda self, right, query: right(query).p_value)),
    ("symmetry", with_p(lambda self, query, p: p if query.x < query.y else p**1.1)),
    ("determinism", with_p(lambda self, query, p: p * np.random.default_rng().uniform(0.99, 1))),
    ("query-order", with_p(lambda self, query, p: p ** (1 + counted(self) / 10))),
    ("batch", with_p(lambda self, query, p: p**1.1)),
    ("pickling", with_p(lambda self, query, p: setattr(self, "lock", threading.Lock()) or p)),
    ("leaves-table", with_p(lambda self, query, p: (s := self.table.scores(0)).setflags(write=True) or s.sort() or p)),
    ("no-rows", with_p(lambda self, query, p: np.nan_to_num(p, nan=1))),
    ("units", with_p(lambda self, query, p: p ** np.nanstd(self.table.values[query.x + query.y, :]))),
    ("column-order", with_p(lambda self, query, p: p ** (1 + min(query.x + query.y)))),
    ("labels", with_p(lambda self, query, p: p ** (1 + np.nanmean(self.table.values[0, :20]) ** 2))),
    ("level-marginal", with_p(lambda self, query, p: p / 3)),
    ("level-marginal", with_p(halves)),
    ("level-continuous", altered(FisherZ, "test", lambda self, right, query: right(Query(query.x, query.y)))),
    ("level-continuous", with_p(lambda self, query, p: p, capabilities=Capabilities())),
    ("power-marginal", with_p(lambda self, query, p: self.rng(query).random())),
    ("power-sets", altered(FisherZ, "test", lambda self, right, query: right(query._replace(x=query.x[:1])))),
    ("symmetry", jittered(lambda self, query: np.random.default_rng([self.seed, *query.x, *query.y]))),
    ("symmetry", jittered(lambda self, query: self.rng(query), lambda query: 1 + (query.x > query.y))),
    ("level-given-2", altered(FisherZ, "test", lambda _, right, q: right(q if len(q.given) < 2 else Query(q.x, q.y)))),
    ("level-given-2", given_only(1)),
    ("level-given-3", given_only(2)),
    ("level-given-2", with_p(lambda self, query, p: p if len(query.given) < 2 else np.nan)),
    ("power-given-3", with_p(lambda self, query, p: p if len(query.given) < 3 else np.nan)),
    ("level-marginal", with_p(lambda self, query, p: p / 1e6 if p < 0.05 else p)),
    ("level-tail", with_p(lambda self, query, p: p / 1e6 if p < 0.01 else p)),
    ("level-tail", with_p(lambda self, query, p: p / 1e6 if p < 0.001 else p)),
    ("level-tail", with_p(lambda self, query, p: p / 1e6 if p < 0.001 and query.given else p)),
    ("power-falling", one_sided(1)),
    ("power-rising", one_sided(-1)),
    ("power-two-domains", with_p(first_column)),
    ("power-marginal", with_p(lambda self, query, p: p, capabilities=Capabilities(adjusts="linear"))),
    ("level-continuous", with_p(lambda self, query, p: p, capabilities=Capabilities(detects="linear"))),
    ("finite", altered(BIC, "local", lambda self, right, node, parents: right(node, parents) if parents else np.nan)),
    ("query-order", altered(BIC, "local", lambda self, right, *a: right(*a) * counted(self))),
    ("units", altered(BIC, "local", lambda self, right, v, parents: right(v, parents) * self.table.values[v].std())),
    ("fit-continuous", altered(BIC, "local", lambda self, right, *a: -right(*a))),
    ("penalty", altered(BIC, "local", lambda self, right, node, parents: right(node, parents) + 9 * len(parents))),
    ("toggled", altered(BIC, "toggled", lambda self, right, *a: right(*a) + 1)),
    ("equivalence", altered(BIC, "local", lambda self, right, node, parents: right(node, parents) * (1 + node))),
    ("world", altered(Linear, "draw", lambda self, right, rng, rows: right(rng, 600))),
    ("world", altered(Linear, "draw", lambda self, right, *a: replace(right(*a), arrows=[("V1", "W")]))),
    ("determinism", altered(Linear, "draw", lambda self, right, _, rows: right(np.random.default_rng(), rows))),
    ("seeds", altered(Linear, "draw", lambda self, right, _, rows: right(np.random.default_rng(0), rows))),
    ("truth", altered(Linear, "draw", lambda self, right, *a: replace(right(*a), arrows=right(*a).arrows))),
    ("scale", altered(ArrowF1, "measure", lambda self, right, *a: 2 * right(*a))),
    ("scale", altered(ArrowF1, "measure", lambda self, right, found, truth: right(found, truth) / len(found.edges))),
    ("determinism", altered(ArrowF1, "measure", lambda *_: np.random.default_rng().random())),
    ("names", altered(ArrowF1, "measure", lambda self, _, found, truth: any(e.source == "a" for e in found.edges))),
    ("direction", altered(ArrowF1, "measure", lambda self, right, *a: 1 - right(*a))),
    ("places", segmenting(lambda right, traces: [0, *right(traces)])),
    ("determinism", segmenting(lambda right, traces: [int(np.random.default_rng().integers(1, 10**6))])),
    ("leaves-traces", segmenting(lambda right, traces: traces.sort() or [])),
    ("signs", segmenting(lambda right, traces: [t for t in right(traces) if traces[:, t:].sum() > 0])),
    ("calm", segmenting(lambda right, traces: right(traces) or [5])),
    ("steps", segmenting(lambda right, traces: right(traces[:1]))),
    ("ancestors", altered(IgraphBackend, "ancestors", lambda self, right, *a: right(*a) - {*a[-1]})),
    ("separated", altered(IgraphBackend, "separated", lambda self, right, *a: right(*a) or right(*a[:-1], []))),
    ("oracle", searching(lambda graph: [arrow[::-1] for arrow in graph.arrows])),
    ("oracle", searching(lambda graph: [(*edge, "<->") for edge in graph.edges])),
    ("recovery", searching(lambda graph: [arrow[::-1] for arrow in graph.arrows], Untested)),
    ("shape", altered(WindowEmbedding, "embed", lambda self, right, *module: right(*module).T)),
    ("shape", altered(WindowEmbedding, "embed", lambda self, right, *module: 0 * right(*module))),
    ("force-time", altered(WindowEmbedding, "embed", lambda self, right, children, _: right(children, ()))),
    ("proposals", proposing(lambda graph: [Proposal(*line, 1.5, "broken") for line in graph.lines])),
    ("proposals", proposing(lambda graph: [Proposal(*line, 0.9, "broken", hidden=0.5) for line in graph.lines])),
    ("proposals", proposing(lambda graph: [Proposal(0, 1, 1, "broken")])),
    ("proposals", proposing(lambda graph: [Proposal(b, a, 1, "broken") for a, b in graph.arrows])),
    ("column-order", proposing(lambda graph: [Proposal(*line, 1, "broken") for line in graph.lines])),
    ("direction", altered(Colliders, "propose", lambda _, right, *a: (Proposal(*p[1::-1], *p[2:]) for p in right(*a)))),
    ("reachable", altered(IgraphBackend, "reachable", lambda self, right, *a: right(*a) - {a[-1]})),
    ("cycles", altered(IgraphBackend, "cycles", lambda self, right, *a: [])),
    ("topological-order", altered(IgraphBackend, "topological_order", lambda self, right, *a: right(*a)[::-1])),
    ("components", altered(IgraphBackend, "components", lambda self, right, *a: right(*a)[::-1])),
    ("layout", altered(IgraphBackend, "layout", lambda self, right, *a: 0 * right(*a))),
    ("to-native", altered(IgraphBackend, "to_native", lambda self, right, *a: None)),
    ("output", altered(PC, "run", lambda self, right, study: replace(right(study), extras={"unheard_of": object()}))),
    ("oracle", altered(PC, "run", lambda self, _, study: PC(PC.Options(largest_set=0)).run(study))),
    ("knowledge", altered(PC, "run", lambda self, right, study: right(replace(study, knowledge=Knowledge())))),
    ("recovery", altered(PC, "run", lambda self, right, study: right(replace(study, alpha=1e-200)))),
]


@pytest.mark.parametrize(("check", "plugin"), BROKEN, ids=[f"{plugin.kind} {check}" for check, plugin in BROKEN])
def test_a_broken_plugin_fails_the_right_check(check, plugin):
    assert [outcome.passed for outcome in check_plugin(plugin, only=check)] == [False]


class Permuting(CITest):
    """Valid, though its p-value depends on which side it permutes."""

    name = "permuting"
    capabilities = Capabilities(("continuous",), (), missing=False, sets=False, linear=True, smallest_p=0.01)

    def test(self, query):
        x, y, z = self.table.arrays(*query)
        z = np.column_stack([np.ones(len(x)), z])
        x, y = ((side - z @ np.linalg.lstsq(z, side)[0])[:, 0] for side in (x, y))
        shuffled = self.rng(query).permuted(np.tile(x, (99, 1)), axis=1)
        return Answer((1 + np.sum(np.abs(shuffled @ y) >= abs(x @ y))) / 100, rows=len(x))


def test_a_randomised_test_passes_the_checks_that_its_capabilities_choose():
    chosen = (
        "options range symmetry query-order batch pickling leaves-table smallest-p determinism column-order units "
        "level-marginal level-continuous level-given-2 level-given-3 level-tail power-marginal power-continuous "
        "power-given-2 power-given-3 power-rising power-falling"
    )
    assert [outcome[1:3] for outcome in check_plugin(Permuting)] == list(zip(chosen.split(), repeat(True)))


def test_an_algorithm_may_run_no_test_and_leave_marks_open():
    circles = searching(lambda graph: [(*arrow, "o->") for arrow in graph.arrows], Untested)
    for check in ("output", "oracle", "recovery"):
        assert [outcome.passed for outcome in check_plugin(circles, only=check)] == [True]


class Covariance(CITest):
    """The generalised covariance measure, with additive cubic regressions."""

    name = "covariance"
    capabilities = Capabilities(("continuous",), (), missing=False, sets=False, detects="linear")

    def test(self, query):
        x, y, z = self.table.arrays(*query)
        z = np.column_stack([np.ones(len(x)), *(((z - z.mean(axis=0)) / z.std(axis=0)) ** k for k in (1, 2, 3))])
        products = np.prod([side - z @ np.linalg.lstsq(z, side)[0] for side in (x, y)], axis=0)
        return Answer(2 * norm.sf(abs(products.mean()) / products.std() * len(x) ** 0.5), rows=len(x))


def test_a_test_that_adjusts_for_curves_but_detects_only_correlation_passes():
    assert [str(outcome) for outcome in check_plugin(Covariance) if not outcome.passed] == []
    undeclared = type("Undeclared", (Covariance,), {"capabilities": Capabilities(("continuous",), ())})
    assert 'detects="linear"' in check_plugin(undeclared, only="power-continuous")[0].detail


def test_linear_is_short_for_both():
    assert Capabilities(linear=True) == Capabilities(adjusts="linear", detects="linear")
    assert not Capabilities(detects="linear").linear


def test_a_failure_gives_the_rate_with_its_interval_or_the_line_at_fault():
    inflated = with_p(lambda self, query, p: 2 * norm.sf(1.5 * norm.isf(p / 2)))  # a true rate of 19%
    words = check_plugin(inflated, only="level-marginal")[0].detail.replace("%", "").split()
    assert int(words[2][1:]) < 19 < int(words[4][:-1])
    detail = check_plugin(with_p(lambda self, query, p: {}["key"]), only="range")[0].detail
    assert detail.startswith(f"KeyError: 'key' ({__file__}, line ")


@pytest.mark.parametrize(
    ("usual", "strict", "failures"), [(0.05, 0.01, 0), (0.06, 0.015, 0), (0.15, 0.01, 200), (0.05, 0.05, 196)]
)
@mostly(0.85)
def test_of_200_tests_the_level_check_fails_the_invalid_ones(usual, strict, failures):
    """The first two are the true rates of rejection at 0.05 and at 0.01."""
    draws = np.random.default_rng(0).random((200, 1000))
    p_values = np.where(draws < strict, 0.005, np.where(draws < usual, 0.03, 0.5))
    levels = USUAL, STRICT
    failed = sum(not keeps_its_level(enough_to_judge(row, levels), levels) for row in p_values.tolist())
    assert failed >= failures - 1 if failures else failed == 0


@pytest.mark.parametrize("context", [None, "time", "domain", "panel"])
def test_the_quick_table_holds_the_rows_of_the_plain_one(context):
    design, rng = Design("continuous", "categorical", context=context, missing=True), np.random.default_rng(0)
    first, second = (design.draw(rng, 80, Capabilities(), null=True)[0] for _ in range(2))
    quick, plain = second.table_like(first.table()), second.table()
    assert quick.nodes == plain.nodes
    assert sorted(map(str, quick.values.T)) == sorted(map(str, plain.values.T))


@pytest.mark.parametrize(
    ("error", "message", "arguments"),
    [
        (SpecError, "Did you mean 'fisher-z'", {"plugin": "fisherz"}),
        (SpecError, "No embedding called 'kci'", {"plugin": "kci", "kind": "embedding"}),
        (SpecError, "Did you mean 'test'", {"plugin": "kci", "kind": "tests"}),
        (SpecError, "Did you mean 'symmetry'", {"plugin": "kci", "only": "symetry"}),
        (SpecError, "Did you mean 'width'", {"plugin": "window", "options": {"widht": 0.2}}),
        (PluginError, "not a subclass", {"plugin": dict}),
        (PluginError, "Options must be", {"plugin": with_p(None, Options=dict)}),
        (PluginError, "tuple of `columns`", {"plugin": with_p(None, capabilities=Capabilities("continuous"))}),
    ],
)
def test_a_wrong_request_is_explained(error, message, arguments):
    with pytest.raises(error, match=message):
        check_plugin(**arguments)


def test_it_imports_without_pytest_or_causal_learn():
    code = "import sys, driftgraph.testing; print({'pytest', 'causallearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
