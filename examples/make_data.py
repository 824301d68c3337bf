"""Writes the examples' synthetic data: `python examples/make_data.py [FOLDER]`."""

import csv
import sys
from pathlib import Path

import numpy as np

DESCRIPTOR_LENGTH = 6


def write_points(file: Path, random: np.random.RandomState) -> None:
    """Uniform points in the unit square, labelled by their side of its diagonal."""
    points = random.uniform(size=(200, 2))
    np.savez(file, X=points, y=(points[:, 0] > points[:, 1]).astype(np.int64))


def write_patches(file: Path, random: np.random.RandomState) -> None:
    """Each view shows some of its object's parts, the background that both objects share, and one glint."""
    background = random.uniform(-1, 1, (3, DESCRIPTOR_LENGTH))
    with file.open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream, lineterminator="\n")
        table.writerow(["object", "view", *(f"d{axis}" for axis in range(DESCRIPTOR_LENGTH))])
        for name in ("cup", "pear"):
            parts = random.uniform(-1, 1, (5, DESCRIPTOR_LENGTH))
            for view in range(6):
                glint = random.uniform(-1, 1, DESCRIPTOR_LENGTH)
                seen = np.vstack([parts[random.permutation(5)[:4]], background, glint])
                for patch in seen + random.normal(0, 0.06, seen.shape):
                    table.writerow([name, view, *(f"{value:.3f}" for value in patch)])


def write_cover(file: Path, random: np.random.RandomState) -> None:
    """OR-Library's format: the sizes, the columns' costs, then each row's count and columns."""
    rows, columns = 20, 30
    lines = [[rows, columns], random.randint(1, 10, columns)]
    for size in random.randint(3, 7, rows):
        lines.append([size, *sorted(random.permutation(columns)[:size] + 1)])
    file.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "data"
    # RandomState's stream, unlike default_rng's, is the same in every version of NumPy.
    write_points(folder / "points.npz", np.random.RandomState(0))
    write_patches(folder / "patches.csv", np.random.RandomState(1))
    write_cover(folder / "cover.txt", np.random.RandomState(2))
