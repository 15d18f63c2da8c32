"""What the command `do` reads and prints."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from driftgraph.errors import SpecError
from driftgraph.findings.estimates import CantTell, Distribution, Normal
from driftgraph.report.text.wording import harmless, joined


def parent_values(estimate: Mapping[str, Any], settings: list[str]) -> dict[str, Any]:
    """From PARENT=VALUE texts. A value is the parent's label that is written so, or else a number."""
    labels = {axis["name"]: axis["values"] for axis in estimate.get("parent_axes", ())}
    values: dict[str, Any] = {}
    for setting in settings:
        known = [name for name in estimate.get("parents", ()) if setting.startswith(f"{name}=")]
        name = max(known, key=len, default=setting.partition("=")[0])  # a name may hold the sign too
        if name == setting or name in values:
            raise SpecError(f"Give each parent once, as PARENT=VALUE, not {setting!r}.")
        values[name] = text = setting[len(name) + 1 :]
        with suppress(ValueError):
            values[name] = float(text)
        values[name] = next((label for label in labels.get(name, ()) if str(label) == text), values[name])
    return values


def distribution_text(variable: str, values: Mapping[str, Any], answer: Distribution) -> str:
    if isinstance(answer, CantTell):
        return harmless(f"Can't tell. {answer.reason}")
    used = {} if isinstance(answer, Normal) else answer.bins
    lines = [f"{variable}, with these set:" if values else f"{variable}:"]
    for name, value in values.items():
        shown = f"{value:g}" if isinstance(value, float) else str(value)
        lines.append(
            f"  {name} = {shown}" + (f" (taken as {used[name]})" if str(used.get(name, shown)) != shown else "")
        )
    if answer.averaged_over:
        lines.append(f"Averaged over {joined(answer.averaged_over)}.")
    if isinstance(answer, Normal):
        lines.append(f"Normal, with mean {answer.mean:.4g} and standard deviation {answer.standard_deviation:.4g}.")
    else:
        lines.append(f"From {answer.rows:,} rows:")
        lines += [f"  {p:6.1%}  {label}" for label, p in zip(answer.axis.labels, answer.probabilities, strict=True)]
    return "\n".join(map(harmless, lines))
