"""The command that asks the user what the rows do not show."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from driftgraph.cli.options import KnowledgeFile, Overwrite, pair_of
from driftgraph.errors import DriftgraphError, SpecError, suggestion

if TYPE_CHECKING:
    from driftgraph.api.result import Result

commands = typer.Typer()

UNKNOWN = ("", "?", "don't know", "don\N{RIGHT SINGLE QUOTATION MARK}t know", "dont know", "skip")
HOW = 'Answer with numbers or names, `all` or `none`. Enter or ? means "don\'t know", and q saves and stops.'


@commands.command()
def ask(
    folder: Annotated[Path, typer.Argument(help="A run's folder, or its result.json.")],
    knowledge: KnowledgeFile = None,
    effect: Annotated[
        str | None, typer.Option(metavar="CAUSE,OUTCOME", help="Ask only what this effect needs.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="The run's table, if it is not where the spec says.")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder to write. Default: the run's own.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Answer the questions that settle most open edges, or apply a file of --knowledge. No search is repeated."""
    from driftgraph.api.result import RESULT_FILES, load
    from driftgraph.engine.store.files import check_writable, refuse_to_overwrite

    first, home = load(folder, data), folder if folder.is_dir() else folder.parent
    check_writable(out or home)
    if out and not overwrite:
        refuse_to_overwrite(out, RESULT_FILES)
    pair = pair_of(effect) if effect else None
    result = _applied(first, knowledge) if knowledge else _interview(first, pair)
    if pair:
        _say_effect(result, pair)
    if result is first:
        typer.echo("Nothing was added, so nothing is saved.")
        return
    if not out and _loses_findings(first, result):
        copy = next(place for number in count(1) if not (place := home / f"earlier-{number}").exists())
        first.save(copy)
        typer.echo(f"The earlier result, with what was dropped, is kept in {copy}.")
    result.save(out or home, overwrite=overwrite or not out)
    typer.echo(f"Saved in {out or home}, with the knowledge in spec.toml.")


def _interview(result: Result, effect: list[str] | None) -> Result:
    asked: set[frozenset[str]] = set()
    for number in count(1):
        if not (left := _unasked(result, effect, asked)):
            _say(f"\nNo {'further ' * (number > 1)}question would settle {'that effect' if effect else 'an edge'}.")
            break
        variable, neighbours = left[0]
        if number == 1:
            _say(HOW)
        _say(f"\n{number}. Which of these come before {variable}, so that it cannot be their cause?")
        _say(*(f"   {place}  {name}" for place, name in enumerate(neighbours, 1)))
        asked |= {frozenset((variable, name)) for name in neighbours}
        arrows: list[tuple[str, str]] = []
        stopped = False
        try:
            arrows += _answers(variable, neighbours)  # what comes before an interruption stays in the list
        except typer.Abort:
            stopped = True
        try:
            result = _answered(result, arrows) if arrows else result
        except KeyboardInterrupt:  # the earlier answers are still saved
            stopped = True
        if stopped:
            break
    return result


def _unasked(result: Result, effect: list[str] | None, asked: set[frozenset[str]]) -> list[tuple[str, list[str]]]:
    from driftgraph.report.text.questions import questions

    if not effect:
        return list(questions(result.findings, asked))
    rows = result.questions((effect[0], effect[1])).itertuples(index=False)
    fresh = [(cause, [name for name in names if frozenset((cause, name)) not in asked]) for cause, names in rows]
    return [(cause, names) for cause, names in fresh if names]


def _answers(variable: str, neighbours: list[str]) -> Iterator[tuple[str, str]]:
    """(earlier, later). A neighbour that is not named as earlier may be unknown, so it is not taken as later."""
    from driftgraph.report.text.wording import joined

    before = _chosen(f"Before {variable}", neighbours, neighbours)
    yield from ((name, variable) for name in before or ())
    if before is not None and (rest := [name for name in neighbours if name not in before]):
        after = _chosen(f"Of the rest ({joined(rest, 5)}), after {variable}", neighbours, rest)
        yield from ((variable, name) for name in after or ())


def _chosen(prompt: str, numbered: list[str], allowed: list[str]) -> list[str] | None:
    """None for "don't know". It asks again until it understands."""
    from driftgraph.report.text.wording import harmless

    while True:
        typed = typer.prompt(f"   {harmless(prompt)}", default="", show_default=False).strip()
        word = "" if typed in numbered else typed.lower()
        if typed in allowed and not typed.isdigit():
            return [typed]
        if word in ("q", "quit"):
            raise typer.Abort
        if word in ("all", "none") or (word in ("y", "yes", "n", "no") and len(allowed) == 1):
            return allowed if word[0] in "ay" else []
        if typed.lower() in UNKNOWN:
            return None
        try:
            return _named(typed, numbered, allowed)
        except SpecError as error:
            _say(f"   {error}")


def _named(typed: str, numbered: list[str], allowed: list[str]) -> list[str]:
    spellings = {name: name for name in allowed}
    spellings |= {str(place): name for place, name in enumerate(numbered, 1) if name in allowed}
    parts = [part.strip() for part in next(csv.reader([typed], skipinitialspace=True))]
    words = [word for part in parts for word in ([part] if part in spellings else part.split())]
    if unknown := [word for word in words if word not in spellings]:
        raise SpecError(f"{unknown[0]!r} is not one of them. {suggestion(unknown[0], spellings)}")
    return list(dict.fromkeys(spellings[word] for word in words))


def _answered(result: Result, arrows: list[tuple[str, str]]) -> Result:
    """An answer is about one time step: the past of the later variable may still act on the earlier."""
    from driftgraph.report.text.questions import within_a_step

    try:
        return _applied(result, {"forbidden": [[within_a_step(result.findings, b), a] for a, b in arrows]})
    except DriftgraphError as error:
        _say(f"   That answer is left out. {error}")
        return result


def _applied(result: Result, knowledge: Any) -> Result:
    from driftgraph.report.text.advice import what_it_settled

    revised = result.with_knowledge(knowledge)
    _say(*(f"   {line}" for line in what_it_settled(result.findings, revised.findings)))
    return revised


def _say_effect(result: Result, pair: list[str]) -> None:
    with suppress(SpecError):  # there are no rows
        _say(*str(result.effect(pair[0], pair[1])).splitlines())


def _loses_findings(before: Result, after: Result) -> bool:
    from driftgraph.engine.revising import DROPPED

    return any(warning.startswith(DROPPED) for warning in set(after.warnings) - set(before.warnings))


def _say(*lines: str) -> None:
    from driftgraph.report.text.wording import harmless

    for line in lines:
        typer.echo("\n" * line.startswith("\n") + harmless(line.removeprefix("\n")))
