"""The user's choices about how to solve."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from logicover.backends.backend import Backend
from logicover.errors import UsageError, suggest

METHODS = ("auto", "exact", "l1", "l0", "colgen", "greedy")
LP_METHODS = ("l1", "l0", "colgen")
METHODS_WITHOUT_MATRIX = ("auto", "colgen", "greedy")


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    backend: Backend = field(default_factory=Backend)
    prune: bool = True  # False keeps the raw support of an LP method
    l0_epsilon: float = 1e-3
    target: float | None = None  # `auto` may stop once it knows whether an answer can cost this or less

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            hint = suggest(str(self.method), METHODS) or f"the methods are {', '.join(METHODS)}"
            raise UsageError(f"there is no method `{self.method}`", help=hint)
        if not isinstance(self.backend, Backend):
            raise UsageError(f"the backend must be a Backend, not {self.backend!r}")
        if not isinstance(self.prune, bool | np.bool_):
            raise UsageError(f"prune must be true or false, not {self.prune!r}")
        epsilon = self.l0_epsilon
        if isinstance(epsilon, bool) or not isinstance(epsilon, Real) or not 0 < float(epsilon) < math.inf:
            raise UsageError(f"the l0 epsilon must be a positive, finite number, not {epsilon!r}")
