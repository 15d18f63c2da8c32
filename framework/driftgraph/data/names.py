"""How a column at a lag is written."""

import re
from collections.abc import Container


def lagged_name(name: str, lag: int) -> str:
    return f"{name}[t-{lag}]" if lag else name


def column_and_lag(name: str, columns: Container[str]) -> tuple[str, int]:
    """The reverse of `lagged_name`. A column that is itself called `x[t-1]` stays itself."""
    found = None if name in columns else re.fullmatch(r"(.*)\[t-(\d+)\]", name, re.DOTALL)
    return (found[1], int(found[2])) if found else (name, 0)
