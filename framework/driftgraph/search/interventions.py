"""The interventions that the user knows of, by domain and node."""

from __future__ import annotations

from driftgraph.data import Table
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.plugin import Settings


def acted_on(table: Table, settings: Settings) -> dict[int, frozenset[int]]:
    """For each domain that the spec lists, by its index in `table.context.domains`, the variables that it acted on."""
    if not settings.interventions:
        return {}
    if table.context is None or not table.context.has_domains:
        raise SpecError(
            "interventions: these need a context with several domains, such as a column that names each row's "
            'experiment. If its labels are numbers, declare it with types = {column = "domain"}.'
        )
    domains, names = table.context.domains, table.names(table.variables)
    places = {spelling: place for place, label in enumerate(domains) for spelling in _spellings(label)}
    places |= {str(label): place for place, label in enumerate(domains)}
    found: dict[int, frozenset[int]] = {}
    for label, targets in settings.interventions.items():
        if label not in places:
            hint = suggestion(label, [str(domain) for domain in domains])
            raise SpecError(f"interventions: {listing(table.context.columns)} has no domain {label!r}. {hint}")
        for name in (name for name in targets if name not in names):
            hints = [warning for warning in table.warnings if repr(name) in warning] or [suggestion(name, names)]
            raise SpecError(f"interventions.{label}: there is no variable {name!r} in the search. {hints[0]}")
        found[places[label]] = found.get(places[label], frozenset()).union(map(names.index, targets))
    return {place: targets for place, targets in found.items() if targets}


def _spellings(label: object) -> list[str]:
    """A spec's keys are text, where a table has 2.0 or True."""
    if isinstance(label, bool):
        return [str(label).lower()]
    return [str(int(label))] if isinstance(label, float) and label.is_integer() else []
