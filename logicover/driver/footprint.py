"""About how much memory a solve takes at its peak, beside the interpreter and the libraries that every run loads."""

from __future__ import annotations

from logicover.ground.estimate import Estimate
from logicover.runtime.budget import SMALL_MIP_NONZEROS

KERNELS = 130e6
"""Numba and the compiled kernels, which only a large problem loads."""

_A_ROW, _AN_ENTRY = 500, 300  # of a general program, with its model, the searches' states and the relaxation


def of_general(size: Estimate) -> float:
    return _A_ROW * size.rows + _AN_ENTRY * size.nonzeros


def with_kernels(working: float, nonzeros: float) -> float:
    return working + KERNELS * (nonzeros > SMALL_MIP_NONZEROS)
