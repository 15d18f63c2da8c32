"""The test on record for a pair that has no edge."""

from __future__ import annotations

from driftgraph.findings.edges import Evidence
from driftgraph.findings.result import Findings


def pair_place(a: int, b: int, variables: int) -> int:
    """Where `first_tests` has this pair of variables."""
    low, high = sorted((a, b))
    return low * (2 * variables - low - 1) // 2 + high - low - 1


def first_test(findings: Findings, a: int, b: int) -> Evidence:
    first = findings.first_tests
    p_value = first.p_values[pair_place(a, b, len(findings.variables))] if first.p_values else None
    return Evidence(p_value=p_value, given=first.given)


def separating_test(findings: Findings, cause: str, effect: str) -> Evidence:
    """The cause may be lagged, or the context. Without a p-value where the pair was never tested."""
    if findings.context and cause in findings.context.columns:
        return findings.change_tests.get(effect, Evidence())
    for test in findings.separating_sets:
        if {*test.nodes} == {cause, effect}:
            return Evidence(p_value=test.p_value, strength=test.strength, given=list(test.given), rows=test.rows)
    names = [variable.name for variable in findings.variables]
    if cause in names and effect in names:
        return first_test(findings, names.index(cause), names.index(effect))
    return Evidence()
