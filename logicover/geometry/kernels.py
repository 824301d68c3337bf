"""The kernels of a mixture, as functions of the squared distance in bandwidths, `u²`."""

from __future__ import annotations

import math

import numpy as np

FAINTEST = 36.0
"""A Gaussian response below e to minus this, beside a point's strongest, is lost in the rounding of their sum."""


class Kernel:
    """Methods may overwrite `squares`."""

    compact = True
    sensitivity = 0.0  # the most that a relative error of a response can be, for a unit of error in `u²`

    def values(self, squares: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def logs(self, squares: np.ndarray) -> np.ndarray:
        return np.log(self.values(squares))

    def relative(self, squares: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        """Each response as a share of that at `nearest`."""
        strongest = self.values(nearest.copy())
        values = self.values(squares)
        return values if (strongest == 1).all() else values / np.where(strongest > 0, strongest, 1.0)

    def reach(self, nearest: float) -> float:
        """The `u` beyond which `relative` is 0."""
        return 1.0

    def slopes(self, squares: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Minus twice the derivative by `u²`: how hard a point pulls a centre, for each bandwidth between them."""
        raise NotImplementedError


class Gaussian(Kernel):
    compact = False
    sensitivity = 0.5

    def values(self, squares: np.ndarray) -> np.ndarray:
        """Lowered to reach 0, since products of fainter responses are subnormal numbers, which are very slow."""
        squares *= -0.5
        np.exp(np.clip(squares, -FAINTEST - 1, 0, out=squares), out=squares)
        squares -= math.exp(-FAINTEST)
        return np.maximum(squares, 0, out=squares)

    def logs(self, squares: np.ndarray) -> np.ndarray:
        return -0.5 * squares

    def relative(self, squares: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        return self.values(squares - nearest if nearest.any() else squares)

    def reach(self, nearest: float) -> float:
        return math.sqrt(nearest + 2 * FAINTEST)

    def slopes(self, squares: np.ndarray, values: np.ndarray) -> np.ndarray:
        return values


RIM = 1e-3
"""A `u²` this near 1 is worked out from the language's own `dist`, so that all agree on what a centre reaches."""


class Epanechnikov(Kernel):
    sensitivity = 1 / RIM

    def values(self, squares: np.ndarray) -> np.ndarray:
        return np.clip(np.subtract(1, squares, out=squares), 0, 1, out=squares)

    def slopes(self, squares: np.ndarray, values: np.ndarray) -> np.ndarray:
        return 2.0 * (values > 0)


class Disc(Kernel):
    def values(self, squares: np.ndarray) -> np.ndarray:
        return (squares <= 1).astype(np.float64)


class SoftDisc(Kernel):
    """No kernel of the language: a disc with a slope to climb, from 1 at its rim to 0 at `u² = 1 + width`."""

    compact = False  # nothing hangs on which side of the rim a point is

    def __init__(self, width: float) -> None:
        self._width = width

    def values(self, squares: np.ndarray) -> np.ndarray:
        beyond = np.clip((squares - 1) / self._width + 0.1, 0, 1)  # begins inside, so that the top is inside too
        return 1 - beyond * beyond * (3 - 2 * beyond)

    def reach(self, nearest: float) -> float:
        return math.sqrt(1 + self._width)

    def slopes(self, squares: np.ndarray, values: np.ndarray) -> np.ndarray:
        beyond = np.clip((squares - 1) / self._width + 0.1, 0, 1)
        return 12 / self._width * beyond * (1 - beyond)


KERNELS: dict[str, Kernel] = {"gaussian": Gaussian(), "epanechnikov": Epanechnikov(), "disc": Disc()}
