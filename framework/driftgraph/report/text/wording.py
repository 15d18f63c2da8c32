"""The phrases that the summary, the explanations and the page share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from os.path import commonprefix

from driftgraph.data.names import lagged_name
from driftgraph.errors import SpecError, suggestion
from driftgraph.findings import Edge, Findings
from driftgraph.findings.effects import EffectCurve

Signs = Mapping[str, str]  # how each edge's marks are written
ASCII = {"-->": "->", "o->": "o->", "<->": "<->", "o-o": "o-o", "---": "--"}
TYPESET = {"-->": "→", "o->": "○→", "<->": "↔", "o-o": "○–○", "---": "—"}  # noqa: RUF001
KINDS = {  # of edge, from the surest to the least sure
    "-->": "cause and effect",
    "o->": "a cause, or a hidden cause of both",
    "<->": "perhaps a hidden cause of both",
    "o-o": "either way, or a hidden cause",
    "---": "direction unknown",
}
LIKELY = 0.8  # below it, words hedge

# What moves a terminal's cursor, reverses the text around it, or may not stand in XML.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def harmless(text: object) -> str:
    r"""The text with each control character spelled out, as \n or \x1b."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def shortened(text: object, most: int) -> str:
    """A label that keeps both its ends, since long names tend to differ in the last few characters."""
    whole, tail = harmless(text), most // 3
    return whole if len(whole) <= most else f"{whole[: most - tail - 1]}…{whole[-tail:]}"


def labels(names: Iterable[object], most: int) -> list[str]:
    """Shortened, and still different: names that would look alike keep the part where they differ."""
    whole = [harmless(name) for name in names]
    alike: dict[str, set[str]] = {}
    for name in whole:
        alike.setdefault(shortened(name, most), set()).add(name)
    chosen: dict[str, str] = {}
    taken = {label for label, group in alike.items() if len(group) == 1}
    for label, group in alike.items():
        head = most // 4
        start = max(len(commonprefix(list(group))) - head, head)  # noqa: RUF071
        for number, name in enumerate(sorted(group), 1):
            middle = f"{name[:head]}…{shortened(name[start:], most - head - 1)}"
            chosen[name] = label if len(group) == 1 else f"{label} #{number}" if middle in taken else middle
            taken.add(chosen[name])
    return [chosen[name] for name in whole]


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


def amount(value: float | None, signed: bool = False, digits: int = 3) -> str:
    """In the data's units."""
    if value is None:
        return ""
    sign, rounded = "+" if signed and value else "", float(f"{value:.{digits}g}") + 0
    return format(rounded, f"{sign},.{max(digits, 9)}g" if 1e3 <= abs(rounded) < 1e9 else f"{sign}.{digits}g")


def interval(low: float | None, high: float | None) -> str:
    """With as many digits as it takes to tell the ends apart."""
    if low is None or high is None:
        return ""
    digits = next((count for count in range(3, 9) if amount(low, digits=count) != amount(high, digits=count)), 3)
    return f"{amount(low, digits=digits)} to {amount(high, digits=digits)}"


def chance(probability: float | None) -> str:
    if probability is None:
        return ""
    return ">0.99" if probability >= 0.995 else "<0.01" if probability < 0.01 else fixed(rounded_down(probability))


def likelihood(probability: float) -> str:
    """A word that claims no more than the odds, as in "it is likely that"."""
    words = {0.99: "almost certain", 0.9: "very likely", LIKELY: "likely", 0.55: "more likely than not"}
    return next((word for least, word in words.items() if probability >= least), "possible")


def rounded_down(probability: float) -> float:
    """So that it never looks certain, nor as if it reached a threshold that it missed."""
    return int(100 * probability + 1e-9) / 100


def calibrated(edge: Edge) -> float | None:
    """The edge's confidence, if it is a probability. Such a one comes with the chance of a hidden cause."""
    return None if edge.hidden is None else edge.confidence


def origin(edge: Edge) -> str:
    """What stands in place of the confidence of an edge that is no finding."""
    return "supplied, denied" if edge.denied else "supplied" if edge.supplied else ""


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def p_text(p_value: float | None) -> str:
    return "" if p_value is None else "<1e-16" if p_value < 1e-16 else f"{p_value:.{2 if p_value < 1e-3 else 3}g}"


def source_name(edge: Edge | EffectCurve) -> str:
    return lagged_name(edge.source, edge.lag)


def edge_name(edge: Edge, signs: Signs = ASCII) -> str:
    return f"{source_name(edge)} {signs[edge.marks]} {edge.target}"


def context_name(findings: Findings) -> str:
    return joined(findings.context.columns) if findings.context else ""


def plugin_name(findings: Findings, field: str) -> str:
    choice = findings.spec.get(field)
    return str(choice.get("name") if isinstance(choice, dict) else choice)


def strongest_first(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(edges, key=lambda edge: -(edge.strength or 0))


def most_changing_first(findings: Findings, names: Iterable[str]) -> list[str]:
    """By their strongest change, and else by their test against the context."""
    largest = {change.variable: change.strength for change in sorted(findings.changes, key=lambda each: each.strength)}
    tested = {name: test.strength or 0 for name, test in findings.change_tests.items()}
    return sorted(names, key=lambda name: (-largest.get(name, 0), -tested.get(name, 0)))


def variable_named(findings: Findings, name: object) -> str:
    names = [variable.name for variable in findings.variables]
    if str(name) not in names:
        raise SpecError(f"The result has no variable {str(name)!r}. {suggestion(str(name), names)}")
    return str(name)


def higher_or_lower(size: float) -> str:
    return f"{amount(abs(size))} {'higher' if size >= 0 else 'lower'}"


def in_brackets(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f" (95% interval {interval(low, high)})"
