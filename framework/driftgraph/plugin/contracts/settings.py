"""The fields of a spec that stages read."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from driftgraph.frozen import Frozen
from driftgraph.plugin.contracts.fields import Name, Names, one_or_many
from driftgraph.plugin.contracts.questions import Questions

Lags = Annotated[
    Annotated[Literal["auto"], Tag("<auto>")] | Annotated[int, Field(ge=0, le=100), Tag("<number>")],
    Discriminator(lambda value: "<auto>" if isinstance(value, str) and not value.isdigit() else "<number>"),
]
Seasons = Annotated[
    Annotated[Literal["auto"], Tag("<auto>")]
    | Annotated[
        tuple[Annotated[float, Field(ge=2, allow_inf_nan=False)], ...], BeforeValidator(one_or_many), Tag("<periods>")
    ],
    Discriminator(lambda value: "<auto>" if isinstance(value, str) and not value[:1].isdigit() else "<periods>"),
]


class ForceOptions(Frozen):
    """How driving forces are extracted from an embedding (Algorithm 2)."""

    gram: Literal["gaussian", "linear"] = Field("linear", description="The Gram matrix: Eq. 3 or Eq. 4.")
    components: int = Field(3, ge=0, le=10, description="How many components to keep. 0 skips the forces.")


class Settings(Questions):
    """A study has them as `settings`."""

    lags: Lags = Field("auto", description="The longest lag to consider over time. 0 treats the rows as independent.")
    seasons: Seasons = Field("auto", description="The periods of the cycles, in time steps, as in [7, 365.25].")
    least_confidence: float = Field(0.8, ge=0.5, le=1, description="The confidence from which an edge is an arrow.")
    interventions: dict[Name, Names] = Field({}, description="For some domains, the variables that each acted on.")
    forces: ForceOptions = Field(ForceOptions(), description="How driving forces are extracted.")
