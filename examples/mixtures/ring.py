"""Nowozin and Bakır's ring: centres from the training points, from a grid of 900, and from anywhere."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

import logicover as lc

HERE = Path(__file__).parent


def ring_and_blobs():
    """A blob has a point near its mean. A ring has none near its own."""
    random = np.random.default_rng(0)
    angles = random.uniform(0, 2 * np.pi, 60)
    ring = 0.2 * np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal([0.33, 0.65], 0.012, (60, 2))
    return np.vstack([ring, random.normal([0.85, 0.8], 0.05, (20, 2)), random.normal([0.75, 0.17], 0.05, (20, 2))])


def grid(side):
    return np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 2), axis=-1)


def draw(axes, title, points, result):
    centres, weights = (np.array(result.mixture["Q"][key]) for key in ("centres", "weights"))
    mesh = grid(120) * 1.2 - 0.1
    response = np.exp(-cdist(mesh.reshape(-1, 2), centres, "sqeuclidean") / (2 * result.params["h"] ** 2)) @ weights
    axes.contour(mesh[..., 0], mesh[..., 1], response.reshape(120, 120), 8, cmap="Blues", linewidths=1)
    axes.scatter(*points.T, s=8, color="0.3")
    axes.scatter(*centres.T, s=20 + 500 * weights, color="tab:red", edgecolor="white", zorder=3)
    axes.set(title=f"{title}\n{result.objective:.4f} with {len(weights)} centres", aspect="equal", xticks=[], yticks=[])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", default="ring.png")
    options = parser.parse_args()
    points, figure = ring_and_blobs(), Figure((10, 3.9), layout="constrained")
    data = {"X": points}
    cases = {
        "Training points": ("convex_clustering.lc", data),
        "A grid of 900": ("other_candidates.lc", data | {"Z": grid(30).reshape(-1, 2)}),
        "Anywhere": ("infinite_exemplars.lc", data),
    }
    for axes, (title, (spec, given)) in zip(figure.subplots(1, 3), cases.items(), strict=True):
        result = lc.load(HERE / spec).solve(given, {"h": 0.15})
        print(f"{title}: log-likelihood {result.objective:.4f}, {len(result.selected['Q'])} centres")
        draw(axes, title, points, result)
    figure.savefig(options.plot, dpi=90)


if __name__ == "__main__":
    main()
