"""The evidence on a variable or a pair, in words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from driftgraph.data.names import column_and_lag
from driftgraph.errors import SpecError
from driftgraph.findings import Edge, Evidence, Findings, Separation
from driftgraph.findings.knowledge import NamedKnowledge
from driftgraph.findings.separations import first_test
from driftgraph.findings.shifts import Change
from driftgraph.report.charts.estimates import describe_estimate
from driftgraph.report.exports.tables import edge_rows
from driftgraph.report.text import advice, effects, incidents, shifts, target
from driftgraph.report.text.directions import how_sure, neighbourhood, why_marked
from driftgraph.report.text.lags import untested_lags
from driftgraph.report.text.summary import not_examined
from driftgraph.report.text.wording import (
    ASCII,
    Signs,
    context_name,
    counted,
    edge_name,
    fixed,
    harmless,
    joined,
    p_text,
    percent,
    plugin_name,
    source_name,
    variable_named,
)

MOST_CHANGES = 8  # of one variable


class Section(NamedTuple):
    heading: str
    sentences: list[str]


class Explanation(str):
    """Text that a prompt or a notebook shows as it is, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def explain(findings: Findings, a: object, b: object = None) -> Explanation:
    """Either name may be a context column, to ask whether the other's mechanism changes."""
    explainer, contexts = Explainer(findings), findings.context.columns if findings.context else []
    asked = [str(name) for name in (a, b) if name is not None]
    if unlisted := [name for name in asked if name in target.unlisted(findings)]:
        return _as_text(_unlisted(findings, unlisted[0], asked))
    names = [variable_named(findings, name) for name in asked if name not in contexts]
    if not names:
        raise SpecError(f"{asked[0]!r} is the context. Name a variable too, to see whether its mechanism changes.")
    if len(names) < len(asked):
        sections = [explainer.change(names[0])]
    else:
        sections = explainer.pair(*names) if len(names) == 2 else explainer.variable(*names)
    return _as_text(sections)


def _unlisted(findings: Findings, name: str, asked: list[str]) -> list[Section]:
    """Of a column that has no edge with the target, nothing else is known."""
    assert findings.target
    centre = findings.target.variable
    if not {name, centre}.issuperset(asked):
        return [Section(*target.not_examined(centre, joined(asked)))]
    if name in findings.target.left_out:
        return [Section(f"No edge between {name} and {centre}", target.left_out_sentences(findings.target, name))]
    return Explainer(findings.widened()).pair(name, centre)


def _as_text(sections: list[Section]) -> Explanation:
    blocks = [[section.heading, *(f"  {sentence}" for sentence in section.sentences)] for section in sections]
    return Explanation("\n\n".join("\n".join(map(harmless, block)) for block in blocks))


class Explainer:
    """Indexes the findings once, since a page explains every edge and variable."""

    def __init__(self, findings: Findings, signs: Signs = ASCII) -> None:
        self.findings, self.alpha, self.signs = findings, findings.search.alpha if findings.search else 0.0, signs
        self.number = {variable.name: index for index, variable in enumerate(findings.variables)}
        self.edges_at: dict[str, list[Edge]] = defaultdict(list)
        self.rows: dict[int, dict[str, Any]] = {}
        for edge, row in zip(findings.edges, edge_rows(findings), strict=True):
            self.rows[id(edge)] = row
            for end in {edge.source, edge.target}:
                self.edges_at[end].append(edge)
        self.separations: dict[frozenset[str], list[Separation]] = defaultdict(list)
        for separation in findings.separating_sets:
            columns = (column_and_lag(node, self.number)[0] for node in separation.nodes)
            self.separations[frozenset(columns)].append(separation)
        self.changes: dict[str, list[Change]] = defaultdict(list)
        for change in shifts.strongest_changes(findings):
            self.changes[change.variable].append(change)
        self.knowledge = NamedKnowledge(findings)

    def pair(self, a: str, b: str) -> list[Section]:
        """Each edge between the two, and why there is none where there is none."""
        if (focus := self.findings.target) and focus.variable not in (a, b):
            return [Section(*target.not_examined(focus.variable, f"{a} and {b}"))]
        edges = [edge for edge in self.edges_at[a] if {edge.source, edge.target} == {a, b}]
        sections = [Section(edge_name(edge, self.signs), list(self._edge(edge))) for edge in edges]
        separations = self.separations[frozenset((a, b))]
        if a != b and all(edge.lag for edge in edges):
            when = " at the same time" if edges else ""
            recorded = next((item for item in separations if {*item.nodes} == {a, b}), None)
            sections.append(Section(f"No edge between {a} and {b}{when}", list(self._absence(a, b, recorded))))
        elif not edges:
            sections.append(Section(f"No edge from the past of {a} to itself", ["No such lag was found."]))
        if lagged := [item for item in separations if {*item.nodes} != {a, b}]:
            sentences = [f"{item.nodes[1]} and {item.nodes[0]}: {_test(item)}." for item in lagged]
            sections.append(Section("Lags that were tried and ruled out", sentences))
        if untested := untested_lags(self.findings, a, b):
            sections.append(Section("Lags that were never tested", untested))
        if asked := [effect for effect in self.findings.total_effects if {effect.cause, effect.outcome} == {a, b}]:
            sections.append(Section("Total effect", list(map(effects.total_effect_sentence, asked))))
        return sections

    def variable(self, name: str) -> list[Section]:
        findings, edges = self.findings, self.edges_at[name]
        variable = findings.variables[self.number[name]]
        about = [
            f"A {variable.kind} variable"
            + (f", with {counted(variable.missing, 'missing cell')}." if variable.missing else ".")
        ]
        if findings.target and name != findings.target.variable:
            about += [*neighbourhood(name, edges, self.signs), target.only_the_target(findings.target.variable)]
        else:
            about += list(neighbourhood(name, edges, self.signs)) or ["It has no edge."]
        if periods := findings.seasons.get(name):
            about.append(f"It repeats {shifts.seasons_text(findings, periods)}.")
        for index, factor in enumerate(findings.hidden_factors):
            if name in factor.loadings:
                about.append(
                    f"Its correlation with the {shifts.factor_name(findings, index)} is {fixed(factor.loadings[name])}."
                )
        sections = [Section(name, about), *([self.change(name)] if findings.context else [])]
        sections += [Section(*section) for section in incidents.root_cause_section(findings, name)]
        if name in findings.estimates:
            sections.append(Section(*describe_estimate(name, findings.estimates[name])))
        return sections

    def change(self, name: str) -> Section:
        findings, own = self.findings, self.changes[name]
        test, changes = findings.change_tests.get(name), name in findings.changing
        if findings.target and name != findings.target.variable:
            return Section(*target.not_examined(findings.target.variable, f"the mechanism of {name}"))
        if not (changes or findings.changes_examined):
            return Section(f"Whether the mechanism of {name} changes is not known", [not_examined(findings)])
        sentences = [shifts.change_sentence(findings, change, in_full=True) for change in own[:MOST_CHANGES]]
        if more := len(own[MOST_CHANGES:]) + findings.changes_left_out.get(name, 0):
            sentences.append(f"There are {more:,} more, all weaker.")
        if test and test.p_value is not None and changes:
            sentences.append(f"It depends on the context, even in the closest test on record: {_test(test)}.")
        elif test and test.p_value is not None:
            sentences.append(f"The test against the context, {_test(test)}, shows no change.")
        elif findings.search:
            sentences.append("No test against the context is on record.")
        if jumps := shifts.jumps_text(findings, name, 20):
            sentences.append(f"It {jumps}.")
        if stability := findings.stability:
            share = percent(stability.changing.get(name, 0))
            sentences.append(f"It was found to change in {share} of {counted(stability.resamples, 'subsample')}.")
        how = shifts.ways_of_changing(findings, name) or f"with {context_name(findings)}"
        return Section(
            f"The mechanism of {name} {'changes' if changes else 'was not found to change'} {how}", sentences
        )

    def _edge(self, edge: Edge) -> Iterator[str]:
        findings = self.findings
        yield from how_sure(edge, self.knowledge.requires(edge.source, edge.target, edge.lag))
        if effect := effects.effect_sentence(edge):
            yield effect
        known = self.knowledge.orders(edge)
        yield from why_marked(findings, self.edges_at, edge, known)
        yield from advice.edge_advice(findings, edge, known or edge.lag > 0)
        if findings.search:
            yield self._dependence(edge)
            yield from self._fewer_rows(edge, [source_name(edge), edge.target])
        if findings.stability:
            row, source = self.rows[id(edge)], source_name(edge)
            forward, backward = percent(row["recurs_forward"]), percent(row["recurs_backward"])
            to = self.signs["-->"]
            arrows = f": as {source} {to} {edge.target} in {forward}, and as {edge.target} {to} {source} in {backward}"
            resamples = counted(findings.stability.resamples, "subsample")
            yield f"The edge recurred in {percent(row['recurs'])} of {resamples}{'' if edge.lag else arrows}."

    def _dependence(self, test: Edge) -> str:
        if test.p_value is None:
            return "No test could be run on the two, so this stands without evidence."
        if test.p_value > self.alpha:
            why = "the knowledge requires it" if test.supplied else "the search's other evidence speaks for it"
            return f"The closest test, {_test(test)}, is above alpha = {self.alpha:.3g}, but {why}."
        return f"The two are dependent at alpha = {self.alpha:.3g}, even in the closest test on record: {_test(test)}."

    def _fewer_rows(self, test: Evidence | Separation, ends: list[str]) -> Iterator[str]:
        findings = self.findings
        if not test.rows or (short := findings.rows - test.rows) <= 0:
            return
        used = [column_and_lag(node, self.number) for node in (*ends, *test.given)]
        variables = [findings.variables[self.number[name]] for name, _ in used if name in self.number]
        gaps = list(dict.fromkeys(variable.name for variable in variables if variable.missing))
        reasons = [f"rows with a missing cell in {joined(gaps, 4)} are left out"] if gaps else []
        short -= sum(variable.missing for variable in variables)
        if short > 0 and findings.context and findings.context.kind != "domain" and findings.spec.get("lags") != 0:
            reasons.append("the first steps of a series, and those after a gap, have no past for the lags")
            short -= 1 + max(lag for _, lag in used)  # a series of differences loses one more
        if short > 0:
            reasons.append("a test may stop at a sample of the rows, once that settles it")
        yield f"That is fewer than the table's {counted(findings.rows, 'row')}: {'; and '.join(reasons)}."

    def _absence(self, a: str, b: str, recorded: Evidence | Separation | None) -> Iterator[str]:
        if not (self.knowledge.allows(a, b) or self.knowledge.allows(b, a)):
            yield "The spec's knowledge rules out both directions."
        elif self.findings.search is None:
            yield f"The algorithm {plugin_name(self.findings, 'algorithm')} chose a graph without one."
        elif (test := recorded or first_test(self.findings, self.number[a], self.number[b])).p_value is None:
            yield "No test that separates them is on record."
        elif not recorded and (screen := self.findings.lag_screen) and {a, b} & screen.nominated.keys():
            yield f"What is new in each at a step shows no link (p = {test.p_value:.2g}), so the test was not asked."
        elif test.p_value < self.alpha - 1e-6:
            yield f"The test {_test(test)} was not enough for an edge."
        else:
            yield f"They are independent {_test(test)}, above alpha = {self.alpha:.3g}."
            yield from self._fewer_rows(test, [a, b])
            yield "A dependence too weak for these rows to show would look the same."
        if sorted((a, b)) in map(sorted, self.findings.markov_check.get("apparently_nonadjacent", ())):
            yield "They are only apparently non-adjacent: the Markov check did not confirm the graph."
        for item in self.findings.stability.edges if self.findings.stability else ():
            if not item.lag and {item.source, item.target} == {a, b}:
                yield f"An edge between them appeared in {percent(item.adjacent)} of the subsamples."


def _test(test: Evidence | Separation) -> str:
    p_value = p_text(test.p_value)
    numbers = [
        f"p {p_value.replace('<', '< ')}" if p_value.startswith("<") else f"p = {p_value}",
        *([f"strength {fixed(test.strength)}"] if test.strength is not None else []),
        *([counted(test.rows, "row")] if test.rows else []),
    ]
    return f"given {joined(test.given, 30) or 'nothing'} ({', '.join(numbers)})"
