"""Tables with a geometry for each row, and their files: GeoPackage, GeoJSON and GeoParquet."""

from __future__ import annotations

import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from logicover.data.shapes import DEGREES, library, projected
from logicover.results.arrow import unused_name
from logicover.results.tables.writing import flattened

_TYPES = "Point", "LineString", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon"


class Geometries(NamedTuple):
    shapes: np.ndarray  # None for a row that has no place
    crs: Any

    def moved(self, crs: Any) -> np.ndarray:
        if self.crs is None or crs is None or self.crs == crs:
            return self.shapes
        return projected(self.shapes, self.crs, crs)

    @classmethod
    def stacked(cls, parts: Sequence[Geometries]) -> Geometries:
        """In the first CRS among them."""
        crs = next((part.crs for part in parts if part.crs is not None), None)
        return cls(np.concatenate([np.zeros(0, object), *(part.moved(crs) for part in parts)]), crs)


def write_layer(table: pa.Table, geometries: Geometries, path: Path, name: str) -> None:
    shapely = library("shapely")
    crs = geometries.crs and library("pyproj").CRS.from_user_input(
        "EPSG:4326" if geometries.crs == DEGREES else geometries.crs
    )
    if path.suffix == ".geojson" and crs and not crs.to_authority():  # the file can name a CRS only by its code
        geometries, crs = Geometries(geometries.moved(DEGREES), DEGREES), None
    shapes, column = geometries.shapes, unused_name("geometry", table.column_names)
    present = shapes[~shapely.is_missing(shapes)]
    kinds = set(zip(shapely.get_type_id(present).tolist(), shapely.has_z(present).tolist(), strict=True))
    types = sorted({(*_TYPES, "GeometryCollection")[kind] + " Z" * has_z for kind, has_z in kinds})
    wkb = pa.array(shapely.to_wkb(shapes, flavor="iso"), pa.binary())
    if path.suffix in (".gpkg", ".geojson"):
        _write_by_gdal(flattened(table).append_column(column, wkb), types, crs, path, name)
        return
    from pyarrow import parquet

    about = {"encoding": "WKB", "geometry_types": types, "crs": crs and crs.to_json_dict()}
    metadata = {"geo": json.dumps({"version": "1.0.0", "primary_column": column, "columns": {column: about}})}
    with path.open("wb") as stream:
        parquet.write_table(table.append_column(column, wkb).replace_schema_metadata(metadata), stream)


def _write_by_gdal(table: pa.Table, types: list[str], crs: Any, path: Path, name: str) -> None:
    """The last column is the geometry. A GeoPackage's own two columns get names that the table does not have."""
    pyogrio, names = library("pyogrio"), table.column_names
    columns = [column.cast(pa.string()) if column.type == pa.null() else column for column in table.columns]
    is_package = path.suffix == ".gpkg"
    own = {"FID": unused_name("fid", names), "GEOMETRY_NAME": unused_name("geom", names[:-1])}
    try:
        with warnings.catch_warnings(action="ignore"):
            pyogrio.write_arrow(
                pa.table(columns, names),
                path,
                layer=name,
                driver="GPKG" if is_package else "GeoJSON",
                geometry_name=names[-1],
                geometry_type=types[0] if len(types) == 1 else "Unknown",
                crs=crs.to_wkt() if crs else None if is_package else "EPSG:4326",
                layer_options=own if is_package else {"SIGNIFICANT_FIGURES": "17"},
            )
    except (RuntimeError, ValueError) as error:
        raise OSError(str(error).partition("\n")[0]) from error
