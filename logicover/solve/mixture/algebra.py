"""Gram matrices and their factors, dense or sparse."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.sparse import csc_array, diags_array, issparse
from scipy.sparse.linalg import splu

from logicover.runtime.run import Run
from logicover.solve.mixture.responses import Matrix

MOST_DENSE_COLUMNS = 6000
"""A factorisation cannot be interrupted, and one of this size takes about a second."""

_FEWEST_SPARSE_COLUMNS = 1200
_LEAST_WORK, _WORK_A_BLOCK = 5e7, 2e10


def gram(matrix: Matrix, weights: np.ndarray, run: Run) -> Matrix:
    """`matrixᵀ diag(weights) matrix`."""
    count, width = matrix.shape
    if issparse(matrix):
        run.check()
        product = csc_array(matrix.T @ (diags_array(weights) @ matrix))
        is_dense = width < _FEWEST_SPARSE_COLUMNS or (product.nnz > 0.1 * width**2 and width <= MOST_DENSE_COLUMNS)
        return product.toarray() if is_dense else product
    roots, lanes = np.sqrt(weights)[:, None], max(1, min(run.threads, 4, int(count * width**2 / _LEAST_WORK)))
    step = min(4096, max(256, int(_WORK_A_BLOCK / width**2)), -(-count // lanes))

    def of_lane(lane: int) -> np.ndarray:
        total = None
        for start in range(lane * step, max(count, lanes * step), lanes * step):
            run.check()
            block = matrix[start : start + step] * roots[start : start + step]
            total = block.T @ block if total is None else np.add(total, block.T @ block, out=total)
        return np.asarray(total)

    return reduce(np.add, run.map(of_lane, range(lanes)))


def solver_of(square: Matrix, diagonal: np.ndarray | float = 0.0) -> Callable[[np.ndarray], np.ndarray]:
    """Solves by a semidefinite matrix plus a diagonal. Twin centres make it singular, so it is nudged off that."""
    own = square.diagonal()
    if issparse(square):
        shifted = csc_array(square + diags_array(diagonal + 1e-13 * own + 1e-300))
        return splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve
    for nudge in 10.0 ** np.arange(-14, 1, 2):
        shifted = square.copy()
        np.fill_diagonal(shifted, own + diagonal + nudge * own + 1e-300)
        try:
            factor = cho_factor(shifted.T, lower=True, overwrite_a=True, check_finite=False)
            break
        except LinAlgError:
            continue
    return lambda right: cho_solve(factor, right, check_finite=False)
