"""The patches of two objects of ETH-80, their descriptors, and what each really shows."""

import itertools
from typing import NamedTuple

import numpy as np
from matplotlib.image import imread
from scipy.spatial.distance import cdist

SIDE = 16  # pixels
BACKGROUND = 0  # the objects are 1 and 2
VIEWS = {"training": (0, 3, 5, 8, 11, 13), "selection": (1, 7, 12), "test": (2, 6, 10, 15)}  # of 16, round the object


class Patches(NamedTuple):
    pixels: np.ndarray  # patch, row, column, colour
    object: np.ndarray  # in the image that the patch is from
    view: np.ndarray
    truth: np.ndarray  # the object if it fills half of the patch, and else the background


def read_patches(folders, views):
    parts = []
    for number, folder in enumerate(folders, 1):
        files = sorted(folder.glob("*-090-*.png"))
        if len(files) != 16:
            raise SystemExit(f"{folder} has {len(files)} views in the object's plane (*-090-*.png), and 16 are needed")
        for view in views:
            pixels = _cut(imread(files[view])[..., :3])
            mask = _cut(np.atleast_3d(imread(folder / "maps" / f"{files[view].stem}-map.png"))[..., :1])
            ones = np.ones(len(pixels), int)
            parts.append((pixels, number * ones, view * ones, number * (mask.mean(axis=(1, 2, 3)) >= 0.5)))
    return Patches(*map(np.concatenate, zip(*parts, strict=True)))


def _cut(image):
    across = len(image) // SIDE
    return image.reshape(across, SIDE, across, SIDE, -1).swapaxes(1, 2).reshape(across**2, SIDE, SIDE, -1)


def raw_pixels(pixels):
    """At half the resolution."""
    return pixels.reshape(len(pixels), SIDE // 2, 2, SIDE // 2, 2, 3).mean(axis=(2, 4)).reshape(len(pixels), -1)


def colour_histograms(pixels):
    """Soft, with four levels a colour, so blind to a turn or a shift. Between roots, `dist` is Hellinger's distance."""
    bins = np.array(list(itertools.product(np.linspace(0, 1, 4), repeat=3)))
    histograms = []
    for patch in pixels:
        votes = np.exp(-cdist(patch.reshape(-1, 3), bins, "sqeuclidean") / (2 * (1 / 6) ** 2))
        histograms.append((votes / votes.sum(axis=1, keepdims=True)).mean(axis=0))
    return np.sqrt(histograms)
