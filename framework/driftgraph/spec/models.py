"""The fields of a spec. Their descriptions are the reference manual."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from driftgraph.data import DeclaredKind
from driftgraph.data.reading import ReadOptions
from driftgraph.errors import listing
from driftgraph.plugin import Frozen, Settings
from driftgraph.plugin.contracts.fields import Name, Names, one_or_many
from driftgraph.simulate import Simulation
from driftgraph.spec.choice import (
    AlgorithmChoice,
    BackendChoice,
    ChangePointsChoice,
    ChangeTestChoice,
    Choice,
    CITestChoice,
    EmbeddingChoice,
    LagScreenChoice,
    OrientationChoice,
    ScoreChoice,
    usual,
)
from driftgraph.spec.knowledge import KnowledgeSpec
from driftgraph.spec.migration import current_version


def _source_tag(value: Any) -> str:
    if isinstance(value, BuiltIn) or (isinstance(value, dict) and "builtin" in value):
        return "<builtin>"
    return "<simulation>" if isinstance(value, dict | Simulation) else "<file>"


class BuiltIn(Frozen):
    """A real data set that is installed with statsmodels."""

    builtin: Literal["macro", "nile"] = Field(description="US macroeconomic series, or the flow of the Nile.")


Source = Annotated[
    Annotated[Path, Tag("<file>")] | Annotated[BuiltIn, Tag("<builtin>")] | Annotated[Simulation, Tag("<simulation>")],
    Discriminator(_source_tag),
]


class StabilityOptions(Frozen):
    """Repeat the run on subsamples, to see what recurs."""

    resamples: int = Field(50, ge=2, le=10_000, description="How many subsamples.")
    share: float = Field(0.8, ge=0.2, le=0.95, description="The share of the rows in each.")


class Spec(Settings):
    """One run of driftgraph."""

    data: Source | None = Field(None, description="A file, relative to the spec; a built-in data set; or a simulation.")
    context: Names = Field((), description="The columns that say when or in which domain a row was recorded.")
    target: Name | None = Field(None, description="Search around this column only, and report its drivers.")
    columns: Names = Field((), description="The only columns to search, beside the context. Default: all.")
    ignore: Names = Field((), description="Columns to leave out.")
    types: dict[Name, DeclaredKind] = Field({}, description="Column types, to overrule what is inferred.")
    read: ReadOptions = Field(ReadOptions(), description="How to read a file, where that is ambiguous.")
    algorithm: AlgorithmChoice | None = usual("algorithm", "What searches for the graph.")
    test: CITestChoice | None = Field(None, description="The CI test. Default: the algorithm's.")
    score: ScoreChoice | None = Field(None, description="For a search by score. Default: the algorithm's.")
    alpha: float | None = Field(
        None, gt=0, lt=1, description="The level of each test. Default: stricter with more variables and more rows."
    )
    orientation: Annotated[tuple[OrientationChoice, ...], BeforeValidator(one_or_many)] | None = Field(
        None, description="The strategies, in the order in which they apply. Default: the algorithm's."
    )
    lag_screen: LagScreenChoice = usual("lag_screen", "What nominates the lags that are tested. `all` nominates each.")
    embedding: EmbeddingChoice = usual("embedding", "How modules are embedded.")
    change_test: ChangeTestChoice = usual("change_test", "What decides which mechanisms change. `ci-test` lets `test`.")
    change_points: ChangePointsChoice = usual("change_points", "How the jumps of a changing mechanism are dated.")
    graph_backend: BackendChoice = usual("graph_backend", "The graph library.")
    knowledge: KnowledgeSpec = Field(KnowledgeSpec(), description="What is known about the arrows beforehand.")
    stability: StabilityOptions | None = Field(None, description="Present: also measure stability by resampling.")
    seed: int = Field(0, ge=0, description="The seed of every random choice.")
    format_version: Annotated[Literal[3], BeforeValidator(current_version)] = Field(
        3, description="Written into saved specs, so that later releases can read them."
    )

    @model_validator(mode="after")
    def _context_is_usable(self) -> Self:
        if len(set(self.context)) < len(self.context):
            raise ValueError("context: a column is named twice.")
        if both := sorted(set(self.context) & set(self.ignore)):
            raise ValueError(f"ignore: {listing(both)} is the context.")
        return self

    @property
    def choices(self) -> list[Choice]:
        """Every plugin that it names."""
        values = (value for _, field in self for value in (field if isinstance(field, tuple) else (field,)))
        return [value for value in values if isinstance(value, Choice)]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, from which `parse(Spec, ...)` gives this spec again."""
        return self.model_dump(mode="json")
