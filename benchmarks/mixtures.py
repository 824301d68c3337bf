"""Mixtures on the USPS digits beside plain EM, and convex clustering of many points."""

import argparse
import resource
import sys
import time

import numpy as np
from common import Table, best_time, uniform

import logicover as lc

SIGMAS = (440, 460, 480, 500, 520, 540)
OPTIMA = (-6.2505, -6.0341, -5.7784, -5.4978, -5.2083, -4.9198)
EM_FROM_ALL_POINTS = (-5.1019, -4.7110, -4.3511, -4.0228, -3.7258, -3.4582)
RADII = (800, 1000, 1200, 1400, 1600, 1800)


def mixture(over, kernel, objective):
    return lc.parse(f"param h\nset X\nchoose mixture Q over {over} with {kernel}(h)\nmaximize {objective}(Q, X)")


def plain_em(points, sigma, gap):
    """The steps that EM on the weights takes to prove this gap."""
    norms = np.square(points).sum(axis=1)
    kernel = np.exp((2 * points @ points.T - norms - norms[:, None]) / (2 * sigma**2))
    weights, steps = np.full(len(points), 1 / len(points)), 0
    while np.log((scores := (1 / (kernel @ weights)) @ kernel / len(points)).max()) > gap:
        weights, steps = weights * scores, steps + 1
        weights[weights < 1e-100] = 0  # subnormal numbers would slow it unfairly
    return steps


def convex(digits):
    spec = mixture("X", "gaussian", "loglik")
    table = Table("σ", "Optimum", "Ours", "Proved gap", "Seconds", "EM steps", "EM seconds", "Sooner", "EM to 1e-6")
    for sigma, optimum in zip(SIGMAS, OPTIMA, strict=True):
        seconds, result = best_time(lambda sigma=sigma: spec.solve({"X": digits}, {"h": sigma}), 3)
        gap = result.bound - result.objective
        slower, steps = best_time(lambda sigma=sigma, gap=gap: plain_em(digits, sigma, gap), 1)
        met = result.status == "optimal" and abs(result.objective - optimum) <= 2e-4 and slower >= 10 * seconds
        figures = f"{gap:.0e}", f"{seconds:.2f}", f"{steps:,}", f"{slower:.1f}", f"{slower / seconds:.0f}×"
        looser = best_time(lambda sigma=sigma: plain_em(digits, sigma, 1e-6), 1)[0]
        table.row(sigma, f"{optimum:.4f}", f"{result.objective:.4f}", *figures, f"{looser:.1f}", met=met)
    return table


def free(digits):
    spec = mixture("space(X)", "gaussian", "loglik")
    table = Table("σ", "EM from all points", "Ours", "Centres", "Seconds")
    for sigma, target in zip(SIGMAS, EM_FROM_ALL_POINTS, strict=True):
        seconds, result = best_time(lambda sigma=sigma: spec.solve({"X": digits}, {"h": sigma}, time_limit=58), 1)
        figures = f"{result.objective:.4f}", len(result.selected["Q"]), f"{seconds:.0f}"
        table.row(sigma, f"{target:.4f}", *figures, met=result.objective >= target - 1e-4 and seconds <= 60)
    return table


def margin(digits):
    table = Table("h", "ρ, finite", "Prototypes", "ρ, free", "Prototypes", "Seconds, free")
    for radius in RADII:
        finite, anywhere = (
            mixture(over, "disc", "margin").solve({"X": digits}, {"h": radius}, time_limit=30)
            for over in ("X", "space(X)")
        )
        figures = [cell for r in (finite, anywhere) for cell in (f"{r.objective:.5f}", len(r.selected["Q"]))]
        met = finite.status == "optimal" and anywhere.objective >= finite.objective * (1 - 1e-9)
        table.row(radius, *figures, f"{sum(anywhere.seconds.values()):.0f}", met=met)
    return table


def large():
    points, started = uniform(20_000)[0], time.perf_counter()
    result = mixture("X", "gaussian", "loglik").solve({"X": points}, {"h": 0.05}, time_limit=58)
    seconds, gap = time.perf_counter() - started, result.bound - result.objective
    gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
    table = Table("Points", "Value", "Proved gap", "Centres", "Seconds", "Peak GiB")
    figures = f"{result.objective:.6f}", f"{gap:.0e}", len(result.selected["Q"]), f"{seconds:.1f}", f"{gib:.2f}"
    table.row("20,000", *figures, met=gap <= 1e-4 and seconds <= 60 and gib <= 2)
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("digits", help="an .npz whose X holds 1,100 USPS digits; see examples/README.md")
    parser.add_argument("--only", choices=["large", "convex", "free", "margin"])
    options = parser.parse_args()
    digits = np.load(options.digits)["X"].astype(np.float64)
    parts = {"large": lambda digits: large(), "convex": convex, "free": free, "margin": margin}
    tables = [part(digits) for name, part in parts.items() if options.only in (None, name)]
    return int(any(table.missed for table in tables))


if __name__ == "__main__":
    sys.exit(main())
