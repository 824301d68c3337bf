"""Areas and lengths on the WGS 84 ellipsoid, of geometries in longitude and latitude. Edges are geodesics."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import shapely
from pyproj import Geod

_WGS84 = Geod(ellps="WGS84")
_LINE, _POLYGON, _FIRST_COLLECTION = 1, 3, 4  # Shapely's type ids; 2 is a ring


def simple_parts(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points, lines and polygons, each with the position of the geometry that it is part of."""
    owners = np.arange(len(geometries))
    while (shapely.get_type_id(geometries) >= _FIRST_COLLECTION).any():
        geometries, among = shapely.get_parts(geometries, return_index=True)
        owners = owners[among]
    return geometries, owners


def areas(geometries: np.ndarray) -> np.ndarray:
    """In km², whichever way the rings run."""
    parts, owners = simple_parts(geometries)
    rings, polygons = shapely.get_rings(parts, return_index=True)
    x, y = np.ascontiguousarray(shapely.get_coordinates(rings).T)
    ends = pairwise([0, *np.cumsum(shapely.get_num_coordinates(rings)).tolist()])
    sizes = np.abs([_WGS84.polygon_area_perimeter(x[start:stop], y[start:stop])[0] for start, stop in ends])
    is_outer = np.diff(polygons, prepend=-1) > 0
    return np.bincount(owners[polygons], np.where(is_outer, sizes, -sizes), len(geometries)) / 1e6


def lengths(geometries: np.ndarray) -> np.ndarray:
    """In km, of lines and of all the rings of polygons."""
    parts, owners = simple_parts(geometries)
    rings, polygons = shapely.get_rings(parts, return_index=True)
    is_line = (shapely.get_type_id(parts) >= _LINE) & (shapely.get_type_id(parts) < _POLYGON)
    owners = np.append(owners[polygons], owners[is_line])
    xy, lines = shapely.get_coordinates(np.append(rings, parts[is_line]), return_index=True)
    steps = np.flatnonzero(lines[1:] == lines[:-1])
    metres = _WGS84.inv(*xy[steps].T, *xy[steps + 1].T)[2]
    return np.bincount(owners[lines[steps]], metres, len(geometries)) / 1e3
