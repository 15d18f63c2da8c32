"""The evidence on a variable or a pair, in words."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from driftgraph.errors import SpecError
from driftgraph.findings import Edge, Evidence, Findings, Separation
from driftgraph.report.charts.estimates import describe_estimate
from driftgraph.report.exports.tables import edge_rows, pair_place
from driftgraph.report.text.directions import why_directed, why_undirected
from driftgraph.report.text.summary import cycles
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
    source_name,
    variable_named,
)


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
    names = [variable_named(findings, name) for name in asked if name not in contexts]
    if not names:
        raise SpecError(f"{asked[0]!r} is the context. Name a variable too, to see whether its mechanism changes.")
    if len(names) < len(asked):
        sections = [explainer.change(names[0])]
    else:
        sections = explainer.pair(*names) if len(names) == 2 else explainer.variable(*names)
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
            columns = (node if node in self.number else re.sub(r"\[t-\d+\]$", "", node) for node in separation.nodes)
            self.separations[frozenset(columns)].append(separation)

    def pair(self, a: str, b: str) -> list[Section]:
        """Each edge between the two, and why there is none where there is none."""
        edges = [edge for edge in self.edges_at[a] if {edge.source, edge.target} == {a, b}]
        sections = [Section(edge_name(edge, self.signs), list(self._edge(edge))) for edge in edges]
        separations = self.separations[frozenset((a, b))]
        if a != b and all(edge.lag for edge in edges):
            when = " at the same time" if edges else ""
            recorded = next((item for item in separations if {*item.nodes} == {a, b}), None)
            sections.append(Section(f"No edge between {a} and {b}{when}", list(self._absence(a, b, recorded))))
        if lagged := [item for item in separations if {*item.nodes} != {a, b}]:
            sentences = [f"{item.nodes[1]} and {item.nodes[0]}: {_test(item)}." for item in lagged]
            sections.append(Section("Lags that were tried and ruled out", sentences))
        return sections or [Section(f"No edge from the past of {a} to itself", ["No such lag was found."])]

    def variable(self, name: str) -> list[Section]:
        findings, edges = self.findings, self.edges_at[name]
        variable = findings.variables[self.number[name]]
        groups = {
            "Causes": [source_name(edge) for edge in edges if edge.directed and edge.target == name],
            "Effects": [
                edge.target + (f"[t+{edge.lag}]" if edge.lag else "")
                for edge in edges
                if edge.directed and edge.source == name
            ],
            "Joined without a direction to": [
                edge.source if edge.target == name else edge.target for edge in edges if not edge.directed
            ],
        }
        about = [
            f"A {variable.kind} variable"
            + (f", with {counted(variable.missing, 'missing cell')}." if variable.missing else ".")
        ]
        about += [f"{title}: {joined(group, 20)}." for title, group in groups.items() if group] or ["It has no edge."]
        if name in findings.seasons:
            about.append(f"It {cycles(findings.seasons[name])}.")
        sections = [Section(name, about), *([self.change(name)] if findings.context else [])]
        if name in findings.estimates:
            sections.append(Section(*describe_estimate(name, findings.estimates[name])))
        return sections

    def change(self, name: str) -> Section:
        findings, sentences = self.findings, []
        test, force = findings.change_tests.get(name), findings.driving_forces.get(name)
        changes = name in findings.changing
        if test is None or test.p_value is None:
            sentences.append("No test against the context is on record.")
        elif not changes:
            sentences.append(f"It is independent of the context {_test(test)}, above alpha = {self.alpha:.3g}.")
        else:
            sentences.append(self._dependence(test, "It and the context"))
        if force:
            shares = (
                f"Its driving force's leading component holds {percent(sum(force.explained[:1]))} of the variation."
            )
            sentences.append(shares)
            if findings.context and findings.context.kind != "domain":
                jumps = joined(force.change_points, 20)
                sentences.append(f"It jumps at {jumps}." if jumps else "No jump was found.")
        if stability := findings.stability:
            share = percent(stability.changing.get(name, 0))
            sentences.append(f"It was found to change in {share} of {counted(stability.resamples, 'subsample')}.")
        verb = "changes" if changes else "was not found to change"
        return Section(f"The mechanism of {name} {verb} with {context_name(findings)}", sentences)

    def _edge(self, edge: Edge) -> Iterator[str]:
        yield self._dependence(edge, "The two")
        findings = self.findings
        yield from why_directed(findings, self.edges_at, edge) if edge.directed else why_undirected(findings, edge)
        if findings.stability:
            row, source = self.rows[id(edge)], source_name(edge)
            forward, backward = percent(row["recurs_forward"]), percent(row["recurs_backward"])
            to = self.signs[True]
            arrows = f": as {source} {to} {edge.target} in {forward}, and as {edge.target} {to} {source} in {backward}"
            resamples = counted(findings.stability.resamples, "subsample")
            yield f"The edge recurred in {percent(row['recurs'])} of {resamples}{'' if edge.lag else arrows}."

    def _dependence(self, test: Evidence, ends: str) -> str:
        if test.p_value is None:
            return f"No test could be run on {ends.lower()}, so this stands without evidence."
        if test.p_value > self.alpha:
            return f"{ends} test as independent {_test(test)}. It was kept all the same, as knowledge can require."
        return f"{ends} are dependent at alpha = {self.alpha:.3g}, even in the closest test on record: {_test(test)}."

    def _absence(self, a: str, b: str, recorded: Evidence | Separation | None) -> Iterator[str]:
        if self._forbidden(a, b) and self._forbidden(b, a):
            yield "The spec's knowledge rules out both directions."
        elif (test := recorded or self._first_test(a, b)).p_value is None or test.p_value < self.alpha - 1e-6:
            yield "No test that separates them is on record."
        else:
            yield f"They are independent {_test(test)}, above alpha = {self.alpha:.3g}."
            yield "A dependence too weak for these rows to show would look the same."
        if sorted((a, b)) in map(sorted, self.findings.markov_check.get("apparently_nonadjacent", ())):
            yield "They are only apparently non-adjacent: the Markov check did not confirm the graph."
        for item in self.findings.stability.edges if self.findings.stability else ():
            if not item.lag and {item.source, item.target} == {a, b}:
                yield f"An edge between them appeared in {percent(item.adjacent)} of the subsamples."

    def _first_test(self, a: str, b: str) -> Evidence:
        first, place = self.findings.first_tests, pair_place(self.number[a], self.number[b], len(self.number))
        return Evidence(p_value=first.p_values[place] if first.p_values else None, given=first.given)

    def _forbidden(self, cause: str, effect: str) -> bool:
        known = self.findings.spec.get("knowledge") or {}
        tier = {name: index for index, names in enumerate(known.get("tiers", ())) for name in names}
        return [cause, effect] in known.get("forbidden", ()) or (
            cause in tier and effect in tier and tier[cause] > tier[effect]
        )


def _test(test: Evidence | Separation) -> str:
    p_value = p_text(test.p_value)
    numbers = [
        f"p {p_value.replace('<', '< ')}" if p_value.startswith("<") else f"p = {p_value}",
        *([f"strength {fixed(test.strength)}"] if test.strength is not None else []),
        *([counted(test.rows, "row")] if test.rows else []),
    ]
    return f"given {joined(test.given, 30) or 'nothing'} ({', '.join(numbers)})"
