"""The fields of a spec. Their descriptions are the reference manual."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from driftgraph.data import DeclaredKind
from driftgraph.data.reading import ReadOptions
from driftgraph.errors import listing
from driftgraph.plugin import Frozen
from driftgraph.simulate import Simulation
from driftgraph.spec.choice import AlgorithmChoice, BackendChoice, CITestChoice, EmbeddingChoice, OrientationChoice


def _one_or_many(value: Any) -> Any:
    return () if value is None else (value,) if isinstance(value, str | int | dict) else value


def _source_tag(value: Any) -> str:
    if isinstance(value, BuiltIn) or (isinstance(value, dict) and "builtin" in value):
        return "<builtin>"
    return "<simulation>" if isinstance(value, dict | Simulation) else "<file>"


# A frame's columns may be numbered, and YAML reads a column called 2020 as a number.
Name = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_one_or_many)]


class BuiltIn(Frozen):
    """A real data set that is installed with statsmodels."""

    builtin: Literal["macro", "nile"] = Field(description="US macroeconomic series, or the flow of the Nile.")


Source = Annotated[
    Annotated[Path, Tag("<file>")] | Annotated[BuiltIn, Tag("<builtin>")] | Annotated[Simulation, Tag("<simulation>")],
    Discriminator(_source_tag),
]
Lags = Annotated[
    Annotated[Literal["auto"], Tag("<auto>")] | Annotated[int, Field(ge=0, le=100), Tag("<number>")],
    Discriminator(lambda value: "<auto>" if isinstance(value, str) and not value.isdigit() else "<number>"),
]


class KnowledgeSpec(Frozen):
    """What is known beforehand."""

    required: tuple[tuple[Name, Name], ...] = Field((), description="Arrows [cause, effect] that exist, at lag 0.")
    forbidden: tuple[tuple[Name, Name], ...] = Field(
        (), description="Arrows [cause, effect] that do not exist, at any lag. List both directions for no edge."
    )
    tiers: tuple[Names, ...] = Field((), description="Groups of columns. None causes one in an earlier group.")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        tiered = [name for tier in self.tiers for name in tier]
        if twice := sorted({name for name in tiered if tiered.count(name) > 1}):
            raise ValueError(f"{listing(twice)} is in more than one tier.")
        tier = {name: index for index, names in enumerate(self.tiers) for name in names}
        order: TopologicalSorter[str] = TopologicalSorter()
        for cause, effect in self.required:
            if (cause, effect) in self.forbidden:
                raise ValueError(f"{cause!r} -> {effect!r} is both required and forbidden.")
            if cause in tier and effect in tier and tier[cause] > tier[effect]:
                raise ValueError(f"{cause!r} -> {effect!r} is required, but points into an earlier tier.")
            order.add(effect, cause)
        try:
            order.prepare()
        except CycleError as error:
            raise ValueError(f"the required arrows form a cycle: {' -> '.join(error.args[1])}.") from None
        return self


class ForceOptions(Frozen):
    """How driving forces are extracted from an embedding (Algorithm 2)."""

    gram: Literal["gaussian", "linear"] = Field("linear", description="The Gram matrix: Eq. 3 or Eq. 4.")
    components: int = Field(3, ge=0, le=10, description="How many components to keep. 0 skips the forces.")


class StabilityOptions(Frozen):
    """Repeat the run on subsamples, to see what recurs."""

    resamples: int = Field(50, ge=2, le=10_000, description="How many subsamples.")
    share: float = Field(0.8, ge=0.2, le=0.95, description="The share of the rows in each.")


class Spec(Frozen):
    """One run of driftgraph."""

    data: Source | None = Field(None, description="A file, relative to the spec; a built-in data set; or a simulation.")
    context: Names = Field((), description="The columns that say when or in which domain a row was recorded.")
    ignore: Names = Field((), description="Columns to leave out.")
    types: dict[Name, DeclaredKind] = Field({}, description="Column types, to overrule what is inferred.")
    read: ReadOptions = Field(ReadOptions(), description="How to read a file, where that is ambiguous.")
    algorithm: AlgorithmChoice | None = Field(None, description="Default: `cdnod` with a context, `pc` without.")
    test: CITestChoice | None = Field(None, description="The CI test. Default: the algorithm's, usually `kci`.")
    alpha: float | None = Field(
        None, gt=0, lt=1, description="The level of each test. Default: stricter with more variables and more rows."
    )
    orientation: Annotated[tuple[OrientationChoice, ...], BeforeValidator(_one_or_many)] | None = Field(
        None, description="The strategies, in the order in which they apply. Default: the algorithm's."
    )
    embedding: EmbeddingChoice = Field("kernel", validate_default=True, description="How modules are embedded.")
    graph_backend: BackendChoice = Field("igraph", validate_default=True, description="The graph library.")
    lags: Lags = Field("auto", description="The longest lag to consider over time. 0 treats the rows as independent.")
    knowledge: KnowledgeSpec = Field(KnowledgeSpec(), description="Required and forbidden arrows, and tiers.")
    forces: ForceOptions = Field(ForceOptions(), description="How driving forces are extracted.")
    stability: StabilityOptions | None = Field(None, description="Present: also measure stability by resampling.")
    seed: int = Field(0, ge=0, description="The seed of every random choice.")

    @model_validator(mode="after")
    def _context_is_usable(self) -> Self:
        if len(set(self.context)) < len(self.context):
            raise ValueError("context: a column is named twice.")
        if both := sorted(set(self.context) & set(self.ignore)):
            raise ValueError(f"ignore: {listing(both)} is the context.")
        return self

    def to_dict(self) -> dict[str, Any]:
        """Plain data, from which `parse(Spec, ...)` gives this spec again."""
        return self.model_dump(mode="json")
