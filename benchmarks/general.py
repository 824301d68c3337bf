"""General specs beside their baselines. Exits 1 if a target is missed.

Our time limit includes loading the data, grounding and verifying. HiGHS gets the same limit on the finished matrix.
"""

import argparse
import csv
import heapq
import math
import sys
import time
from pathlib import Path

import numpy as np
from common import PARTIAL_COVER, Table, uniform
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import logicover as lc
from logicover.backends.backend import Backend
from logicover.backends.linear import LinearModel
from logicover.runtime.run import Run

EARTH_RADIUS = 6371.0088
MARXAN_OPTIMUM = 95_722_060.31
WARM_UP_SECONDS = 20
LATENESS = 1.0  # seconds past the limit that still count as on time

MOST_PEOPLE = """
set Cities key id at(lat, lon)
choose S ⊆ Cities
|S| ≤ 500
maximize sum(x ∈ Cities where (∃ c ∈ S: haversine(x, c) ≤ 100): x.population)
"""

K_MEDIAN = """
set X
choose S ⊆ X
|S| ≤ 50
minimize sum(x ∈ X: min(c ∈ S: dist(x, c)))
"""

RESERVE = """
set Units key id
set Features key id
data amount[Units, Features] columns(pu, species, amount) default 0
choose S ⊆ Units
∀ f ∈ Features: sum(u ∈ S: amount[u, f]) ≥ f.prop * sum(u ∈ Units: amount[u, f])
∀ u ∈ Units where u.status = 2: u ∈ S
∀ u ∈ S: u.status ≠ 3
minimize sum(u ∈ S: u.cost)
"""


class Bench:
    def __init__(self, options):
        self.options = options
        self.table = Table("Work", "Ours", "Bound", "Seconds", "HiGHS", "Other baseline", "Target")

    def solve(self, text, data, params=None):
        """Our result, and the objective that HiGHS reaches alone: ∞, with the objective's sign, if it finds nothing."""
        spec, limit = lc.parse(text), self.options.time_limit
        if self.options.warm_up:
            spec.solve(data, params, time_limit=WARM_UP_SECONDS)
        started = time.monotonic()
        result = spec.solve(data, params, time_limit=limit)
        self.seconds = time.monotonic() - started
        cost = highs(spec.compile(data, params), limit) if self.options.highs else math.inf
        return result, -cost if "maximize" in text else cost

    def report(self, work, result, mip, other, target, met):
        ours, mip = f"{result.objective:,.2f} ({result.status})", f"{mip:,.2f}" if math.isfinite(mip) else "none"
        met = met and result.verified and self.seconds <= self.options.time_limit + LATENESS
        self.table.row(work, ours, f"{result.bound:,.2f}", f"{self.seconds:.1f}", mip, other, target, met=met)


def highs(problem, seconds):
    model = LinearModel.at_least(problem.A, problem.nu, problem.cost, problem.lower, problem.upper)
    run = Run().within(seconds)
    with Backend().open(model, run) as session:
        values = session.solve_mip(run).values
    return math.inf if values is None else float(problem.cost @ np.rint(values)) + problem.offset


def lazy_greedy(points, radius, profit):
    """The profit covered after each pick."""
    tree = KDTree(points)
    pairs = tree.sparse_distance_matrix(tree, radius, output_type="ndarray")
    near = csr_array((np.ones(len(pairs)), (pairs["i"], pairs["j"])))
    left, total = profit.astype(float), 0.0
    queue = [(-gain, point) for point, gain in enumerate((near @ left).tolist())]
    heapq.heapify(queue)
    while queue:
        point = heapq.heappop(queue)[1]
        reached = near.indices[near.indptr[point] : near.indptr[point + 1]]
        gain = left[reached].sum()
        if queue and -gain > queue[0][0]:
            heapq.heappush(queue, (-gain, point))
            continue
        left[reached] = 0
        total += gain
        yield total


def read_columns(file):
    with file.open(encoding="utf-8", newline="") as lines:
        rows = list(csv.DictReader(lines))
    return {name: [row[name] for row in rows] for name in rows[0]}


def cities(bench):
    file = bench.options.folder / "cities.csv"
    result, mip = bench.solve(MOST_PEOPLE, {"Cities": file})
    table = read_columns(file)
    lat, lon = np.radians(np.array([table["lat"], table["lon"]], float))
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    totals = lazy_greedy(points, 2 * math.sin(50 / EARTH_RADIUS), np.array(table["population"], float))
    greedy = next(total for picks, total in enumerate(totals, 1) if picks == 500)
    met = result.objective >= max(greedy, mip) and result.gap <= 0.01
    bench.report("Most people", result, mip, f"greedy {greedy:,.0f}", "no worse than either; gap ≤ 1%", met)


def partial(bench):
    points, eps = uniform(100_000)
    result, mip = bench.solve(PARTIAL_COVER, {"X": points}, {"eps": eps})
    totals = lazy_greedy(points, eps, np.ones(len(points)))
    greedy = next(picks for picks, total in enumerate(totals, 1) if total >= 95_000)
    met = result.objective <= min(0.9 * greedy, mip)
    bench.report("95% covered", result, mip, f"greedy {greedy:,}", "10% below greedy", met)


def median(bench):
    import kmedoids

    points = np.load(bench.options.folder / "usps_1100.npz")["X"].astype(float)
    result, mip = bench.solve(K_MEDIAN, {"X": points})
    distances = cdist(points, points)
    pam = min(kmedoids.fasterpam(distances, 50, random_state=seed, n_cpu=1).loss for seed in range(10))
    met = result.objective <= min(1.001 * pam, mip) and result.bound > 0
    bench.report("k-median", result, mip, f"FasterPAM {pam:,.2f}", "within 0.1%, with a bound", met)


def reserve(bench):
    files = {"Units": "pu.dat", "Features": "spec.dat", "amount": "puvspr.dat"}
    tables = {name: read_columns(bench.options.folder / "conservation" / file) for name, file in files.items()}
    kinds = {"cost": float, "prop": float, "amount": float, "id": int, "status": int, "pu": int, "species": int}
    data = {
        name: {column: list(map(kinds[column], cells)) for column, cells in table.items() if column in kinds}
        for name, table in tables.items()
    }
    result, mip = bench.solve(RESERVE, data)
    met = result.status == "optimal" and abs(result.objective - MARXAN_OPTIMUM) < 0.01
    bench.report("Marxan", result, mip, "", f"{MARXAN_OPTIMUM:,}, proved", met)


WORKS = {work.__name__: work for work in (cities, partial, median, reserve)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="holds cities.csv, usps_1100.npz and conservation/")
    add("names", nargs="*", metavar="NAME", help=f"some of {', '.join(WORKS)}. Default: all.")
    add("--time-limit", type=float, default=10, metavar="SECONDS")
    add("--no-warm-up", dest="warm_up", action="store_false", help="when the kernels are compiled already")
    add("--no-highs", dest="highs", action="store_false", help="skip that baseline")
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - set(WORKS):
        parser.error(f"no such work: {', '.join(sorted(unknown))}")
    bench = Bench(options)
    for name in options.names or WORKS:
        WORKS[name](bench)
    return bench.table.missed


if __name__ == "__main__":
    sys.exit(main())
