"""How an edge is drawn. Only an arrow that was found is solid and dark, so that nothing else looks like a finding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats
from driftgraph.report.charts.drawing import Box, Path, Shape, Text, text_width
from driftgraph.report.page.rendering import DENIED, INK, MUTED, PALETTE, SUPPLIED

SIGNS = {
    1: ("+", "rise together"),
    -1: ("\N{MINUS SIGN}", "one falls as the other rises"),
    0: ("±", "rises, and falls"),
}
CIRCLE = 7  # pixels across


class Style(NamedTuple):
    marks: str
    lagged: bool = False
    doubted: bool = False  # a line in a conflict or an ambiguous triple
    supplied: bool = False  # by the user's knowledge
    denied: bool = False  # and the data speak against it

    @property
    def colour(self) -> str:
        if self.supplied:
            return DENIED if self.denied else SUPPLIED
        if self.doubted or self.marks == "<->":
            return "#b5367e" if self.doubted else PALETTE[6]
        if self.marks == "-->":
            return PALETTE[0] if self.lagged else "#27323c"
        return "#5b9fc7" if self.lagged else "#7d8895"

    @property
    def dashes(self) -> tuple[float, ...]:
        return (1.5, 2.5) if self.doubted else () if self.marks == "-->" else (5, 3)


def link(
    curve: Floats,
    style: Style,
    thickness: float,
    confidence: float | None = None,
    lines: Sequence[str] = (),
    sign: str = "",
    font: float = 10,
) -> list[Shape]:
    """The line, then its ends, then its texts. An arrow is paler the less sure it is."""
    solid = style.marks == "-->"
    thickness = thickness if solid else min(thickness, 1.8)
    opacity = round(float(np.interp(confidence, (0.5, 0.8, 0.95), (0.4, 0.6, 1))), 2) if solid and confidence else 1
    texts: list[Shape] = []
    length = np.hypot(*np.diff(curve, axis=0).T).sum()
    x, y = _beside(curve, 0.5, 1, max((text_width(line, font) for line in lines), default=0) / 2 + 3, 0.75 * font)
    colour = style.colour if style.supplied else PALETTE[0] if style.lagged else MUTED
    for row, line in enumerate(lines):  # upwards
        texts.append(Text(x, y - row * (font + 1), line, font, colour=colour, halo=True))
    if sign:
        texts.append(Text(*_beside(curve, max(1 - 20 / length, 0.5), -1, 9, 9), sign, font + 3, colour=INK, halo=True))
    ends: list[Shape] = []
    if style.supplied and solid:  # so that it differs by more than its colour
        x, y = curve[0] + 0.7 * CIRCLE * (curve[1] - curve[0]) / (np.hypot(*(curve[1] - curve[0])) or 1)
        ends.append(Box(x, y, CIRCLE, CIRCLE, style.colour))
    for mark in (style.marks[0], style.marks[2]):
        curve = curve[::-1]  # so that the end in question is last
        if mark != "-":
            tip, size = curve[-1], CIRCLE if mark == "o" else 5 + 2.4 * thickness
            shaft = np.vstack([curve[:1], curve[1:][np.hypot(*(curve[1:] - tip).T) > size]])
            back = (shaft[-1] - tip) * size / np.hypot(*(shaft[-1] - tip))
            wing = 0.4 * np.array([-back[1], back[0]])
            head = np.array([tip, tip + back + wing, tip + back - wing])
            if mark == "o":
                x, y = tip + back / 2
                ends.append(Box(x, y, size, size, "#fff", style.colour, 1.3, size / 2))
            elif solid:
                ends.append(Path(head, fill=style.colour, opacity=opacity))
            else:
                ends.append(Path(head, style.colour, "#fff", 1.3))
            curve = np.vstack([shaft, tip + back])
    return [Path(curve, style.colour, width=thickness, dashes=style.dashes, opacity=opacity), *ends, *texts]


def loop(centre: Floats, size: Floats, earlier: int) -> Floats:
    """A variable's own past: an arc over its box, around any earlier ones."""
    angles, radius = np.linspace(-0.22 * np.pi, 1.22 * np.pi, 21), (0.42 + 0.1 * min(earlier, 2)) * size[1]
    return centre - (0, size[1] / 2 + 0.7 * radius + 1) - radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _beside(curve: Floats, share: float, side: int, across: float, down: float) -> tuple[float, float]:
    """Above (side 1) or below (-1) the point that lies this share of the way along."""
    at = share * (len(curve) - 1)
    before = min(int(at), len(curve) - 2)
    step = curve[before + 1] - curve[before]
    above = np.array([step[1], -step[0]]) / (np.hypot(*step) or 1) * (side if step[0] >= 0 else -side)
    x, y = curve[before] + (at - before) * step + above * (across, down)
    return x, y
