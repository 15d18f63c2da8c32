"""The checks of an embedding."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from driftgraph.data import ContextKind
from driftgraph.numerics.arrays import standardise
from driftgraph.numerics.embedded_modules import gram_factor, principal_components
from driftgraph.plugin import Embedding
from driftgraph.testing.invariances import Readings, invariance_checks, leaves_table
from driftgraph.testing.samples import Sample, context_columns, effect, networks
from driftgraph.testing.subject import Check, Subject, require

MODULES = (("a", ""), ("c", "ab"), ("ab", ""))  # children and parents, by role
TOLERANCE = 0.03  # low-rank factors depend a little on the order of the rows
ROWS = 600
TRIALS = 3
LEAST_CORRELATION = 0.8


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    yield "shape", shape
    yield "leaves-table", partial(leaves_table, spectra)
    yield from invariance_checks(subject, probe, TOLERANCE)
    yield from ((f"force-{context}", partial(force, context)) for context in subject.able.contexts)


def spectra(sample: Sample, embedding: Embedding) -> Readings:
    """The eigenvalues' shares, which depend neither on the factor's scale and basis nor on the order of the points."""
    readings = {}
    for roles in MODULES:
        module = embedding.module(*(sample.nodes(embedding.table, each) for each in roles))
        eigenvalues = principal_components(gram_factor(module, "linear"))[0]
        for rank, value in enumerate(eigenvalues[:3], start=1):
            readings[f"the share of eigenvalue {rank} of P({' | '.join(filter(None, roles))})"] = (
                value / eigenvalues.sum()
            )
    return readings


def probe(subject: Subject, sample: Sample, seed: int) -> Readings:
    return spectra(sample, subject.bound(sample.table(), seed))


def shape(subject: Subject) -> None:
    """`Embedding.module` refuses a factor of the wrong shape."""
    for sample in networks(subject):
        require(probe(subject, sample, 0), f"it gives the same row for every context point, on {sample}")


def force(context: ContextKind, subject: Subject) -> str:
    """The cause drifts too, in another way, so the effect's marginal is not enough."""
    rng, kind, correlations = subject.rng("force"), subject.able.columns[0], []
    columns, place = context_columns(context, subject.rows(ROWS))
    truth = np.sin(np.pi * place)
    for _ in range(TRIALS):
        x = effect(rng, kind, 0.7 * np.cos(np.pi * place))
        y = effect(rng, kind, 0.7 * x + 0.3 * truth, noise=0.3)
        embedding = subject.bound(Sample({"x": x, "y": y, **columns}, {"x": kind, "y": kind}, context).table())
        components = principal_components(gram_factor(embedding.module([1], [0]), "linear"))[1]
        wanted = standardise(truth[embedding.context.points])
        correlations.append(abs(np.mean(components[0] * wanted)) if len(components) else 0)
    measured = f"its leading component has a median correlation of {np.median(correlations):.2f} with the true force"
    require(np.median(correlations) >= LEAST_CORRELATION, measured)
    return measured
