"""A target's drivers in words, and what the search around it does not vouch for."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.findings import Findings
from driftgraph.findings.target import Driver, Errors, HeldOut, TargetSummary
from driftgraph.report.text.blocks import MOST_LINES, table
from driftgraph.report.text.shifts import time_text
from driftgraph.report.text.wording import (
    amount,
    chance,
    context_name,
    counted,
    edge_name,
    fixed,
    interval,
    joined,
    p_text,
    percent,
)

STABLE = {True: "yes", False: "no", None: ""}


def target_sentences(findings: Findings) -> Iterator[str]:
    if (target := findings.target) is None:
        return
    name, drivers = target.variable, findings.drivers
    others = counted(_searched(findings) + len(target.left_out) - 1, "other column")
    if drivers:
        yield f"{name} has {counted(len({driver.variable for driver in drivers}), 'neighbour')} among {others}."
    else:
        yield f"No driver of {name} was found among {others}."
    for role, title in {
        "cause": "Its causes",
        "open": "Linked, with no sure direction",
        "effect": "Its effects",
    }.items():
        if names := [driver_name(driver) for driver in drivers if driver.role == role]:
            yield f"{title}: {joined(names)}."
    if lags := [edge.lag for edge in findings.edges if edge.source == edge.target]:
        yield f"It follows its own past, at lag{'s' * (len(lags) > 1)} {joined(sorted(lags))}."
    if predictors := [driver for driver in drivers if driver.target == name or not driver.lag]:
        yield _stability(findings, target, predictors)
        yield from _errors(findings, target)


def scope_sentences(findings: Findings) -> Iterator[str]:
    """What was searched."""
    if (target := findings.target) is None:
        return
    if target.left_out:
        lags = f", at lags of up to {target.longest_lag}," if target.longest_lag else ""
        columns = _searched(findings) + len(target.left_out)
        yield f"All {columns:,} columns were screened{lags} and {_searched(findings):,} were kept for the search."
    yield only_the_target(target.variable)
    if target.left_out and findings.root_causes:
        yield "Root causes were sought among the kept columns. Any but the target may only pass on a change."


def only_the_target(name: str) -> str:
    return f"The result speaks only of the edges and the mechanism of the target, {name}."


def not_examined(target: str, what: str) -> tuple[str, list[str]]:
    return f"Not examined: {what}", [only_the_target(target)]


def unlisted(findings: Findings) -> set[str]:
    """The columns that were screened, kept or not, and are no variables of the result."""
    if findings.target is None:
        return set()
    screened = {*findings.target.left_out, *(variable.name for variable in findings.widened().variables)}
    return screened - {variable.name for variable in findings.variables}


def change_sentence(findings: Findings) -> str:
    assert findings.target
    verb = "changes" if findings.changing else "was not found to change"
    return f"The mechanism of {findings.target.variable} {verb} with {context_name(findings)}."


def left_out_sentences(target: TargetSummary, name: str) -> list[str]:
    lags = f", at any lag up to {target.longest_lag}" if target.longest_lag else ""
    cut_short = "" if target.is_complete else ", or less than the columns that were kept"
    return [
        f"The screen left {name} out: it says nothing of {target.variable} beyond the other columns{lags}{cut_short}.",
        "A dependence too weak for these rows to show would look the same.",
    ]


def driver_name(driver: Driver) -> str:
    if not driver.lag:
        return driver.variable
    return f"{driver.variable}[t{'-' if driver.variable == driver.source else '+'}{driver.lag}]"


def driver_table(findings: Findings) -> list[str]:
    edges = {(edge.source, edge.target, edge.lag): edge for edge in findings.edges}
    rows = []
    for driver in findings.drivers[:MOST_LINES]:
        edge = edges[driver.source, driver.target, driver.lag]
        verdicts = [driver_name(driver), driver.role, STABLE[driver.stable], fixed(driver.strength), edge_name(edge)]
        turns = ", rises and falls" if driver.sign == 0 else ""
        slope = [amount(driver.effect, signed=True) + turns, interval(driver.effect_low, driver.effect_high)]
        rows.append(
            [*verdicts, "supplied" if edge.supplied else chance(driver.confidence), *slope, p_text(edge.p_value)]
        )
    titles = ["Drivers", "role", "stable", "strength", "edge", "confidence", "slope", "95% interval", "p"]
    return table(titles, rows, len(findings.drivers))


def held_out_table(findings: Findings) -> list[str]:
    parts = findings.target.held_out if findings.target and findings.drivers else []
    rows = [[part_name(part), f"{part.rows:,}", *error_texts(findings, part)] for part in parts]
    return table(["Error when held out", "rows", "stable set", "all neighbours", "no predictor"], rows, len(rows))


def part_name(part: HeldOut) -> str:
    if part.start is not None and part.end is not None:
        return f"{time_text(part.start)} to {time_text(part.end)}"
    return joined(part.domains, 2)


def error_texts(findings: Findings, errors: Errors) -> list[str]:
    """From the stable set, from all the neighbours, and from none."""
    text = percent if has_labels(findings) else amount
    return [text(error) for error in (errors.stable, errors.all, errors.none)]


def has_labels(findings: Findings) -> bool:
    name = findings.target and findings.target.variable
    return any(variable.name == name and variable.kind == "categorical" for variable in findings.variables)


def every_part(findings: Findings) -> str:
    assert findings.context
    return {"time": "period", "domain": "domain", "panel": "domain and period"}[findings.context.kind]


def _searched(findings: Findings) -> int:
    return len(findings.widened().variables)


def _stability(findings: Findings, target: TargetSummary, predictors: list[Driver]) -> str:
    if findings.context is None:
        return "Without a context, nothing shows which of them would still predict it elsewhere."
    alike = f"{target.variable} in the same way in every {every_part(findings)}"
    if not target.is_tested:
        return f"The rows cannot tell which of them predict {alike}."
    stable, rest = ([driver_name(each) for each in predictors if each.stable is wanted] for wanted in (True, False))
    if not stable:
        return f"No set of its neighbours was found that predicts {alike}."
    subject = f"Together, {joined(stable)} predict" if len(stable) > 1 else f"{stable[0]} predicts"
    return f"{subject} {alike}." + (f" With {joined(rest)} as well, that fails." if rest else "")


def _errors(findings: Findings, target: TargetSummary) -> Iterator[str]:
    if target.error is None:
        return
    stable, everyone, none = error_texts(findings, target.error)
    parts = "domains" if target.held_out[0].domains else "periods"
    what = "the share of wrong labels" if has_labels(findings) else "the root mean square error"
    first = f"{stable} from the stable set, " if target.stable and target.error.stable != target.error.all else ""
    yield f"In held-out {parts}, {what} is {first}{everyone} from all the neighbours and {none} from no predictor."
    if first:
        text = percent if has_labels(findings) else amount
        worst = max(part.stable or 0 for part in target.held_out), max(part.all for part in target.held_out)
        yield f"At worst it is {text(worst[0])} from the stable set, and {text(worst[1])} from all."
