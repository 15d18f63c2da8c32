"""Turns in a trend: where a broken line explains a series better than a polynomial of more terms."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.segmentation import binned
from driftgraph.numerics.spectra import spectra

SHORTEST_SERIES = 30
MOST_TURNS = 3
PLACES = 1024  # at which a turn is tried
MARGIN = 10.0  # of chi-squared, by which the broken line must beat the curve


class Turn(NamedTuple):
    place: int
    size: float  # the change of slope, for each place
    error: float


def turns(series: Floats, jumps: list[int]) -> tuple[list[int], list[Turn]]:
    """The jumps that are still needed beside the turns, and the turns. Generalised least squares on slow cosines."""
    if len(series) < SHORTEST_SERIES:
        return jumps, []
    borders, (values,) = binned(series[None])
    length, family = len(values), spectra(len(values))
    places, hinges, polynomials = _shapes(length)
    original = family.coefficients(np.vstack([values, borders[:-1] >= np.array(jumps)[:, None]]))
    original, steps = original[0], original[1:]
    base, curve = np.vstack([steps, polynomials[:1]]), np.vstack([steps, polynomials[:8]])
    weights = _weights(_fit(curve, original, np.ones(len(original)))[1], length)[0]
    squares, _, sizes, errors = _fit(curve, original, weights)
    if _fit(steps, original, weights)[0] - squares < 2 * MARGIN:
        return jumps, []  # nothing bends beyond the jumps
    beside_curve = _clear(jumps, sizes, errors)
    chosen: list[int] = []
    for count in range(1, MOST_TURNS + 1):
        chosen.append(0)
        own = weights
        for moved in [count - 1, *range(count)]:  # all are placed again, under the spectrum of what they leave
            others = hinges[chosen[:moved] + chosen[moved + 1 :]]
            chosen[moved] = _best(hinges, np.vstack([base, others]), original, own)
            design = np.vstack([base, hinges[chosen]])
            own, is_steady = _weights(_fit(design, original, own)[1], length)
        squares, _, sizes, errors = _fit(design, original, own)
        smooth = _fit(np.vstack([steps, polynomials[: 4 * count]]), original, own)[0]
        clear = sizes**2 > MARGIN * errors**2
        if is_steady and smooth - squares > MARGIN * count and clear[len(base) :].all():
            found = zip(places[chosen], sizes[len(base) :], errors[len(base) :], strict=True)
            width = len(series) / length
            kept = _clear(jumps, sizes, errors)
            return kept, sorted(Turn(int(borders[at]), float(size / width), float(e / width)) for at, size, e in found)
    return beside_curve, []


def _clear(jumps: list[int], sizes: Floats, errors: Floats) -> list[int]:
    return [jump for jump, size, error in zip(jumps, sizes, errors, strict=False) if size**2 > MARGIN * error**2]


def _weights(left: Floats, length: int) -> tuple[Floats, bool]:
    """One over the spectrum that fits what is left, and whether that is steady."""
    family = spectra(length)
    steady, drifting, weights, variance = family.evidence(left[None])
    return family.by_wave(weights[0]) / variance[0], bool(steady[0] > drifting[0])


def _fit(design: Floats, original: Floats, weights: Floats) -> tuple[float, Floats, Floats, Floats]:
    """Chi-squared, the residual, and the coefficients with their errors."""
    weighted = design * weights
    gram = weighted @ design.T
    inverse = np.linalg.inv(gram + np.diag(1e-10 * gram.diagonal() + 1e-300))
    sizes = inverse @ (weighted @ original)
    left = original - sizes @ design
    return float(left * weights @ left), left, sizes, np.sqrt(np.abs(inverse.diagonal()))


def _best(hinges: Floats, design: Floats, original: Floats, weights: Floats) -> int:
    """The hinge that explains most beyond the design: on a coarse grid, and then near the best of that."""
    roots = np.sqrt(weights)
    basis = np.linalg.qr((design * roots).T)[0]
    left = original * roots - basis @ (original * roots @ basis)

    def best_of(some: slice) -> int:
        scaled = hinges[some] * roots
        whole, shared = np.vecdot(scaled, scaled), scaled @ basis
        beyond = np.abs(whole - np.vecdot(shared, shared)) + 1e-9 * whole
        return range(len(hinges))[some][((scaled @ left) ** 2 / beyond).argmax()]

    stride = int(len(hinges) ** 0.5 / 2)
    rough = best_of(slice(None, None, stride))
    return best_of(slice(max(rough - stride, 0), rough + stride + 1))


@lru_cache(maxsize=8)
def _shapes(length: int) -> tuple[Ints, Floats, Floats]:
    """The places that are tried, the cosine coefficients of a hinge at each, and those of Legendre's polynomials."""
    margin, family = max(length // 20, 6), spectra(length)
    places = np.unique(np.linspace(margin, length - margin, PLACES).astype(int))
    # A hinge is a sum of steps, and a step a sum of rows: so these are the cosines, summed twice from the end.
    cosines = np.cos(np.outer(np.arange(length)[::-1] + 0.5, np.arange(1, family.waves + 1) * np.pi / length))
    hinges = cosines.cumsum(axis=0).cumsum(axis=0)[length - 2 - places] * (2 / length) ** 0.5
    polynomials = np.polynomial.legendre.legvander(np.linspace(-1, 1, length), 4 * MOST_TURNS).T[1:]
    return places, hinges, family.coefficients(polynomials)
