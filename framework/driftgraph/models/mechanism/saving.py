"""A mechanism as plain data. It holds no row: of the inputs, only each one's own quantiles are kept."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from driftgraph.models.mechanism.basis import Basis
from driftgraph.models.mechanism.columns import Column
from driftgraph.models.mechanism.inputs import Inputs
from driftgraph.models.mechanism.uncertainty import Covariances


def inputs_to_dict(inputs: Inputs) -> dict[str, Any]:
    return {
        "target": inputs.target._asdict(),
        "bounds": [bound if np.isfinite(bound) else None for bound in inputs.bounds],
        "columns": [column._asdict() for column in inputs.columns],
        "places": [[*term, span.start, span.stop] for term, span in inputs.places.items()],
        "centres": inputs.centres.tolist(),
        "scales": inputs.scales.tolist(),
        "quantiles": inputs.quantiles.tolist(),
        "single": inputs.single,
        "ordered": inputs.ordered,
        "interacting": inputs.interacting,
        "own_lags": [list(pair) for pair in inputs.own_lags.items()],
    }


def inputs_from_dict(saved: Mapping[str, Any]) -> Inputs:
    """Its sample is made of the quantiles, paired at random."""
    quantiles = np.array(saved["quantiles"], ndmin=2)[: len(saved["columns"])]
    low, high = saved["bounds"]
    return Inputs(
        target=Column(**saved["target"]),
        bounds=(-np.inf if low is None else low, np.inf if high is None else high),
        columns=tuple(Column(**column) for column in saved["columns"]),
        places={(node, lag): slice(start, stop) for node, lag, start, stop in saved["places"]},
        centres=np.array(saved["centres"]),
        scales=np.array(saved["scales"]),
        sample=np.random.default_rng(0).permuted(quantiles, axis=1),
        single=saved["single"],
        ordered=saved["ordered"],
        interacting=saved["interacting"],
        own_lags=dict(saved["own_lags"]),
    )


def basis_to_dict(basis: Basis) -> dict[str, Any]:
    return {field.name: getattr(basis, field.name).tolist() for field in fields(basis)}


def basis_from_dict(saved: Mapping[str, Any]) -> Basis:
    index, knots, widths = (np.array(saved[name], dtype=float) for name in ("index", "knots", "widths"))
    pairs = np.array(saved["pairs"], dtype=int).reshape(-1, 2)
    return Basis(index, np.array(saved["bent"], dtype=int), knots, widths, pairs)


def covariances_from_dict(saved: Mapping[str, Any], features: int) -> Covariances:
    quantiles = np.array(saved["quantiles"])
    return Covariances(np.array(saved["matrices"], dtype=float).reshape(len(quantiles), features, features), quantiles)
