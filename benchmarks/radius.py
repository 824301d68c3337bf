"""The smallest radius for 100 centres on 100,000 uniform points, beside farthest-first traversal."""

import argparse
import resource
import sys
import time

import numpy as np
from common import Table, uniform
from scipy.spatial import cKDTree

import logicover as lc

P_CENTER = """
param k
param radius
set X
choose S ⊆ X
|S| ≤ k
∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ radius
minimize radius
"""
MOST_GIB = 2
LEAST_GAIN = 0.15


def farthest_first(points, count):
    nearest = np.full(len(points), np.inf)
    for _ in range(count):
        nearest = np.minimum(nearest, np.linalg.norm(points - points[nearest.argmax()], axis=1))
    return nearest.max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--centres", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    spec, (points, _) = lc.parse(P_CENTER), uniform(options.points)
    spec.solve({"X": points[:3000]}, {"k": 30}, time_limit=2)  # loads the kernels
    started = time.perf_counter()
    result = spec.solve({"X": points}, {"k": options.centres}, time_limit=options.seconds)
    seconds = time.perf_counter() - started
    gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
    radius = cKDTree(points[result.selected["S"]]).query(points)[0].max()
    baseline = farthest_first(points, options.centres)
    gain = 1 - radius / baseline
    table = Table("Points", "Centres", "Farthest-first", "Radius", "Below it", "Bound", "Seconds", "Peak GiB")
    figures = f"{baseline:.4f}", f"{radius:.4f}", f"{gain:.1%}", f"{result.bound:.4f}", f"{seconds:.1f}", f"{gib:.2f}"
    met = gain >= LEAST_GAIN and result.bound > 0 and gib <= MOST_GIB
    table.row(f"{options.points:,}", options.centres, *figures, met=met)
    return int(table.missed)


if __name__ == "__main__":
    sys.exit(main())
