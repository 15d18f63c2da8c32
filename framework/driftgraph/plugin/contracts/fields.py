"""Types of the fields in which users name columns."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator


def one_or_many(value: Any) -> Any:
    return () if value is None else (value,) if isinstance(value, str | int | float | dict) else value


# A frame's columns may be numbered. A spec's reader makes a number or `true` only of text that this restores.
Name = Annotated[str, BeforeValidator(lambda name: json.dumps(name) if type(name) in (int, float, bool) else name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(one_or_many)]
