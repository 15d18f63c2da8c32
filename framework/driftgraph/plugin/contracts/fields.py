"""Types of the fields in which users name columns."""

from typing import Annotated, Any

from pydantic import BeforeValidator


def one_or_many(value: Any) -> Any:
    return () if value is None else (value,) if isinstance(value, str | int | float | dict) else value


# A frame's columns may be numbered.
Name = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(one_or_many)]
