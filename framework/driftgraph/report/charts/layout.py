"""Where a graph's boxes go, so that none overlaps another, and how its edges pass between them."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from driftgraph.graph import Pair, unordered
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin import GraphBackend

GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
MOST_TRIES, TANGLE_BUDGET = 16, 1000  # of layouts, and of the edges in them all
EVENED_SIZES = range(16, 301)  # smaller components are even already, and larger ones would take seconds
BENDS = np.array([0, 0.2, -0.2, 0.36, -0.36, 0.6, -0.6])  # how far a curve's control point is off its chord, by length


def place(backend: GraphBackend, sizes: Floats, edges: Collection[Pair], gap: float, width: float) -> Floats:
    """The (boxes, 2) centres of boxes of these sizes. Components lie in rows of about this width, largest first."""
    components = sorted(map(sorted, backend.components(len(sizes), edges)), key=len, reverse=True)
    centres, extents = np.zeros_like(sizes), []
    for members in components:
        number = {member: index for index, member in enumerate(members)}
        inside = [(number[a], number[b]) for a, b in edges if a in number] if len(members) > 1 else []
        points = _component(backend, sizes[members], inside, gap) if inside else np.zeros((1, 2))
        centres[members] = points - (points - sizes[members] / 2).min(axis=0)
        extents.append((centres[members] + sizes[members] / 2).max(axis=0))
    for members, corner in zip(components, _shelve(np.array(extents), 0.6 * gap, width), strict=True):
        centres[members] += corner
    return centres


def route(centres: Floats, sizes: Floats, links: Sequence[Pair]) -> list[Floats]:
    """A (points, 2) curve for each link, from border to border. It bends to miss other boxes and its pair's links."""
    steps = np.linspace(0, 1, 21)[:, None]
    taken: dict[Pair, list[int]] = {}
    curves = []
    for source, target in links:
        a, b = pair = unordered(source, target)
        chord = centres[b] - centres[a]
        middle, length = centres[a] + chord / 2, np.hypot(*chord)
        controls = middle + BENDS[:, None] * np.array([-chord[1], chord[0]]) * np.clip(length, 130, 260) / length
        near = (np.abs(centres - middle) < sizes / 2 + np.abs(chord) / 2 + 90).all(axis=1)
        near[[a, b]] = False
        tracks = _bezier(centres[a], controls[:, None], centres[b], steps)
        hits = (np.abs(tracks[:, :, None] - centres[near]) < sizes[near] / 2 + 5).all(axis=3).any(axis=1).sum(axis=1)
        costs = hits + np.abs(BENDS)
        costs[taken.setdefault(pair, [])] = np.inf
        taken[pair].append(bend := int(costs.argmin()))
        start, end = (_border(centres[node], sizes[node], controls[bend]) for node in (source, target))
        curves.append(_bezier(start, controls[bend], end, steps) if bend else np.array([start, end]))
    return curves


def _component(backend: GraphBackend, sizes: Floats, edges: list[Pair], gap: float) -> Floats:
    points = _least_tangled(backend, len(sizes), np.array(sorted({unordered(*edge) for edge in edges})))
    points = _evened(points, edges) if len(points) in EVENED_SIZES else points - points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # its long side lies flat
    sources, targets = np.array(edges).T
    points *= np.where((points[targets] - points[sources]).sum(axis=0) < 0, -1, 1)  # most arrows run right and down
    distances = np.hypot(*(points[:, None] - points).T)
    np.fill_diagonal(distances, np.inf)
    spacing = np.median(distances.min(axis=1)) or 1
    return _spread(points / spacing * (sizes.mean(axis=0) + gap), sizes + 0.55 * gap)


def _least_tangled(backend: GraphBackend, size: int, edges: Ints) -> Floats:
    """A backend's layout depends on how the nodes are numbered, so a small graph is tried under several numberings."""
    rng, tries = np.random.default_rng(0), min(TANGLE_BUDGET // len(edges), MOST_TRIES)
    best: Floats = np.empty((size, 2))
    fewest = np.inf
    for _ in range(max(tries, 1)):
        number = rng.permutation(size)
        points = backend.layout(size, [(a, b) for a, b in number[edges].tolist()])[number]
        if (crossings := _crossings(points[edges]) if tries > 1 else 0) < fewest:
            best, fewest = points, crossings
        if not fewest:
            break
    return best


def _crossings(segments: Floats) -> int:
    """Among (segments, 2 ends, 2) straight lines."""
    along = (segments[:, 1] - segments[:, 0])[:, None, None]
    ends = segments - segments[:, None, None, 0]
    straddles = (along[..., 0] * ends[..., 1] - along[..., 1] * ends[..., 0]).prod(axis=2) < -1e-9
    return int((straddles & straddles.T).sum()) // 2


def _evened(points: Floats, edges: list[Pair], steps: int = 150) -> Floats:
    """A stress layout has a crowded core and long arms. Springs, short-range repulsion and gravity level that."""
    a, b = np.array(edges).T
    points = (points - points.mean(axis=0)) / (np.median(np.hypot(*(points[a] - points[b]).T)) or 1)
    for reach in np.linspace(0.15, 0.01, steps):
        apart = points[:, None] - points
        squares = np.einsum("ijk,ijk->ij", apart, apart) + 0.01
        force = np.einsum("ij,ijk->ik", 0.5 / squares**2, apart) - 0.06 * points
        pull = 0.6 * (points[b] - points[a])
        np.add.at(force, a, pull)
        np.add.at(force, b, -pull)
        points = points + force * (reach / np.maximum(np.hypot(*force.T), 0.5))[:, None]
    return points - points.mean(axis=0)


def _spread(wanted: Floats, sizes: Floats) -> Floats:
    """From the middle outwards, each box takes the nearest free place on a spiral around the one that it wants."""
    order = np.argsort(np.hypot(*wanted.T), kind="stable")
    centres, sizes = wanted[order], sizes[order]
    for box in range(1, len(centres)):
        turns = np.arange(1)
        while True:
            spiral = np.column_stack([np.cos(turns * GOLDEN_ANGLE), np.sin(turns * GOLDEN_ANGLE)])
            places = centres[box] + 6 * np.sqrt(turns)[:, None] * spiral
            clashes = (np.abs(places[:, None] - centres[:box]) < (sizes[:box] + sizes[box]) / 2).all(axis=2).any(axis=1)
            if not clashes.all():
                centres[box] = places[clashes.argmin()]
                break
            turns = turns[-1] + 1 + np.arange(32) * (1 + turns[-1] // 64)
    return centres[np.argsort(order)]


def _shelve(extents: Floats, gap: float, width: float) -> Floats:
    """The top left corner of each block, in centred rows."""
    width = max(width, extents[:, 0].max(), np.sqrt(1.3 * (extents + gap).prod(axis=1).sum()))
    rows: list[list[int]] = [[]]
    for block in range(len(extents)):
        if (extents[rows[-1], 0] + gap).sum() + extents[block, 0] > width:
            rows.append([])
        rows[-1].append(block)
    corners, top = np.zeros_like(extents), 0.0
    for row in rows:
        widths, height = extents[row, 0] + gap, extents[row, 1].max()
        corners[row, 0] = np.cumsum(widths) - widths - widths.sum() / 2
        corners[row, 1] = top + (height - extents[row, 1]) / 2
        top += height + gap
    return corners - corners.min(axis=0)


def _bezier(start: Floats, control: Floats, end: Floats, steps: Floats) -> Floats:
    return (1 - steps) ** 2 * start + 2 * steps * (1 - steps) * control + steps**2 * end


def _border(centre: Floats, size: Floats, towards: Floats) -> Floats:
    heading = towards - centre
    return centre + heading / max((np.abs(heading) / (size / 2 + 1.5)).max(), 1e-9)
