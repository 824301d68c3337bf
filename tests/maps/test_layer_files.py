"""Layers in and out."""

import datetime
import gzip
import json
import sys

import geopandas
import numpy as np
import pyogrio
import pytest
import shapely

import logicover as lc
from logicover.cli.entry import run

SPEC = "set Land key name\nchoose S ⊆ Land\n∀ x ∈ Land: ∃ c ∈ S: intersects(x, c)\nminimize sum(c ∈ S: c.cost)\n"
SUFFIXES = ".gpkg", ".geojson", ".shp", ".parquet"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spec.lc").write_text(SPEC, "utf-8")


def land():
    x = 500_000.123456789 + 1000 * np.arange(6)
    columns = {"name": ["a", "Zürich", "c", "d", "=e", "f"], "cost": [5, 1.0, 5, 5, 1, 5], "wet": np.arange(6) > 2}
    columns["day"] = [datetime.date(2020, 1, k + 1) for k in range(6)]
    return geopandas.GeoDataFrame(columns, geometry=shapely.box(x, 5.3e6, x + 1000, 5.301e6), crs="EPSG:32632")


def saved(frame, file, **options):
    frame.to_parquet(file) if file.endswith("parquet") else frame.to_file(file, **options)
    return file


def read(file):
    return geopandas.read_parquet(file) if file.endswith("parquet") else pyogrio.read_dataframe(file)


@pytest.mark.parametrize("source", SUFFIXES)
@pytest.mark.parametrize("target", [".gpkg", ".geojson", ".parquet"])
def test_a_layer_goes_out_as_it_came_in(source, target):
    file = saved(land(), f"in{source}")
    assert run(["solve", "spec.lc", "--data", file, "-o", f"out{target}", "--assign", f"lines{target}"]) == 0
    given, out, lines = read(file).iloc[[1, 4]], read(f"out{target}"), read(f"lines{target}")
    assert out.crs == given.crs == lines.crs
    assert list(out.geometry) == list(given.geometry)
    assert all(list(out[name]) == list(given[name]) for name in ("name", "cost", "wet"))
    assert (out["wet"].dtype, out["cost"].dtype) == (given["wet"].dtype, given["cost"].dtype)
    assert list(lines["member"]) == ["Zürich"] * 3 + ["=e"] * 3
    assert list(lines.length) == pytest.approx([1000, 0, 1000] * 2)
    assert lc.load("spec.lc").solve(f"out{target}").objective == 2


def test_a_geopackage_gives_each_layer_to_its_name_and_keeps_its_others():
    saved(land().iloc[:1], "all.gpkg", layer="roads")
    saved(land(), "all.gpkg", layer="LAND")
    result = lc.load("spec.lc").solve("all.gpkg")
    result.save("all.gpkg")
    assert (result.objective, sorted(pyogrio.list_layers("all.gpkg")[:, 0])) == (2, ["LAND", "all", "roads"])
    with pytest.raises(lc.DataError, match=r"no layer `Other`; it has .*`roads`"):
        lc.parse(SPEC.replace("Land", "Other")).solve({"Other": "all.gpkg"})


def test_feature_ids_are_a_column_for_a_spec_that_names_them():
    feature = {
        "type": "Feature",
        "id": 70,
        "properties": {"cost": 1},
        "geometry": shapely.Point(1, 2).__geo_interface__,
    }
    text = json.dumps({"type": "FeatureCollection", "features": [feature]}).encode()
    for file, content in ("a.json", text), ("b.geojson", b"\xef\xbb\xbf" + text), ("c.geojson.gz", gzip.compress(text)):
        with open(file, "wb") as stream:
            stream.write(content)
        assert lc.parse(SPEC.replace("name", "id")).solve(file).selected == {"S": [70]}
    result = lc.parse(SPEC.replace("name", "fid")).solve(saved(land(), "in.gpkg"))
    result.save("out.gpkg")
    assert result.selected["S"] == list(read("out.gpkg")["fid"]) == [2, 5]


def test_a_layer_of_roads_is_a_table_of_edges():
    roads = geopandas.GeoDataFrame({"u": [1, 2], "v": [2, 3], "km": [4, 5]}, geometry=land().boundary[:2])
    spec = lc.parse("set V\ndata d[V, V]\nlet far = path(d, 1, 3)\nchoose S ⊆ V\n|S| = 0")
    assert spec.solve(roads).values == spec.solve(saved(roads, "roads.gpkg")).values == {"far": 9}


def test_points_of_a_table_become_a_layer_and_new_points_may_be_one():
    spec = lc.parse("set X at(lon, lat)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: haversine(x, c) ≤ 1")
    spec.solve({"X": {"lon": [9.0], "lat": [48.0]}}).save("out.geojson")
    assert (read("out.geojson").geometry[0], read("out.geojson").crs) == (shapely.Point(9, 48), "EPSG:4326")
    result = lc.parse("set X key name\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0").solve(land())
    assert result.assign(land().to_crs(4326))["nearest"].to_pylist() == list(land()["name"])


def test_members_with_no_place_make_no_layer():
    with pytest.raises(lc.UsageError, match="no shapes or points"):
        lc.parse("set X\nchoose S ⊆ X\n|S| = 1").solve({"X": ["a", "b"]}).save("out.gpkg")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0, 0.05, 0.5, 0.9])
def test_a_file_that_is_cut_short_is_an_error(suffix, share, tmp_path, capsys):
    path = tmp_path / saved(land(), f"in{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert run(["solve", "spec.lc", "--data", path.name]) == 2
    assert path.name in capsys.readouterr().err


@pytest.mark.parametrize("part", [".shx", ".dbf"])
def test_a_shapefile_needs_its_parts_whole(part, tmp_path):
    path, spec = (tmp_path / saved(land(), "in.shp")).with_suffix(part), lc.load("spec.lc")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(lc.DataError, match=r"cut short"):
        spec.solve("in.shp")
    path.unlink()
    with pytest.raises(lc.DataError, match=f"lacks in{part}"):
        spec.solve("in.shp")


def test_a_missing_extra_is_named_only_where_shapes_are_needed(monkeypatch, capsys):
    files = [saved(land().assign(x=range(6)), f"in{suffix}") for suffix in (".gpkg", ".parquet")]
    for name in "pyogrio", "shapely", "pyproj":
        monkeypatch.setitem(sys.modules, name, None)
    for arguments in [files[0]], [files[1]], [files[1], "-o", "out.gpkg"]:
        assert run(["solve", "spec.lc", "--data", *arguments]) == 2
        assert "logicover[geo]" in capsys.readouterr().err
    lc.parse("set X at(x)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1").solve(files[1]).save("plain.parquet")


def test_a_feature_that_is_not_marked_as_one_is_not_dropped(tmp_path):
    path = tmp_path / saved(land(), "in.geojson")
    path.write_text(path.read_text("utf-8").replace('"Feature"', '"feature"', 1), "utf-8")
    with pytest.raises(lc.DataError, match="feature 1 lacks"):
        lc.load("spec.lc").solve(path)
