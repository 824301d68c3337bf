"""Figure 1 of Sinz and Schölkopf: discriminative and shared VQ on 200 uniform points."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

import logicover as lc

EXAMPLES = Path(__file__).parents[1]
COLOURS = np.array(["#0072b2", "#e69f00"])
PARAMS = {"eps": 0.1, "delta": 0.2}


def draw(axes, points, labels, result):
    """A filled point needs a prototype, and a hollow one is exempt."""
    needy = np.isin(np.arange(len(points)), result.assign()["row"])
    axes.plot([0, 1], [0, 1], color="0.8", linewidth=1, zorder=0)
    axes.scatter(*points[needy].T, s=14, color=COLOURS[labels[needy]])
    axes.scatter(*points[~needy].T, s=14, facecolor="none", edgecolor=COLOURS[labels[~needy]], linewidth=0.7)
    for member in result.selected["S"]:
        axes.add_patch(Circle(points[member], PARAMS["eps"], color=COLOURS[labels[member]], alpha=0.15))
    axes.scatter(*points[result.selected["S"]].T, s=60, facecolor="none", edgecolor="black")
    axes.set(aspect="equal", xlim=(-0.1, 1.1), ylim=(-0.1, 1.1), xticks=[0, 1], yticks=[0, 1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default=EXAMPLES / "data/points.npz", help="X and y; see make_data.py")
    parser.add_argument("--plot", default="figure1.png")
    options = parser.parse_args()
    data, figure = dict(np.load(options.data)), Figure((9, 4.9), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), ("discriminative", "shared"), strict=True):
        result = lc.load(EXAMPLES / f"{name}_vq.lc").solve(data, PARAMS)
        print(title := f"{name.capitalize()} VQ: {result.objective} prototypes, {result.status}")
        draw(axes, data["X"], np.unique(data["y"], return_inverse=True)[1], result)
        axes.set_title(title)
    figure.savefig(options.plot, dpi=90)


if __name__ == "__main__":
    main()
