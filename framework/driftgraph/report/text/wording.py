"""The phrases that the summary, the explanations and the page share."""

from __future__ import annotations

import re
from collections.abc import Iterable

from driftgraph.errors import SpecError, suggestion
from driftgraph.findings import Edge, Findings

Signs = tuple[str, str]  # for a line, and for an arrow
ASCII, TYPESET = ("--", "->"), ("—", "→")

# What moves a terminal's cursor, reverses the text around it, or may not stand in XML.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def harmless(text: object) -> str:
    r"""The text with each control character spelled out, as \n or \x1b."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def shortened(text: object, most: int) -> str:
    """A label that keeps both its ends, since long names tend to differ in the last few characters."""
    whole, tail = harmless(text), most // 3
    return whole if len(whole) <= most else f"{whole[: most - tail - 1]}…{whole[-tail:]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(items: Iterable[object], most: int = 8) -> str:
    """As in: a, b and c. It is cut short where there are many."""
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def fixed(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def p_text(p_value: float | None) -> str:
    return "" if p_value is None else "<1e-16" if p_value < 1e-16 else f"{p_value:.{2 if p_value < 1e-3 else 3}g}"


def source_name(edge: Edge) -> str:
    return f"{edge.source}[t-{edge.lag}]" if edge.lag else edge.source


def edge_name(edge: Edge, signs: Signs = ASCII) -> str:
    return f"{source_name(edge)} {signs[edge.directed]} {edge.target}"


def context_name(findings: Findings) -> str:
    return joined(findings.context.columns) if findings.context else ""


def plugin_name(findings: Findings, field: str) -> str:
    choice = findings.spec.get(field)
    return str(choice.get("name") if isinstance(choice, dict) else choice)


def strongest_first(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(edges, key=lambda edge: -(edge.strength or 0))


def most_changing_first(findings: Findings, names: Iterable[str]) -> list[str]:
    tests = findings.change_tests
    return sorted(names, key=lambda name: -(tests[name].strength or 0) if name in tests else 0)


def variable_named(findings: Findings, name: object) -> str:
    names = [variable.name for variable in findings.variables]
    if str(name) not in names:
        raise SpecError(f"The result has no variable {str(name)!r}. {suggestion(str(name), names)}")
    return str(name)
