"""What the estimators measure outside a spec: equal rows, distances to the members, and the data's own scale."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

Points: TypeAlias = Any  # float64, as a 2-D array or in CSR form

# From scikit-learn's name of a metric to the language's.
METRICS = {"euclidean": "dist", "manhattan": "manhattan", "cosine": "cosine_dist"}

# A spec and SciPy may round one distance differently. A radius moved by this share is clear of the ties on a grid.
ROUNDING = 1e-9

_BLOCK_ENTRIES = 2**22
_PROBES = 500


def check_metric(points: Points, metric: str, also: str | None = None) -> None:
    if not (isinstance(metric, str) and metric in METRICS):
        names = ", ".join(map(repr, filter(None, [*METRICS, also])))
        raise ValueError(f"metric must be one of {names}, not {metric!r}")
    if metric == "cosine" and len(zero := np.flatnonzero(row_norms(points) == 0)):
        raise ValueError(f"row {zero[0]} of X is a zero vector, which has no cosine distance")


def first_copies(points: Points) -> np.ndarray:
    """For each row, the position of the first row that equals it."""
    if sparse.issparse(points):
        rows = points.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
        spans = map(slice, rows.indptr[:-1], rows.indptr[1:])
        keys = (rows.indices[span].tobytes() + rows.data[span].tobytes() for span in spans)
    else:
        keys = ((row + 0.0).tobytes() for row in points)  # the sum turns -0.0 into 0.0
    first: dict[bytes, int] = {}
    return np.array([first.setdefault(key, position) for position, key in enumerate(keys)])


def distinct_rows(points: Points) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each kind, and each row's kind. The order of the kinds does not depend on that of the rows."""
    first, like = np.unique(first_copies(points), return_inverse=True)
    order = np.argsort(points[first] @ np.random.default_rng(0).random(points.shape[1]), kind="stable")
    return first[order], np.argsort(order)[like]


def is_first_copy(points: Points) -> np.ndarray:
    return first_copies(points) == np.arange(points.shape[0])


def distance_blocks(points: Points, members: Points, metric: str) -> Iterator[np.ndarray]:
    """The distances from the points to the members, some rows at a time."""
    check_metric(points, metric)
    for rows in gen_batches(points.shape[0], max(1, _BLOCK_ENTRIES // members.shape[0])):
        if sparse.issparse(points) or sparse.issparse(members):
            yield pairwise_distances(points[rows], members, metric=metric)
        else:
            # scikit-learn expands the square, which cancels far from the origin, as with map coordinates.
            yield cdist(points[rows], members, "cityblock" if metric == "manhattan" else metric)


def nearest(points: Points, members: Points, metric: str) -> np.ndarray:
    return np.concatenate([block.argmin(axis=1) for block in distance_blocks(points, members, metric)])


def neighbourhood_radius(distinct: Points, metric: str) -> float:
    """The radius of a typical ball that holds √n of the n points, its centre included."""
    count = distinct.shape[0]
    rank = math.ceil(math.sqrt(count)) - 1
    # A fixed draw and not a stride, which could fall in step with the order of the rows.
    probes = distinct[np.random.default_rng(0).permutation(count)[:_PROBES]]
    reaches = [np.partition(block, rank, axis=1)[:, rank].copy() for block in distance_blocks(probes, distinct, metric)]
    return float(np.median(np.concatenate(reaches))) * (1 + ROUNDING)
