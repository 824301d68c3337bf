"""Nowozin and Bakır's experiments on 1,100 USPS digits: the table of likelihoods, and the plots against kernel VQ.

DIGITS is `usps_all.mat` from Sam Roweis's "Data for MATLAB hackers", or an `.npz` whose X has a digit in each row.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.io import loadmat

import logicover as lc

HERE = Path(__file__).parent
SLIDES = {  # σ: convex clustering, infinite exemplars
    440: (-6.3356, -5.1370),
    460: (-6.1269, -4.7424),
    480: (-5.8705, -4.3796),
    500: (-5.5813, -4.0499),
    520: (-5.2780, -3.7499),
    540: (-4.9779, -3.4788),
}
RADII = range(800, 2001, 200)


def read_digits(path):
    """Pixels from 0 to 255, and of `usps_all.mat` the first 110 of each class."""
    return loadmat(path)["data"][:, :110].T.reshape(1100, 256) if path.endswith(".mat") else np.load(path)["X"]


def likelihoods(data, seconds):
    print("| σ | Convex clustering | The slides' | Infinite exemplars | The slides' |\n|---|---|---|---|---|")
    specs = [lc.load(HERE / name) for name in ("convex_clustering.lc", "infinite_exemplars.lc")]
    for sigma, theirs in SLIDES.items():
        finite, free = (spec.solve(data, {"h": sigma}, time_limit=seconds).objective for spec in specs)
        print(f"| {sigma} | {finite:.4f} | {theirs[0]:.4f} | {free:.4f} | {theirs[1]:.4f} |", flush=True)


def margins(data, seconds, file):
    figure = Figure((9, 3.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    for label, name in ("Kernel VQ", "kernel_vq.lc"), ("Centres anywhere", "free_kernel_vq.lc"):
        results = [lc.load(HERE / name).solve(data, {"h": h}, time_limit=seconds) for h in RADII]
        counts = [len(result.selected["Q"]) for result in results]
        print(f"{label}: ρ {' '.join(f'{result.objective:.4g}' for result in results)}; prototypes {counts}")
        left.plot(RADII, [result.objective for result in results], "o-", label=label)
        right.plot(RADII, counts, "o-")
    left.set(xlabel="largest distortion h", ylabel="margin ρ", yscale="log")
    right.set(xlabel="largest distortion h", ylabel="prototypes")
    left.legend()
    figure.savefig(file, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("digits", metavar="DIGITS")
    parser.add_argument("--seconds", type=float, default=30, help="for each solve")
    parser.add_argument("--plot", default="usps.png")
    options = parser.parse_args()
    data = {"X": read_digits(options.digits)}
    likelihoods(data, options.seconds)
    margins(data, options.seconds, options.plot)


if __name__ == "__main__":
    main()
