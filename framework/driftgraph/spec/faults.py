"""Pydantic's errors as sentences that name the field."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from driftgraph.errors import SpecError, suggestion

Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], fields: Any) -> Model:
    """Validate, or raise a SpecError with one line for each fault."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise SpecError("\n".join(dict.fromkeys(_sentence(model, fault) for fault in error.errors()[:5]))) from None


def _sentence(model: type[BaseModel], fault: Any) -> str:
    # A union's branches are tagged <like this>, and are no part of the field's name.
    place = [part for part in fault["loc"] if not str(part).startswith("<")]
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        message = f"unknown field. {suggestion(str(place[-1]), _fields_at(model, place[:-1]))}"
    elif fault["type"] == "literal_error":
        valid = [word.strip("'") for word in fault["ctx"]["expected"].replace(" or ", ", ").split(", ")]
        message = f"{fault['input']!r:.60} is not valid. {suggestion(str(fault['input'])[:60], valid)}"
    elif fault["type"] not in ("value_error", "missing"):
        message = f"{message[0].lower()}{message[1:]}, not {fault['input']!r:.60}."
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    return f"{field}: {message}" if field else message


def _fields_at(model: type[BaseModel], place: list[Any]) -> list[str]:
    models = [model]
    for part in place:
        if fields := [each.model_fields[part] for each in models if part in each.model_fields]:
            models = [inner for field in fields for inner in _models_in(field.annotation)]
    return [name for each in models for name in each.model_fields]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)
