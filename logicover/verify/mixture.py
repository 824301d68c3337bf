"""The value of a mixture, from its weights and centres alone, by the definitions and in logs."""

from __future__ import annotations

import math

import numpy as np

from logicover.geometry.kernels import KERNELS
from logicover.geometry.tiles import Tiles
from logicover.runtime.run import Run


def log_responses(
    points: np.ndarray, centres: np.ndarray, weights: np.ndarray, kernel: str, bandwidth: float, run: Run
) -> np.ndarray:
    """`log γ` of each point."""
    centres, weights = centres[weights > 0], weights[weights > 0]
    tiles, sums, logs = Tiles(points, bandwidth), np.zeros(len(points)), np.full(len(points), -math.inf)
    if not len(weights) or not len(points):
        return logs
    if kernel == "gaussian":
        nearest = tiles.nearest(centres, run)[1]
        # The nearest centre may be the lightest, so heavier ones count from further away.
        reach = nearest + 2 * math.log(weights.max()) - 2 * math.log(weights.min())
        for rows, columns, squares in tiles.of(centres, KERNELS[kernel], run, reach):
            sums[rows] += np.exp(np.clip((nearest[rows, None] - squares) / 2, -600, 0)) @ weights[columns]
        logs[tiles.order] = np.log(sums) - nearest / 2
        return logs
    for rows, columns, squares in tiles.of(centres, KERNELS[kernel], run):
        sums[rows] += (squares <= 1 if kernel == "disc" else np.clip(1 - squares, 0, 1)) @ weights[columns]
    logs[tiles.order] = np.log(sums)
    return logs


def objective_of(name: str, logs: np.ndarray, penalty: float) -> float:
    if name == "loglik":
        return float(logs.mean())
    responses = np.exp(logs)
    level = responses.mean() if name == "mean_minus_variance" else responses.min()
    return float(level - penalty * np.square(responses - level).mean())
