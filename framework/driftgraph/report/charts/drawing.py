"""Shapes on a plane, and their SVG: the graph, whose parts a page lets its reader select.

Lengths are CSS pixels, and y points down.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self
from unicodedata import east_asian_width

import numpy as np
from markupsafe import Markup, escape

from driftgraph.numerics.arrays import Floats
from driftgraph.report.page.rendering import INK
from driftgraph.report.text.wording import harmless

FONTS = "Helvetica, Arial, sans-serif"
Anchor = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class Path:
    points: Floats  # (points, 2)
    stroke: str = "none"
    fill: str = "none"
    width: float = 1.0
    dashes: tuple[float, ...] = ()
    opacity: float = 1.0

    def moved(self, x: float, y: float) -> Self:
        return replace(self, points=self.points + np.array([x, y]))


@dataclass(frozen=True)
class Placed:
    x: float  # of its centre
    y: float

    def moved(self, x: float, y: float) -> Self:
        return replace(self, x=self.x + x, y=self.y + y)


@dataclass(frozen=True)
class Box(Placed):
    width: float
    height: float
    fill: str
    stroke: str = "none"
    border: float = 1.0
    radius: float = 0.0


@dataclass(frozen=True)
class Text(Placed):
    text: str
    size: float = 11.0
    anchor: Anchor = "middle"
    colour: str = INK
    halo: bool = False  # a white outline, to stay legible over lines


Shape = Path | Box | Text


@dataclass(frozen=True)
class Group:
    """Shapes that are selected together. `key` is a variable's number, or a pair's as "2-5"."""

    shapes: Sequence[Shape]
    key: str = ""
    title: str = ""
    trace: Floats | None = None  # of an edge: its line from end to end
    source: int | None = None  # of an edge within one time step: the variable at which the trace starts


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    groups: Sequence[Group]
    title: str


def text_width(text: str, size: float) -> float:
    """An estimate, on the wide side, since the reader's font is not known."""

    def ems(letter: str) -> float:
        if east_asian_width(letter) in "WF" or letter in "mwMW@%…":
            return 1.0
        return 0.36 if letter in "fijlrtI .,:;'|![]()-" else 0.72 if letter.isupper() or letter in "<>=+#&" else 0.62

    return size * sum(map(ems, text))


def to_svg(drawing: Drawing) -> Markup:
    width, height = round(drawing.width), round(drawing.height)
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" '
        f'font-family="{FONTS}" stroke-linejoin="round" style="background:#fff" role="img" '
        f'aria-label="{_escaped(drawing.title)}">{"".join(map(_group, drawing.groups))}</svg>'
    )


def _group(group: Group) -> str:
    shapes = "".join(map(_shape, group.shapes))
    if not group.key:
        return shapes
    if group.trace is not None:  # a thin line is hard to click
        shapes += _shape(Path(group.trace, "transparent", width=14))
    source = "" if group.source is None else f' data-from="{group.source}"'
    return f'<g data-key="{_escaped(group.key)}"{source}><title>{_escaped(group.title)}</title>{shapes}</g>'


def _shape(shape: Shape) -> str:
    if isinstance(shape, Path):
        points = " ".join(map("{:g}".format, np.round(shape.points, 1).ravel().tolist()))
        extras = f' stroke-dasharray="{" ".join(map(str, shape.dashes))}"' if shape.dashes else ""
        extras += f' opacity="{shape.opacity}"' if shape.opacity < 1 else ""
        paint = f'fill="{shape.fill}" stroke="{shape.stroke}" stroke-width="{shape.width:.2g}"'
        return f'<path d="M{points}{"" if shape.fill == "none" else "z"}" {paint}{extras}/>'
    if isinstance(shape, Box):
        return (
            f'<rect x="{shape.x - shape.width / 2:.1f}" y="{shape.y - shape.height / 2:.1f}" width="{shape.width:.1f}" '
            f'height="{shape.height:.1f}" rx="{shape.radius:g}" fill="{shape.fill}" stroke="{shape.stroke}" '
            f'stroke-width="{shape.border:g}"/>'
        )
    extras = ' stroke="#fff" stroke-width="3" paint-order="stroke"' if shape.halo else ""
    return (
        f'<text x="{shape.x:.1f}" y="{shape.y + 0.35 * shape.size:.1f}" font-size="{shape.size:g}" '
        f'text-anchor="{shape.anchor}" fill="{shape.colour}"{extras}>{_escaped(shape.text)}</text>'
    )


def _escaped(text: str) -> Markup:
    return escape(harmless(text))
