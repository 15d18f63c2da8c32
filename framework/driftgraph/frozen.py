"""The base of every validated model."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """An immutable model in which an unknown field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
