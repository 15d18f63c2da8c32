"""Users' text in matplotlib: never mathematics, and never an empty box."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.text import Text

from driftgraph.report.text.wording import harmless


def as_plain_text(labels: Iterable[Text], spell: bool) -> None:
    """A letter that a label's font lacks comes from another installed font. `spell` spells those that none has."""
    for label in labels:
        text, own = harmless(label.get_text()), font_manager.findfont(label.get_fontproperties())
        families = {_family_with(letter) for letter in text if not letter.isascii() and not _has(own, letter)}
        label.set(
            text=spelled(text) if spell else text,
            fontfamily=[*label.get_fontfamily(), *sorted(filter(None, families))],
            parse_math=False,
            usetex=False,
        )


def spelled(text: str) -> str:
    r"""With each letter that no installed font has written as \u6e29."""
    return "".join(letter if letter.isascii() or _family_with(letter) else ascii(letter)[1:-1] for letter in text)


@cache
def _family_with(letter: str) -> str | None:
    return next((font.name for font in _regular_fonts() if _has(font.fname, letter)), None)


@cache
def _regular_fonts() -> list[font_manager.FontEntry]:
    """matplotlib lists the fonts once, on its first run, so any that were installed since are added."""
    manager = font_manager.fontManager
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # not a font that it can draw
            manager.addfont(file)
    regular = (font for font in manager.ttflist if font.style == "normal" and font.weight == 400)
    # Its "Last Resort" has a box for every letter.
    return sorted((font for font in regular if "Last Resort" not in font.name), key=lambda font: font.name)


def _has(file: str, letter: str) -> bool:
    try:
        return bool(font_manager.get_font(file).get_char_index(ord(letter)))
    except (OSError, RuntimeError):  # the font has been removed since it was listed
        return False
