"""Charts of the driving forces."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from driftgraph.findings import Band, DrivingForce, Findings
from driftgraph.numerics.arrays import Floats
from driftgraph.report.charts.chart import Axis, Chart, Series
from driftgraph.report.exports.tables import context_values
from driftgraph.report.page.rendering import MUTED, PALETTE
from driftgraph.report.text.wording import context_name, percent, shortened

LEAST_SHARE = 0.2  # of the variation, for a component after the first to be drawn
MOST_NAMED_DOMAINS = 30
MOST_PANEL_LINES = 60
FAINT = ("#8a96a3", PALETTE[2], PALETTE[3])
DOMAIN_COLOURS = (PALETTE[0], *PALETTE[2:])  # the other marks the jumps
BAND = "90% of subsamples"


def force_charts(findings: Findings, name: str) -> list[Chart]:
    """The force against the context, and its eigenvalues."""
    force = findings.driving_forces[name]
    band = findings.stability.bands.get(name) if findings.stability else None
    title = module_name(name, force.parents)
    if findings.context and findings.context.kind == "domain":
        chart = _across_domains(title, force, band)
    else:
        axis, times, jumps = _time(findings, force)
        rules = list(zip(jumps, map(str, force.change_points), strict=True))
        series = _panel(force, times, band) if force.domains else _over_time(force, times, band)
        chart = Chart(title, axis, Axis("driving force"), list(series), rules, height=240 if force.domains else 210)
    bars = Series("bars", np.arange(len(force.eigenvalues)) + 1, force.eigenvalues, colour=FAINT[0])
    return [
        chart,
        Chart("Eigenvalues", Axis("component", "count"), Axis(from_zero=True), [bars], width=190, height=chart.height),
    ]


def jumps_chart(findings: Findings) -> Chart | None:
    """When mechanisms jump, where there are too many to see that from their forces."""
    forces = [force for force in findings.driving_forces.values() if force.change_points]
    if len(forces) < 6:
        return None
    axis, times, _ = _time(findings, forces[0])
    borders = np.linspace(times.min(), times.max(), 51)
    counts = sum(np.histogram(_time(findings, force)[2], borders)[0] > 0 for force in forces)
    bars = Series("bars", (borders[1:] + borders[:-1]) / 2, counts, colour=PALETTE[1])
    return Chart("When mechanisms jump", axis, Axis("variables", "count", from_zero=True), [bars], width=810)


def module_name(name: str, parents: Sequence[str]) -> str:
    given = f" | {shortened(', '.join(parents), 36)}" if parents else ""
    return f"P({shortened(name, 28)}{given})"


def _time(findings: Findings, force: DrivingForce) -> tuple[Axis, Floats, Floats]:
    """The axis, and the places on it of the force's context and change points."""
    values = context_values(findings, [*force.context, *force.change_points])
    title = "time" if force.domains else shortened(context_name(findings), 40)
    if values.dtype.kind != "M":
        axis, places = Axis(title), values.to_numpy(float)
    elif (seconds := (values - values.min()).total_seconds().to_numpy()).max() < 1:
        axis, places = Axis(f"seconds after {values.min()}"), seconds
    else:
        axis, places = Axis(title, "date"), values.to_numpy("M8[us]").astype(np.int64) / 86_400e6
        if values.min().year < 1000 or values.max().year > 9000:  # the margins would leave the calendar
            axis, places = Axis("year"), 1970 + places / 365.2425
    return axis, places[: len(force.context)], places[len(force.context) :]


def _components(force: DrivingForce) -> Iterator[Series]:
    """The leading component, and those that matter beside it, with the context still to be filled in."""
    for index, (values, share) in enumerate(zip(force.components[:3], force.explained, strict=False)):
        if not index or share >= LEAST_SHARE:
            colour, label = FAINT[index - 1] if index else PALETTE[0], f"component {index + 1} ({percent(share)})"
            yield Series("line", (), values, colour=colour, label=label, faint=index > 0)


def _over_time(force: DrivingForce, times: Floats, band: Band | None) -> Iterator[Series]:
    yield from (replace(series, x=times) for series in _components(force))
    if band:
        yield Series("band", times, band.low, band.high, label=BAND)


def _panel(force: DrivingForce, times: Floats, band: Band | None) -> Iterator[Series]:
    domains = list(dict.fromkeys(force.domains))
    few, labels = len(domains) <= len(DOMAIN_COLOURS), np.array(force.domains, dtype=object)
    for index, domain in enumerate(domains[:MOST_PANEL_LINES]):
        rows = labels == domain
        colour, label = (DOMAIN_COLOURS[index], shortened(domain, 16)) if few else (MUTED, "")
        if not few and not index:
            label = f"a line for each of {min(len(domains), MOST_PANEL_LINES)} domains (of {len(domains):,})"
        values = np.array(force.components[0])[rows]
        yield Series("line" if len(values) > 1 else "dots", times[rows], values, (), colour, label, faint=not few)
        if band and few:
            yield Series("band", times[rows], np.array(band.low)[rows], np.array(band.high)[rows], colour)


def _across_domains(title: str, force: DrivingForce, band: Band | None) -> Chart:
    """Domains have no order, so each gets a dot. Too many for that are ranked by their force, and joined."""
    many = len(force.context) > MOST_NAMED_DOMAINS
    order = np.argsort(force.components[0])[::-1] if many else np.arange(len(force.context))
    rows = np.arange(len(order))
    series = [
        replace(each, kind="line" if many else "dots", x=np.array(each.y)[order], y=rows)
        for each in list(_components(force))[: 1 if many else None]
    ]
    if band:
        kept = rows[:: len(rows) // 100 + 1]
        series.append(
            Series("whiskers", np.array(band.low)[order[kept]], kept, np.array(band.high)[order[kept]], label=BAND)
        )
    names = [shortened(force.context[index], 24) for index in order]
    height = max(90 + 17 * min(len(names), MOST_NAMED_DOMAINS), 160)
    return Chart(
        title, Axis("driving force"), Axis("domains, ranked" if many else "", names=names), series, height=height
    )
