"""Free centres under `haversine`, against a search of all the places where two rims cross."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

import logicover as lc

SPEC = lc.parse("set X at(lon, lat)\nchoose S ⊆ space(X)\n∀ x ∈ X: ∃ c ∈ S: haversine(x, c) ≤ x.km")


def fewest(lat, lon, km):
    a, b, heights = np.radians(lat), np.radians(lon), np.cos(km / 6371.0088)
    points = np.column_stack([np.cos(a) * np.cos(b), np.cos(a) * np.sin(b), np.sin(a)])
    places = list(points)
    for pair in map(list, combinations(range(len(points)), 2)):
        foot, axis = np.linalg.lstsq(points[pair], heights[pair])[0], np.cross(*points[pair])
        if foot @ foot < 1:
            places += [foot + sign * axis * np.sqrt((1 - foot @ foot) / (axis @ axis)) for sign in (1, -1)]
    inside = points @ np.transpose(places) >= heights[:, None] - 1e-11
    ones = np.ones(len(places))
    return round(milp(ones, constraints=LinearConstraint(inside, lb=1), integrality=ones).fun)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("lats", "lons", "radii"),
    [((-3, 3), (176, 184), (50, 200)), ((80, 90), (-180, 180), (200, 600)), ((-90, 90), (-180, 180), (3000, 11000))],
    ids=["date line", "pole", "whole globe"],
)
def test_the_fewest_are_found_and_proved(seed, lats, lons, radii):
    lat, lon, km = (np.random.default_rng([seed, k]).uniform(*ends, 14) for k, ends in enumerate((lats, lons, radii)))
    result = SPEC.solve({"X": {"lat": lat, "lon": lon, "km": km}})
    assert (result.status, result.objective) == ("optimal", fewest(lat, lon, km))
    assert (np.abs(result.selected["S"]) <= [90, 180]).all()
    assert result.table()["lat"].to_pylist() == [centre[0] for centre in result.selected["S"]]


@pytest.mark.parametrize(("km", "count"), [(0, 2), (1e-4, 2), (25_000, 1), (np.inf, 1)])
def test_extreme_radii(km, count):
    result = SPEC.solve({"X": {"lat": [10.1, 10.1, -70.3], "lon": [180, -180, 3.3], "km": [km] * 3}})
    assert (result.objective, result.bound) == (count, count)


def test_two_distances_cannot_place_one_centre():
    with pytest.raises(lc.SpecError, match="one distance"):
        lc.parse("set X\nchoose S ⊆ space(X)\n∀ x ∈ X: ∃ c ∈ S: haversine(x, c) ≤ 1 ∨ dist(x, c) ≤ 1")
