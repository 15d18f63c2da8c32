"""Discrete networks from files in the Bayesian Interchange Format."""

import gzip
import re
import zlib
from importlib.util import find_spec
from math import prod
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from driftgraph.errors import DataError, DriftgraphError, SpecError, listing, suggestion
from driftgraph.graph.discrete import DiscreteModel, check_cells
from driftgraph.plugin import Options, Simulator, World
from driftgraph.simulate.simulation import check_size

MOST_BYTES = 2**26
ROUNDING = 0.02  # by which the printed probabilities of a row may miss 1
# A comment, which captures nothing; a quoted word; a sign; or a bare word. Commas and bars only separate.
TOKEN = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|("[^"]*"|[{}()\[\];]|[^\s{}()\[\];,|"]+)', re.DOTALL)

States = dict[str, list[str]]
Statement = list[str]


class NetworkOptions(Options):
    file: Path | None = Field(None, description="A .bif or .bif.gz file, relative to the spec.")
    network: str | None = Field(None, description="In place of a file: a network of bnlearn's repository, by name.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.network is None):
            raise SpecError("Give either a `file` or the name of a `network`.")
        return self


class BayesianNetwork(Simulator):
    """Rows from a discrete network in a BIF file, or one of bnlearn's by name. Each column is categorical."""

    name = "bif"
    Options = NetworkOptions

    def draw(self, rng: np.random.Generator, rows: int) -> World:
        model, states = read_bif(self.options.file or network_file(self.options.network))
        check_size(rows, len(states))
        codes = model.sample(rows, rng)
        frame = pd.DataFrame({name: pd.Categorical.from_codes(codes[name], own) for name, own in states.items()})
        return World(frame, arrows=model.arrows)


def network_file(name: str) -> Path:
    """Among those that pgmpy ships. It is not imported, which would take seconds."""
    package = find_spec("pgmpy")
    folder = package and package.origin and Path(package.origin).parent / "utils" / "example_models"
    files = {path.name.removesuffix(".bif.gz"): path for path in sorted(folder.glob("*.bif.gz"))} if folder else {}
    if not files:
        raise DriftgraphError(
            "The networks come with the extra 'networks': run `pip install '.[networks]'` in the checkout."
        )
    if name.lower() not in files:
        raise SpecError(f"network: there is no {name!r}. {suggestion(name, files)}")
    return files[name.lower()]


def read_bif(path: Path) -> tuple[DiscreteModel, States]:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            if len(content := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise ValueError(f"it is larger than {MOST_BYTES // 2**20} MiB.")
        blocks = _blocks(content.decode("utf-8-sig"))
        states = _states([block for block in blocks if block[0][0] == "variable"])
        parents, tables = {}, {}
        for head, statements in (block for block in blocks if block[0][0] == "probability"):
            family = [word for word in head[1:] if word not in ("(", ")")]
            if not family or set(family) - set(states) or family[0] in tables or len(set(family)) < len(family):
                raise ValueError(f"the probability of {listing(family)} repeats a variable, or has an unknown one.")
            parents[family[0]], tables[family[0]] = tuple(family[1:]), _table(family, statements, states)
        return DiscreteModel({name: parents.get(name, ()) for name in states}, tables), states
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise DataError(f"Cannot read the network {path}: {getattr(error, 'strerror', None) or error}") from None


def _blocks(text: str) -> list[tuple[Statement, list[Statement]]]:
    """Each block's heading, and its statements without their braces."""
    blocks: list[tuple[Statement, list[Statement]]] = []
    words: Statement = []
    depth = 0
    for token in filter(None, TOKEN.findall(text)):
        if token == "{" and not depth:
            blocks.append((words or [""], []))
            words = []
        elif token == ";" and depth:
            blocks[-1][1].extend([words] if words and words[0] != "property" else [])
            words = []
        elif token not in ("{", "}", ";"):
            words.append(token.strip('"'))
        depth += (token == "{") - (token == "}")
        if depth < 0 or (token == "}" and not depth and words):
            raise ValueError(f"a brace or a semicolon is missing near {' '.join(words[:8])!r}.")
    if depth or words:
        raise ValueError("it ends within a block, or is not BIF.")
    return blocks


def _states(blocks: list[tuple[Statement, list[Statement]]]) -> States:
    states: States = {}
    for head, statements in blocks:
        match head, statements:
            case ["variable", name], [["type", "discrete", "[", count, "]", *own]] if name not in states:
                if count != str(len(own)) or len(set(own)) < len(own):
                    raise ValueError(f"{name!r} must have {count} different states, not {listing(own)}.")
                states[name] = own
            case _:
                raise ValueError(f"{' '.join(head)!r} must come once, with `type discrete [ N ] {{ STATES }};`.")
    if not states:
        raise ValueError("it declares no variable.")
    return states


def _table(family: list[str], statements: list[Statement], states: States) -> np.ndarray:
    """With an axis for each parent, and then the child's."""
    child, *parents = family
    shape = [len(states[name]) for name in (*parents, child)]
    check_cells(prod(shape), f"The table of {child!r}")
    table = np.full(shape, np.nan)
    for words in sorted(statements, key=lambda words: words[0] != "default"):
        try:
            if words[0] == "table":  # the child's state changes slowest
                table = np.moveaxis(np.array(words[1:], dtype=float).reshape(shape[-1], *shape[:-1]), 0, -1)
                continue
            labels, numbers = ([], words[1:]) if words[0] == "default" else _row(words, len(parents))
            cell = tuple(states[parent].index(label) for parent, label in zip(parents, labels, strict=False))
            table[cell] = np.array(numbers, dtype=float).reshape(shape[-1])
        except ValueError:
            raise ValueError(f"{' '.join(words[:12])!r} does not fit the states of {listing(family)}.") from None
    sums = table.sum(axis=-1, keepdims=True)
    if not (np.abs(sums - 1) <= ROUNDING).all():
        raise ValueError(f"{child!r} needs probabilities that sum to 1 for each combination of its parents' states.")
    return table / sums


def _row(words: Statement, parents: int) -> tuple[Statement, Statement]:
    """From `( STATES ) PROBABILITIES`."""
    if words[0] != "(" or words.index(")") != parents + 1:
        raise ValueError
    return words[1 : parents + 1], words[parents + 2 :]
