"""What the command `do` reads and prints."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from driftgraph.errors import SpecError
from driftgraph.findings.estimates import CantTell, Distribution, Normal
from driftgraph.report.text.wording import harmless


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
    settings = ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}" for name, value in values.items()
    )
    subject = f"{variable}, with {settings} set," if values else variable
    if isinstance(answer, Normal):
        return harmless(
            f"{subject} is normal, with mean {answer.mean:.4g} and standard deviation {answer.standard_deviation:.4g}."
        )
    lines = [f"{subject} from {answer.rows:,} rows:"]
    lines += [f"  {share:6.1%}  {label}" for label, share in zip(answer.axis.labels, answer.probabilities, strict=True)]
    return "\n".join(map(harmless, lines))
