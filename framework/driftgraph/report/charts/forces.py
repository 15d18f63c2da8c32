"""Charts of one mechanism over the context: its driving force, and its level, spread and gains."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from driftgraph.data import Label
from driftgraph.findings import Band, DrivingForce, Findings
from driftgraph.findings.shifts import Change, Course
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.report.charts.chart import NARROW, Axis, Chart, Series, spaced, time_axis
from driftgraph.report.page.rendering import MUTED, PALETTE
from driftgraph.report.text.shifts import strongest_changes, time_text
from driftgraph.report.text.wording import labels, percent, shortened

LEAST_SHARE = 0.2  # of the variation, for a component after the first to be drawn
MOST_NAMED_DOMAINS = 20
MOST_GREY_UNITS = 30
MOST_BAND_POINTS = 200
FAINT = ("#8a96a3", PALETTE[2], PALETTE[3])
UNIT_COLOURS = (PALETTE[0], *PALETTE[2:5])  # the other marks the jumps
BAND = "90% of subsamples"


def force_chart(findings: Findings, name: str, width: float = NARROW) -> Chart:
    force = findings.driving_forces[name]
    band = findings.stability.bands.get(name) if findings.stability else None
    title, scale = module_name(name, force.parents), Axis("driving force")
    if findings.context and findings.context.kind == "domain":
        kept, domains = named_domains(force.context, force.components[0])
        rows = np.arange(len(kept))
        series = [replace(each, kind="dots", x=np.array(each.y)[kept], y=rows) for each in _components(force)]
        if band:
            series.append(Series("whiskers", np.array(band.low)[kept], rows, np.array(band.high)[kept], label=BAND))
        return Chart(title, scale, domains, series, width=width, height=rows_height(len(kept)))
    axis, times, jumps = time_axis(findings, force.context, force.change_points)
    rules = list(zip(jumps, map(time_text, force.change_points), strict=True))
    if force.domains:
        named = [change.domain for change in strongest_changes(findings, name)]
        return Chart(title, axis, scale, list(_panel(force, times, band, named)), rules, width)
    series = [replace(each, x=times) for each in _components(force)]
    return Chart(title, axis, scale, series + ([_band(times, band.low, band.high, BAND)] if band else []), rules, width)


def eigenvalue_chart(force: DrivingForce) -> Chart:
    bars = Series("bars", np.arange(len(force.eigenvalues)) + 1, force.eigenvalues, colour=FAINT[0])
    return Chart("Eigenvalues", Axis("component", "count"), Axis(from_zero=True), [bars], width=190)


def ranked_courses(findings: Findings, name: str) -> list[Course]:
    """Those in which a change was found come first, the strongest before the others."""
    changed = [_subject(each) for each in strongest_changes(findings, name)]
    rank = {key: place for place, key in enumerate(dict.fromkeys(changed))}
    courses = (course for course in findings.courses.get(name, ()) if course.context)
    return sorted(courses, key=lambda course: rank.get(_subject(course), len(rank)))


def changes_in(findings: Findings, name: str, course: Course) -> list[Change]:
    return [change for change in strongest_changes(findings, name) if _subject(change) == _subject(course)]


def course_name(name: str, course: Course) -> str:
    name = shortened(name, 16 if course.parent or course.category is not None else 30)
    of = name if course.category is None else f"{shortened(course.category, 12)} in {name}"
    if course.aspect == "gain":
        return f"Slope of {of} on {shortened(course.parent, 16)}"
    return f"{course.aspect.capitalize() if course.category is None else 'Share'} of {of}"


def course_chart(findings: Findings, name: str, course: Course) -> Chart:
    """In the data's units, with its 95% band. Where a change was found is orange."""
    changes = changes_in(findings, name, course)
    shared = [change for change in changes if change.domain is None]
    in_time, scale = over_time(findings, course.context), Axis(from_zero=course.aspect == "spread")
    steady = not (shared if in_time else changes)  # grey, or its noise would pass for a finding
    title, colour = course_name(name, course), FAINT[0] if steady else PALETTE[0]
    values, low, high = (np.array(each) for each in (course.values, course.low, course.high))
    if not in_time:
        kept, domains = named_domains(course.context, course.values)
        rows, changed = np.arange(len(kept)), {change.domain for change in changes}
        differs = np.array([course.context[index] in changed for index in kept])
        series = [
            Series("whiskers", low[kept], rows, high[kept], MUTED),
            Series("dots", values[kept][~differs], rows[~differs], colour=colour, faint=bool(differs.any())),
            Series("dots", values[kept][differs], rows[differs], colour=PALETTE[1]),
        ]
        return Chart(title, scale, domains, series, height=rows_height(len(kept)), usual=course.usual)
    ends = [
        course.context[side] if time is None else time
        for change in shared[:MOST_NAMED_DOMAINS]
        for side, time in ((0, change.start), (-1, change.end))
    ]
    axis, times, marks = time_axis(findings, course.context, ends)
    spans = list(zip(marks[::2], marks[1::2], strict=True))
    series = [replace(each, colour=colour) for each in (Series("line", times, values), _band(times, low, high))]
    title += ", all units" if findings.context and findings.context.kind == "panel" else ""
    return Chart(title, axis, scale, series, spans=spans, usual=course.usual)


def over_time(findings: Findings, context: Sequence[Label]) -> bool:
    """Whether these values of the context are times. In a panel they may be its units."""
    if findings.context is None or findings.context.kind != "panel":
        return bool(findings.context and findings.context.kind == "time")
    if isinstance(context[0], str):
        return bool(re.match(r"\d{4}-\d\d-\d\d", context[0]))
    return findings.context.step_seconds is None


def named_domains(domains: Sequence[Label], values: Sequence[float]) -> tuple[Ints, Axis]:
    """Which to draw, and their axis. Of many, those farthest from the median are ranked."""
    kept, title = np.arange(len(domains)), ""
    if len(kept) > MOST_NAMED_DOMAINS:
        kept = np.argsort(-np.abs(np.array(values) - np.median(values)), kind="stable")[:MOST_NAMED_DOMAINS]
        kept = kept[np.argsort(-np.array(values)[kept], kind="stable")]
        title = f"the {len(kept)} least usual of {len(domains):,}"
    return kept, Axis(title, names=labels((domains[index] for index in kept.tolist()), 18))


def rows_height(rows: int) -> float:
    return max(15 * rows, 60)


def module_name(name: str, parents: Sequence[str]) -> str:
    given = f" | {shortened(', '.join(parents), 44 - min(len(name), 24))}" if parents else ""
    return f"P({shortened(name, 24)}{given})"


def _subject(item: Change | Course) -> tuple[object, ...]:
    return item.aspect, item.parent, item.category


def _band(times: Floats, low: Sequence[float] | Floats, high: Sequence[float] | Floats, label: str = "") -> Series:
    """matplotlib thins a line's points by itself, but not a band's."""
    kept = spaced(len(times), MOST_BAND_POINTS)
    return Series("band", times[kept], np.array(low)[kept], np.array(high)[kept], label=label)


def _components(force: DrivingForce) -> Iterator[Series]:
    """The leading component, and those that matter beside it, with the context still to be filled in."""
    for index, (values, share) in enumerate(zip(force.components[:3], force.explained, strict=False)):
        if not index or share >= LEAST_SHARE:
            colour, label = FAINT[index - 1] if index else PALETTE[0], f"component {index + 1} ({percent(share)})"
            yield Series("line", (), values, colour=colour, label=label, faint=index > 0)


def _panel(force: DrivingForce, times: Floats, band: Band | None, changed: list[Label | None]) -> Iterator[Series]:
    """It names the units with a change or, where no change was located, the farthest. A sample of the rest is grey."""
    codes, units = pd.factorize(np.array(force.domains, dtype=object))
    values, number = np.array(force.components[0]), {unit: code for code, unit in enumerate(units)}
    usual = pd.Series(values).groupby(times).transform("median").to_numpy()
    farthest = np.argsort(-np.bincount(codes, (values - usual) ** 2) / np.bincount(codes), kind="stable")
    found = list(dict.fromkeys(number[unit] for unit in changed if unit in number))
    named = (found if changed and len(units) > len(UNIT_COLOURS) else farthest.tolist())[: len(UNIT_COLOURS)]
    if grey := [code for code in spaced(len(units), MOST_GREY_UNITS) if code not in named]:
        # One line with gaps, which is quicker to draw than many.
        x, y = (np.concatenate([np.append(each[codes == code], np.nan) for code in grey]) for each in (times, values))
        rest = f"{len(units) - len(named):,} {'other ' * bool(named)}units"
        label = f"{len(grey)} of {rest}" if len(units) > MOST_GREY_UNITS else rest
        yield Series("line" if len(x) > 2 * len(grey) else "dots", x, y, (), FAINT[0], label, faint=True)
    for code, colour, label in zip(named, UNIT_COLOURS, labels(units[named], 16), strict=False):
        rows = codes == code
        yield Series("line" if rows.sum() > 1 else "dots", times[rows], values[rows], (), colour, label)
        if band and not grey:
            yield replace(_band(times[rows], np.array(band.low)[rows], np.array(band.high)[rows]), colour=colour)
