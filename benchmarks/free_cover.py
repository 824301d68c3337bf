"""The fewest balls with centres anywhere, beside the fewest with centres on the points, in the same time."""

import argparse
import sys
import time

import numpy as np
from common import VQ, Table, uniform
from scipy.spatial import cKDTree

import logicover as lc

NEIGHBOURS = 20
MOST_BALLS = 98  # for the first case
MOST_SECONDS_OVER = 2
CASES = [(2000, 2, 0), (2000, 2, 1), (2000, 2, 2), (2000, 3, 0), (2000, 8, 0), (100_000, 2, 0)]


def instance(count, dimension, seed):
    """Uniform points in the unit cube. Beyond the plane its faces matter, so the radius is read off the points."""
    points = np.random.default_rng(seed).random((count, dimension))
    if dimension == 2:
        return points, uniform(count, NEIGHBOURS)[1]
    return points, float(np.median(cKDTree(points).query(points, [NEIGHBOURS])[0]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    finite, free = lc.parse(VQ), lc.parse(VQ.replace("S ⊆ X", "S ⊆ space(X)"))
    for case in (500, 2, 0), (300, 3, 0):  # without a limit, so that the kernels are compiled to the end
        points, eps = instance(*case)
        free.solve({"X": points}, {"eps": eps})
    table = Table("Points", "Dimension", "Seed", "`S ⊆ X`", "`S ⊆ space(X)`", "Bound", "Seconds", "Target")
    for count, dimension, seed in CASES:
        points, eps = instance(count, dimension, seed)
        baseline = finite.solve({"X": points}, {"eps": eps}, time_limit=options.seconds).objective
        started = time.perf_counter()
        result = free.solve({"X": points}, {"eps": eps}, time_limit=options.seconds)
        seconds = time.perf_counter() - started
        covered = cKDTree(result.selected["S"]).query(points)[0].max() <= eps * (1 + 1e-12)
        most = MOST_BALLS if (count, dimension, seed) == CASES[0] else baseline
        met = covered and result.objective <= most and seconds <= options.seconds + MOST_SECONDS_OVER
        balls = (f"{value:,.0f}" for value in (baseline, result.objective, result.bound))
        table.row(f"{count:,}", dimension, seed, *balls, f"{seconds:.1f}", f"≤ {most:,.0f}", met=met)
    return int(table.missed)


if __name__ == "__main__":
    sys.exit(main())
