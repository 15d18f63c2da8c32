"""Users' text in matplotlib: never mathematics, and never an empty box."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager
from matplotlib.text import Text

from driftgraph.report.wording import harmless


def as_plain_text(labels: Iterable[Text]) -> None:
    r"""A letter that the label's font lacks comes from another installed one, or else is spelled as \u6e29."""
    for label in labels:
        text, own = harmless(label.get_text()), font_manager.findfont(label.get_fontproperties())
        families = {letter: _family_with(letter) for letter in text if not letter.isascii() and not _has(own, letter)}
        spelled = {ord(letter): ascii(letter)[1:-1] for letter, family in families.items() if family is None}
        fallbacks = sorted({family for family in families.values() if family})
        label.set(
            text=text.translate(spelled),
            fontfamily=[*label.get_fontfamily(), *fallbacks],
            parse_math=False,
            usetex=False,
        )


@cache
def _family_with(letter: str) -> str | None:
    # matplotlib's "Last Resort" has a box for every letter.
    fonts = (
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
    )
    return next((font.name for font in sorted(fonts, key=lambda font: font.name) if _has(font.fname, letter)), None)


def _has(file: str, letter: str) -> bool:
    try:
        return bool(font_manager.get_font(file).get_char_index(ord(letter)))
    except (OSError, RuntimeError):  # matplotlib's list of fonts is a cache, and outlives them
        return False
