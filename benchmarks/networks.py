"""Times grounding on road networks and layers, beside SciPy's `dijkstra` and GeoPandas's `sjoin`."""

import math
import sys
from functools import partial

import geopandas
import numpy as np
import shapely
from common import Table, best_time, peak_of
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay, cKDTree

import logicover as lc

STATIONS = lc.parse("""
param limit
set Junctions, Homes, Sites
data minutes[Junctions, Junctions]
let junction(p) = argmin(j ∈ Junctions: dist(j, p))
choose S ⊆ Sites
∀ h ∈ Homes: ∃ s ∈ S: path(minutes, junction(s), junction(h)) ≤ limit
""")
JUNCTIONS, HOMES, SITES, LIMIT = 200_000, 50_000, 10_000, 8.0
SOURCES_A_BATCH = 64


def town(scale):
    """A triangulation whose roads take different times each way. Its density is the same at any scale."""
    rng, side = np.random.default_rng(0), math.sqrt(scale)
    junctions, homes, sites = (side * rng.random((int(scale * count), 2)) for count in (JUNCTIONS, HOMES, SITES))
    starts, heads = Delaunay(junctions).vertex_neighbor_vertices
    lengths = np.linalg.norm(np.repeat(junctions, np.diff(starts), axis=0) - junctions[heads], axis=1)
    minutes = csr_array((lengths * rng.uniform(100, 300, len(heads)), heads, starts))
    minutes.sort_indices()
    return {"Junctions": junctions, "Homes": homes, "Sites": sites, "minutes": minutes}


def pairs(spec, data, params=None):
    return spec.compile(data, params).A.nnz


def pairs_by_scipy(data):
    tree = cKDTree(data["Junctions"])
    homes, sites = (tree.query(data[name])[1] for name in ("Homes", "Sites"))
    batches = np.array_split(sites, len(sites) // SOURCES_A_BATCH)
    reached = [csr_array(dijkstra(data["minutes"], indices=some, limit=LIMIT)[:, homes] <= LIMIT) for some in batches]
    return vstack(reached).T.tocsr().nnz


def cells(count):
    """Voronoi cells of about a square kilometre."""
    side = 1000 * math.sqrt(count)
    seeds = shapely.multipoints(side * np.random.default_rng(0).random((count, 2)))
    shapes = shapely.clip_by_rect(shapely.get_parts(shapely.voronoi_polygons(seeds)), 0, 0, side, side)
    return geopandas.GeoDataFrame(geometry=shapes, crs="EPSG:32632")


def pairs_by_sjoin(left, right, predicate):
    """On copies, since a frame keeps the index that it has built."""
    copies = (geopandas.GeoDataFrame(geometry=np.array(each.geometry), crs=each.crs) for each in (left, right))
    return len(geopandas.sjoin(*copies, predicate=predicate))


def main():
    table = Table("Work", "Ours", "Baseline", "Ratio", "Target")
    large, small = (partial(pairs, STATIONS, town(scale), {"limit": LIMIT}) for scale in (1, 0.1))
    (ours, found), (theirs, expected) = best_time(large, 3), best_time(partial(pairs_by_scipy, large.args[1]), 1)
    assert found == expected
    figures = f"{ours:.3g} s", f"{theirs:.3g} s", f"{theirs / ours:.1f}× faster"
    table.row(f"Stations, {found:,} pairs", *figures, "≥ 5×", met=theirs >= 5 * ours)
    tenth = best_time(small, 5)[0]
    table.row(
        "Time at 10× the network",
        f"{ours:.3g} s",
        f"{tenth:.3g} s",
        f"{ours / tenth:.1f}×",
        "≤ 13×",
        met=ours <= 13 * tenth,
    )
    most, least = (peak_of(work) / 1e6 for work in (large, small))
    table.row(
        "Memory at 10× the network",
        f"{most:.0f} MB",
        f"{least:.0f} MB",
        f"{most / least:.1f}×",
        "≤ 13×",
        met=most <= 13 * least,
    )

    zones, parcels = cells(10_000), cells(100_000)
    points = shapely.points(1e5 * np.random.default_rng(1).random((1_000_000, 2)))
    for name, predicate, left, right in [
        (
            "1,000,000 points within 10,000 polygons",
            "within",
            geopandas.GeoDataFrame(geometry=points, crs=zones.crs),
            zones,
        ),
        ("The neighbours of 100,000 polygons", "touches", parcels, parcels),
    ]:
        spec = lc.parse(f"set A, B\nchoose S ⊆ B\n∀ a ∈ A: ∃ b ∈ S: {predicate}(a, b)")
        ours, found = best_time(partial(pairs, spec, {"A": left, "B": right}), 3)
        theirs, expected = best_time(partial(pairs_by_sjoin, left, right, predicate), 3)
        assert found == expected
        table.row(name, f"{ours:.3g} s", f"{theirs:.3g} s", f"{ours / theirs:.2f}×", "≤ 1.5×", met=ours <= 1.5 * theirs)
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
