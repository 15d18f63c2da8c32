"""What every page shares: the templates, and figures as inline SVG.

A page's template extends `base.html`, and fills its blocks `title` and `body`. A table with the class `sortable`
sorts on a click, by each cell's `data-sort` or else its text.
"""

from __future__ import annotations

import io
import re
import warnings
from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup, escape

from driftgraph.report.text import wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which people with colour blindness can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b5b95", "#555555")
SUPPLIED, DENIED = "#007a59", "#c2410c"  # the user's own arrows. page.css has them too
INK, MUTED, RULE = "#1f2933", "#66717e", "#dde1e6"


def render(template: str, **values: Any) -> str:
    """Fill a template of report/page/templates. Every value is escaped, and its control characters are spelled out."""
    return environment().get_template(template).render(**values)


@cache
def environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("driftgraph.report.page")
    templates = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else wording.harmless(value),
    )
    templates.filters.update(fixed=wording.fixed, percent=wording.percent, p=wording.p_text)
    templates.filters.update(amount=wording.amount, chance=wording.chance)
    templates.filters.update(prose=_prose)

    def source(*names: str) -> Markup:
        return Markup("\n".join(loader.get_source(templates, name)[0] for name in names))

    scripts = {"script": source("page.js"), "result_script": source("result.js", "graph.js", "knowledge.js")}
    # A page's policy lets these scripts run, and nothing load.
    hashes = " ".join(f"'sha256-{b64encode(sha256(each.encode()).digest()).decode()}'" for each in scripts.values())
    templates.globals.update(scripts, script_hashes=Markup(hashes))
    templates.globals.update(style=source("page.css"), comparison_style=source("comparison.css"))
    return templates


@jinja2.pass_context
def _prose(values: Context, sentence: str) -> Markup:
    """A sentence, with what it has in backticks as code. Those in a variable's name are the user's own."""
    text = wording.harmless(sentence)
    if any(name in text for name in values.get("names_with_backticks", ())):
        return escape(text)
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def inline_svg(figure: Figure, title: str = "") -> Markup:
    """A matplotlib figure as an <svg> element. Its text stays text, which the browser draws in its own fonts."""
    import matplotlib

    file = io.StringIO()
    with (
        matplotlib.rc_context(
            {"svg.fonttype": "none", "svg.hashsalt": "driftgraph", "font.sans-serif": ["DejaVu Sans", "Arial"]}
        ),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = file.getvalue()[file.getvalue().index("<svg") + len("<svg") :]
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.S)  # it would apply to the whole page
    # Half its size is names of groups, indents, and digits that no screen shows. In text, "<" is always escaped.
    svg = re.sub(r'<path d="[^"]*"', lambda path: re.sub(r"(?<=\.\d)\d+|\n", "", path[0]), svg)
    svg = re.sub(r"\n *(?=<)", "", re.sub(r'<g id="\w+"', "<g", svg))
    label = Markup(' role="img" aria-label="{}"').format(wording.harmless(title)) if title else ""
    return Markup(f"<svg{label}{svg}")
