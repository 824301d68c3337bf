"""Writes the examples' synthetic data: `python examples/make_data.py [FOLDER]`."""

import csv
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyogrio
import shapely

DESCRIPTOR_LENGTH = 6


def write_table(file: Path, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    file.parent.mkdir(exist_ok=True)
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header, *rows])


def write_points(file: Path, random: np.random.RandomState) -> None:
    """Uniform points in the unit square, labelled by their side of its diagonal."""
    points = random.uniform(size=(200, 2))
    np.savez(file, X=points, y=(points[:, 0] > points[:, 1]).astype(np.int64))


def write_patches(file: Path, random: np.random.RandomState) -> None:
    """Each view shows some of its object's parts, the background that both objects share, and one glint."""
    background = random.uniform(-1, 1, (3, DESCRIPTOR_LENGTH))
    rows = []
    for name in ("cup", "pear"):
        parts = random.uniform(-1, 1, (5, DESCRIPTOR_LENGTH))
        for view in range(6):
            glint = random.uniform(-1, 1, DESCRIPTOR_LENGTH)
            seen = np.vstack([parts[random.permutation(5)[:4]], background, glint])
            for patch in seen + random.normal(0, 0.06, seen.shape):
                rows.append([name, view, *(f"{value:.3f}" for value in patch)])
    write_table(file, ["object", "view", *(f"d{axis}" for axis in range(DESCRIPTOR_LENGTH))], rows)


def write_cover(file: Path, random: np.random.RandomState) -> None:
    """OR-Library's format: the sizes, the columns' costs, then each row's count and columns."""
    rows, columns = 20, 30
    lines = [[rows, columns], random.randint(1, 10, columns)]
    for size in random.randint(3, 7, rows):
        lines.append([size, *sorted(random.permutation(columns)[:size] + 1)])
    file.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines), encoding="utf-8")


def write_region(folder: Path, random: np.random.RandomState) -> None:
    """Towns in a square of 100 km, and a site in each cell of a 4 by 3 grid over it."""
    names = [
        start + end for start in ("Ash", "Elm", "Fen", "Oak", "Rye", "Yew") for end in ("by", "ford", "ham", "ton")
    ]
    towns = [[name, *random.randint(0, 101, 2), 100 * int(random.lognormal(3, 0.7))] for name in names]
    write_table(folder / "towns.csv", ["name", "x", "y", "people"], towns)
    sites = []
    for name, cell in zip("ABCDEFGHIJKL", np.ndindex(4, 3), strict=True):
        place = ((cell + random.uniform(0.2, 0.8, 2)) * [25, 33]).astype(int)
        thousands = random.randint(8, 21)
        sites.append([name, *place, 3 * thousands + random.randint(10, 40), 1000 * thousands])
    write_table(folder / "sites.csv", ["name", "x", "y", "rent", "capacity"], sites)


def write_reserve(folder: Path, random: np.random.RandomState) -> None:
    """A 4 by 4 grid of parcels. Each species thins out with the distance from a home of its own."""
    places = {f"{'abcd'[x]}{y + 1}": (x, y) for x, y in np.ndindex(4, 4)}
    uses = {"a1": "park", "b3": "town", "c2": "town"}
    parcels = [[name, *place, random.randint(10, 40), uses.get(name, "farm")] for name, place in places.items()]
    write_table(folder / "parcels.csv", ["name", "x", "y", "price", "use"], parcels)
    habitat = []
    for species in ("crane", "newt", "orchid", "otter", "owl"):
        home = random.uniform(-0.5, 3.5, 2)
        for name, place in places.items():
            hectares = int(random.uniform(40, 80) * np.exp(-((home - place) ** 2).sum() / 2))
            if hectares >= 3:
                habitat.append([name, species, hectares])
    write_table(folder / "habitat.csv", ["parcel", "species", "hectares"], habitat)


def write_town(folder: Path, random: np.random.RandomState) -> None:
    """A bent grid of streets with two fast roads, and a river with two bridges."""
    cells = list(np.ndindex(20, 14))
    places = np.array(cells) + random.uniform(-0.28, 0.28, (len(cells), 2))
    places[:, 0] += np.sin(places[:, 1] / 3)

    def degrees(place: np.ndarray) -> list[str]:
        return [f"{48.5 + place[1] * 0.0027:.5f}", f"{9 + place[0] * 0.0041:.5f}"]

    write_table(folder / "junctions.csv", ["id", "lat", "lon"], ([k, *degrees(p)] for k, p in enumerate(places)))
    roads = []
    for u, (x, y) in enumerate(cells):
        for other in (x + 1, y), (x, y + 1):
            is_fast = y == other[1] == 3 or x == other[0] == 14
            is_bridged = (x, other[0]) != (8, 9) or y in (3, 11)
            if other in cells and is_bridged and (is_fast or x == 8 or random.uniform() > 0.12):
                v = cells.index(other)
                roads.append([u, v, f"{np.hypot(*(places[u] - places[v])) * (0.4 if is_fast else 0.9):.2f}"])
    write_table(folder / "minutes.csv", ["u", "v", "minutes"], roads)
    homes, sites = (
        places[random.permutation(len(cells))[:count]] + random.uniform(-0.15, 0.15, (count, 2)) for count in (120, 24)
    )
    write_table(folder / "homes.csv", ["id", "lat", "lon"], ([k, *degrees(p)] for k, p in enumerate(homes)))
    rows = [[chr(65 + k), *degrees(p), random.randint(20, 40), "no" if k else "yes"] for k, p in enumerate(sites)]
    write_table(folder / "sites.csv", ["name", "lat", "lon", "cost", "built"], rows)


def write_valley(file: Path, random: np.random.RandomState) -> None:
    """Four-sided parcels in UTM zone 32, and round habitats that take no notice of them."""
    corners = np.stack(np.meshgrid(np.arange(9), np.arange(6), indexing="ij"), axis=2)
    corners = np.rint([500_000, 5_370_000] + 500 * (corners + random.uniform(-0.3, 0.3, corners.shape)))
    cells = list(np.ndindex(8, 5))
    uses = {(1, 0): "park", **dict.fromkeys([(3, 1), (3, 2), (4, 2), (4, 3)], "village")}
    parcels = {
        "name": [f"{chr(97 + x)}{y + 1}" for x, y in cells],
        "price": random.randint(10, 60, len(cells)),
        "use": [uses.get(cell, "farm") for cell in cells],
        "geometry": [shapely.Polygon(corners[[x, x + 1, x + 1, x], [y, y, y + 1, y + 1]]).wkb for x, y in cells],
    }
    homes = {"crane": (2, 4), "newt": (6, 1), "otter": (7, 4)}
    discs = [shapely.Point(corners[home]).buffer(random.uniform(400, 480), quad_segs=4) for home in homes.values()]
    habitats = {"species": list(homes), "geometry": [shapely.set_precision(disc, 1).wkb for disc in discs]}
    file.unlink(missing_ok=True)
    for name, columns in ("parcels", parcels), ("habitats", habitats):
        pyogrio.write_arrow(pa.table(columns), file, name, "GPKG", "geometry", "Polygon", "EPSG:32632")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "data"
    # RandomState's stream, unlike default_rng's, is the same in every version of NumPy.
    write_points(folder / "points.npz", np.random.RandomState(0))
    write_patches(folder / "patches.csv", np.random.RandomState(1))
    write_cover(folder / "cover.txt", np.random.RandomState(2))
    write_region(folder / "region", np.random.RandomState(3))
    write_reserve(folder / "reserve", np.random.RandomState(4))
    write_town(folder / "town", np.random.RandomState(5))
    write_valley(folder / "valley.gpkg", np.random.RandomState(6))
