"""Where the search of space begins. From a data point, a compact kernel never sees what lies between two of them."""

from __future__ import annotations

import itertools
import math

import numpy as np
from scipy.spatial.distance import cdist

from logicover.geometry.kernels import Kernel


def starts_among(
    points: np.ndarray, duals: np.ndarray, kernel: Kernel, bandwidth: float, count: int, random: np.random.Generator
) -> np.ndarray:
    """Up to about `3 · count` places near the points that want a response. On few points, all of each kind."""
    wanting = np.flatnonzero(duals > 0)
    # Weighted sampling without replacement.
    picked = points[wanting[np.argsort(random.exponential(size=len(wanting)) / duals[wanting])[:count]]]
    near = picked[:1024]
    distances = cdist(near, near)
    np.fill_diagonal(distances, np.inf)
    first, second = np.nonzero(np.triu(distances <= (2 if kernel.compact else 3) * bandwidth))
    some = random.permutation(len(first))[: count if kernel.compact else count // 4]
    found = [picked, (near[first[some]] + near[second[some]]) / 2]
    if points.shape[1] <= 8 or duals.min() < 0:
        around = picked[random.integers(len(picked), size=count // 2)]
        directions = random.normal(size=around.shape)
        lengths = random.uniform(0.2, 1 if kernel.compact else 2, len(around)) / np.linalg.norm(directions, axis=1)
        found.append(around + directions * (bandwidth * lengths)[:, None])
    if kernel.compact and points.shape[1] > 1 and len(near) >= 3:
        found.append(_circumcentres(near[_triples(distances <= 2 * bandwidth, count, random)], bandwidth))
    return np.vstack(found)


def _triples(close: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    if math.comb(len(close), 3) <= 10 * count:
        triples = np.array(list(itertools.combinations(range(len(close)), 3)))
    else:
        firsts = random.integers(len(close), size=count)
        others = np.argpartition(random.random((count, len(close))) - close[firsts], 2, axis=1)[:, :2]
        triples = np.column_stack([firsts, others])
    a, b, c = triples.T
    return random.permutation(triples[close[a, b] & close[b, c] & close[a, c]])[:count]


def _circumcentres(triangles: np.ndarray, most_radius: float) -> np.ndarray:
    a, b = (triangles[:, corner] - triangles[:, 0] for corner in (1, 2))
    aa, ab, bb = ((left * right).sum(axis=1, keepdims=True) for left, right in ((a, a), (a, b), (b, b)))
    offsets = (bb * (aa - ab) * a + aa * (bb - ab) * b) / (2 * (aa * bb - ab * ab))
    return (triangles[:, 0] + offsets)[np.linalg.norm(offsets, axis=1) <= most_radius]
