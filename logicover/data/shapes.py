"""Columns of geometries, their coordinate reference systems, and the points that stand for them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from logicover.data.columns import BaseColumn, Kind, texts_of
from logicover.data.instance import Texts
from logicover.data.origin import Origin
from logicover.errors import DataError, missing_extra

DEGREES = "OGC:CRS84"  # longitude and latitude on WGS 84


def library(name: str, file: str | None = None) -> ModuleType:
    with missing_extra("geo", "a layer" if file else "a shape", file):
        return import_module(name)


class ShapeColumn(BaseColumn):
    """A Shapely geometry a row. Read as a column it is their WKT. Nothing is parsed until it is asked for."""

    def __init__(self, origin: Origin, size: int, read: Callable[[], np.ndarray], system: Any = None) -> None:
        """`system` is anything that pyproj takes for a CRS."""
        super().__init__(origin, size)
        self._read, self._system = read, system
        self._moved: dict[Any, ShapeColumn] = {}

    @classmethod
    def of_wkb(cls, origin: Origin, cells: Any, system: Any) -> ShapeColumn:
        def read() -> np.ndarray:
            return library("shapely", origin.file).from_wkb(cells.to_numpy(zero_copy_only=False), on_invalid="ignore")

        return cls(origin, len(cells), read, system)

    @classmethod
    def of_wkt(cls, origin: Origin, texts: Texts) -> ShapeColumn:
        def read() -> np.ndarray:
            return library("shapely").from_wkt(np.array(list(texts.words), object), on_invalid="ignore")[texts.codes]

        return cls(origin, len(texts.codes), read)

    @property
    def kind(self) -> Kind:
        return "text"

    @cached_property
    def geometries(self) -> np.ndarray:
        """None where a row has none, or one that cannot be parsed."""
        return self._read()

    @cached_property
    def texts(self) -> Texts:
        shapely = library("shapely")
        return texts_of(np.where(self._is_blank, "", shapely.to_wkt(self.geometries, rounding_precision=-1)).tolist())

    @cached_property
    def numbers(self) -> np.ndarray:
        raise DataError(f"{self.label} holds shapes, not numbers")

    @cached_property
    def crs(self) -> Any:
        if self._system is None:
            return None
        pyproj = library("pyproj", self.origin.file)
        try:
            crs = pyproj.CRS.from_user_input(self._system)
        except pyproj.exceptions.CRSError:
            raise DataError(f"the CRS of {self.label} cannot be read") from None
        # A GeoPackage marks the lack of one with a system that is placed nowhere.
        return crs if (crs.is_projected or crs.is_geographic) and "undefined" not in crs.name.lower() else None

    @cached_property
    def _is_blank(self) -> np.ndarray:
        shapely = library("shapely")
        return shapely.is_missing(self.geometries) | shapely.is_empty(self.geometries)

    @cached_property
    def flawed(self) -> np.ndarray:
        """Which shapes are missing, empty or invalid."""
        return self._is_blank | ~library("shapely").is_valid(self.geometries)

    @cached_property
    def bounds(self) -> np.ndarray:
        return library("shapely").bounds(self.geometries)

    def flaw(self, row: int) -> str:
        if self._is_blank[row]:
            return "is empty" if self.geometries[row] is not None else "is missing or cannot be read"
        return f"is invalid ({library('shapely').is_valid_reason(self.geometries[row])})"

    def require_crs(self, purpose: str) -> None:
        if self.crs is None:
            hint = "a shapefile keeps it in its .prj; set one in QGIS, or with GeoPandas's `set_crs`"
            raise DataError(f"{self.label} has no CRS, so it cannot be {purpose}", help=hint)

    def shares_crs(self, crs: Any) -> bool:
        return self.crs is crs or (
            not (self.crs is None or crs is None) and self.crs.equals(crs, ignore_axis_order=True)
        )

    def moved(self, crs: Any) -> ShapeColumn:
        """In another CRS. A point that has no place there gets infinite coordinates."""
        if crs not in self._moved:
            own = self.crs is None or self.shares_crs(crs)

            def read() -> np.ndarray:
                return projected(self.geometries, self.crs, crs)

            self._moved[crs] = self if own else ShapeColumn(self.origin, self.size, read, crs)
        return self._moved[crs]

    def assuming(self, crs: Any) -> ShapeColumn:
        """The same coordinates, taken to be in a CRS."""
        return ShapeColumn(self.origin, self.size, lambda: self.geometries, crs)

    @cached_property
    def centroids(self) -> np.ndarray:
        """NaN for a flawed shape."""
        shapely, xy = library("shapely"), np.full((self.size, 2), np.nan)
        sound = self.geometries[~self.flawed]
        xy[~self.flawed] = shapely.get_coordinates(
            shapely.centroid(sound) if shapely.get_type_id(sound).any() else sound
        )
        return xy


def projected(geometries: np.ndarray, source: Any, target: Any) -> np.ndarray:
    return library("shapely").transform(geometries, lambda xy: transformed(xy, source, target))


def transformed(xy: np.ndarray, source: Any, target: Any) -> np.ndarray:
    return np.column_stack(_transformer(source, target).transform(*xy.T))


@lru_cache(maxsize=16)
def _transformer(source: Any, target: Any) -> Any:
    pyproj = library("pyproj")
    try:
        return pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError:
        names = " to ".join(pyproj.CRS.from_user_input(crs).name for crs in (source, target))
        raise DataError(f"there is no way to convert {names}") from None


class Plane:
    """Where `dist` measures: in the CRS of the first projected layer that a spec declares, or else of the first."""

    def __init__(self, like: Plane | None = None) -> None:
        self.layers: list[ShapeColumn] = []
        self._like = like  # which it stays equal to, whatever layers are added

    @cached_property
    def crs(self) -> Any:
        if self._like:
            return self._like.crs
        systems = [layer.crs for layer in self.layers if layer.crs is not None]
        return next((crs for crs in systems if crs.is_projected), systems[0] if systems else None)


class Centroids(BaseColumn):
    """The points of a layer's shapes: x and y in a plane, or with no plane latitude and longitude."""

    def __init__(self, shapes: ShapeColumn, plane: Plane | None, name: Callable[[int], str]) -> None:
        super().__init__(shapes.origin, shapes.size)
        self.shapes, self._plane, self._name = shapes, plane, name

    @property
    def kind(self) -> Kind:
        return "vector"

    @property
    def crs(self) -> Any:
        return DEGREES if self._plane is None else self.shapes.crs and (self._plane.crs or self.shapes.crs)

    @property
    def coordinates(self) -> tuple[str, ...]:  # type: ignore[override]
        if self._plane is None:
            return "latitude", "longitude"
        return ("longitude", "latitude") if self.crs and self.crs.is_geographic else ("x", "y")

    @cached_property
    def on_globe(self) -> Centroids:
        self.shapes.require_crs("measured on the ground")
        return self if self._plane is None else Centroids(self.shapes, None, self._name)

    @cached_property
    def vectors(self) -> np.ndarray:
        xy = self.shapes.centroids
        if not self.shapes.shares_crs(self.crs):
            xy = transformed(xy, self.shapes.crs, self.crs)
        xy = np.where(np.isfinite(xy), xy, np.nan)
        return np.ascontiguousarray(xy if self._plane else xy[:, ::-1])

    def place(self, row: int) -> str:
        flaw = f", which {self.shapes.flaw(row)}" if self.shapes.flawed[row] else ""
        flaw = flaw or (", which lies outside the range of its CRS" if np.isnan(self.vectors[row]).any() else "")
        return f"the shape of {self._name(row)} ({self.origin.place(row)}){flaw or ','}"
