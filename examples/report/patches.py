"""The robust patches of Sinz and Schölkopf, with raw pixels and with colour histograms.

FOLDER holds `car1/` and `cow1/` of the ETH-80 image set (Leibe and Schiele, 2003; the 256 × 256 crops), each with its
masks in `maps/`. One copy is the repository chenchkx/ETH-80.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from patch_data import BACKGROUND, VIEWS, colour_histograms, raw_pixels, read_patches
from scipy.spatial.distance import cdist, pdist, squareform

import logicover as lc

SPEC = lc.load(Path(__file__).parents[1] / "robust_patches.lc")
DESCRIPTORS = {"Raw pixels": raw_pixels, "Colour histograms": colour_histograms}
COLOURS = ListedColormap(["#9ecae1", "#d62728", "#2ca02c"])  # the report's: background, car, cow


def score(predicted, truth):
    """Recall + precision − fall-out, summed over both objects: at best 4."""
    total = 0.0
    for number in 1, 2:
        said, real = predicted == number, truth == number
        hits = (said & real).sum()
        total += hits / max(real.sum(), 1) + hits / max(said.sum(), 1) - (said & ~real).sum() / max((~real).sum(), 1)
    return total


def predict(distances, objects, members, eps):
    """From the distances to the training patches: the object of the nearest member within `eps`."""
    if not members:
        return np.full(len(distances), BACKGROUND)
    near = distances[:, members]
    return np.where(near.min(axis=1) <= eps, objects[members][near.argmin(axis=1)], BACKGROUND)


def grid_of(vectors, training, steps):
    """Every point of the grid, but for one that asks for the same patches and radius as an earlier one, or for none."""
    pairs = pdist(vectors)
    distances, levels = squareform(pairs), np.quantile(pairs, np.array(steps) / 20)
    alike = np.equal.outer(training.object, training.object)
    to_other_object = np.where(alike, np.inf, distances).min(axis=1)
    to_other_view = np.where(alike & np.not_equal.outer(training.view, training.view), distances, np.inf).min(axis=1)
    grid = {}
    for delta, sigma, step in itertools.product(levels, levels, steps):
        if (needy := (to_other_object >= delta) & (to_other_view <= sigma)).any():
            eps = sigma * step / 10
            grid.setdefault((needy.tobytes(), eps), {"delta": delta, "sigma": sigma, "eps": eps})
    return list(grid.values())


def experiment(name, sets, steps, method):
    """Prints a line of the table, and gives the predictions for each set."""
    vectors, training = {role: DESCRIPTORS[name](patches.pixels) for role, patches in sets.items()}, sets["training"]
    distances = {role: cdist(some, vectors["training"]) for role, some in vectors.items()}
    data = {"Patches": {"object": training.object, "view": training.view, "descriptor": vectors["training"]}}

    def predicted(role, params, members):
        return predict(distances[role], training.object, members, params["eps"])

    grid = grid_of(vectors["training"], training, steps)
    if not grid:
        raise SystemExit(f"{name}: no patch is both distinctive and robust, anywhere on the grid")
    codebooks = ((params, SPEC.solve(data, params, method=method).selected["S"]) for params in grid)
    params, members = max(codebooks, key=lambda book: score(predicted("selection", *book), sets["selection"].truth))
    predictions = {role: predicted(role, params, members) for role in sets}
    cells = [name, len(grid), *(f"{value:.3g}" for value in params.values()), len(members)]
    cells += [f"{score(predictions[role], sets[role].truth):.2f}" for role in sets]
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    return predictions


def draw(sets, predictions, file):
    """Each patch in the colour of its class, under the outline of the patches that really show the object."""
    figure = Figure((11, 1.15 * 2 * len(predictions) + 0.9), layout="constrained")
    for panel, (name, by_role) in zip(figure.subfigures(len(predictions)), predictions.items(), strict=True):
        panel.suptitle(name)
        columns = [(role, view) for role in ("training", "test") for view in VIEWS[role]]
        for row, number in zip(panel.subplots(2, len(columns)), (1, 2), strict=True):
            for axes, (role, view) in zip(row, columns, strict=True):
                own = (sets[role].object == number) & (sets[role].view == view)
                side = round(own.sum() ** 0.5)
                axes.imshow(by_role[role][own].reshape(side, side), cmap=COLOURS, vmin=0, vmax=2, extent=(0, 1, 1, 0))
                outline = np.kron(sets[role].truth[own].reshape(side, side) > 0, np.ones((8, 8)))
                axes.contour(outline, [0.5], colors="black", linewidths=0.7, extent=(0, 1, 0, 1))
                axes.set(xticks=[], yticks=[], xlabel=role if number == 2 else "")
    figure.savefig(file, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--quick", action="store_true", help="try two values of each param, and not ten")
    parser.add_argument("--method", default="greedy", help="how each cover is solved")
    parser.add_argument("--plot", default="patches.png")
    options = parser.parse_args()
    folders, steps = [options.folder / "car1", options.folder / "cow1"], (5, 10) if options.quick else range(1, 11)
    sets = {role: read_patches(folders, views) for role, views in VIEWS.items()}
    print("| Descriptor | Distinct covers | δ | σ | ε | Codebook | Training | Selection | Test |\n" + "|---" * 9 + "|")
    draw(sets, {name: experiment(name, sets, steps, options.method) for name in DESCRIPTORS}, options.plot)


if __name__ == "__main__":
    main()
