"""What a cluster costs: the same work on two local threads, and on two worker processes of this machine."""

import logging
import sys

import numpy as np
from common import VQ, Table, best_time, uniform
from distributed import Client, LocalCluster

import logicover as lc

THREADS = 2


def jobs():
    """Each takes the keywords of a run, and returns what must not depend on them."""
    spec = lc.parse(VQ)

    def sweep(count, radii, **options):
        points, eps = uniform(count)
        grid = {"eps": (eps * np.linspace(1, 1.5, radii)).tolist()}
        return lambda **run: [result.selected for result in spec.sweep(points, grid, **options, **run)]

    def join(points, eps):
        return lambda **run: hash(spec.compile(points, {"eps": eps}, **run).A.indices.tobytes())

    def search(count):
        points, eps = uniform(count)
        return lambda **run: spec.solve(points, {"eps": eps}, **run).selected

    yield "Sweep, 40 radii on 100 points", sweep(100, 40, method="greedy")
    yield "Sweep, 8 radii on 100,000 points", sweep(100_000, 8, method="greedy")
    yield "k-d tree, 200,000 points in 5-d", join(np.random.default_rng(0).random((200_000, 5)), 0.1)
    yield "Matrix product, 30,000 points in 64-d", join(np.random.default_rng(0).random((30_000, 64)), 2.5)
    yield "Search, 3,000 points", search(3000)


def main():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with LocalCluster(n_workers=THREADS, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        points, eps = uniform(20_000)
        for where in None, client:  # loads the kernels in every process
            lc.parse(VQ).sweep(points, {"eps": [eps] * THREADS}, time_limit=2, cluster=where)
        table = Table("Work (met if the results are equal)", "Threads, s", "Cluster, s", "Ratio")
        for name, job in jobs():
            here, expected = best_time(lambda job=job: job(threads=THREADS), 1)
            there, found = best_time(lambda job=job: job(threads=THREADS, cluster=client), 1)
            table.row(name, f"{here:.2f}", f"{there:.2f}", f"{there / here:.2f}", met=found == expected)
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
