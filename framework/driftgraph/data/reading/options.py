"""The spec's `[read]` table."""

import re
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator


class LongForm(BaseModel):
    """A table with one row for each value."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    names: str = Field(description="The column that names each value's series.")
    values: str = Field(description="The column that holds the values.")

    @model_validator(mode="after")
    def _names_two_columns(self) -> Self:
        if self.names == self.values:
            raise ValueError("`names` and `values` are two different columns")
        return self


class ReadOptions(BaseModel):
    """Settles what a file leaves ambiguous. Most files need none of these."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    separator: str | None = Field(
        default=None,
        pattern=r"^[\t !#-~]$",
        description='The character between cells; " " stands for any run of blanks.',
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    encoding: str = Field(default="utf-8", description='The encoding of a text file, such as "cp1252" or "utf-16".')
    date_format: str | None = Field(default=None, description='How dates are written, such as "%d/%m/%Y".')
    sheet: str | None = Field(
        default=None, description="The workbook's sheet, the MATLAB file's matrix or the zip's file to read."
    )
    header: int | None = Field(
        default=None, ge=0, le=10_000, description="The line with the column names, from 1; 0 if there is none."
    )
    skip: tuple[PositiveInt, ...] = Field(default=(), description="Lines to leave out, such as units or totals.")
    missing: tuple[str, ...] = Field(default=(), description='More words or codes for a missing cell, such as "-999".')
    first_year: int | None = Field(
        default=None,
        ge=1,
        le=9900,
        description="Two-digit years lie in the hundred from this one. Default: the latest unbroken stretch that "
        "does not begin in the future.",
    )
    long: LongForm | None = Field(
        default=None, description='For one row to a value: `{ names = "Series", values = "Value" }`.'
    )
    join_labels: tuple[str, ...] = Field(
        default=(), description="Columns in which labels such as `Lyon`, `lyon` and `Lyon.` are the same."
    )
    drop_copies: bool = Field(default=False, description="Leave out each row that equals an earlier one in every cell.")

    @field_validator("skip", "missing", "join_labels", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str | int | float) else value

    @field_validator("encoding")
    @classmethod
    def _is_text_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding; try 'utf-8', 'cp1252' or 'utf-16'") from None
        return encoding

    @field_validator("date_format")
    @classmethod
    def _is_date_format(cls, pattern: str | None) -> str | None:
        if pattern is not None:
            if not re.search("%[YyG]", pattern):
                raise ValueError("write it with strftime codes and a year, such as '%d/%m/%Y'")
            try:
                datetime.strptime(datetime.fromisoformat("2020-01-02T03:04Z").strftime(pattern), pattern)
            except re.error:
                raise ValueError("a code is used twice; minutes are %M and months are %m") from None
        return pattern
