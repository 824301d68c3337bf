"""The functions of shapes: their values, their joins against the fallback, and their errors."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod
from query.harness import FALLBACK, forcing
from query.plans import grounding

import logicover as lc
from logicover.syntax.parser import parse_formula, parse_module
from logicover.testing import World, evaluate

UTM = "EPSG:32632"


def layer(*shapes, crs="EPSG:4326", **columns):
    return geopandas.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


def jumble(seed, count):
    """On a coarse grid, so that many just touch."""
    rng, shapes = np.random.default_rng(seed), []
    for kind, (x, y), (w, h) in zip(
        rng.integers(5, size=count), rng.integers(6, size=(count, 2)), rng.integers(1, 4, (count, 2)), strict=True
    ):
        box = shapely.box(x, y, x + w, y + h)
        holed, line = box.buffer(1, join_style="mitre") - box, shapely.LineString([(x, y), (x + w, y), (x, y + h)])
        shapes.append([box, holed, line, shapely.Point(x, y), box | shapely.box(x + 4, y, x + 5, y + 1)][kind])
    return shapes


def values(lets, data, head="set A, B"):
    return lc.parse(f"{head}\n{lets}\nchoose S ⊆ A\n|S| = 0").solve(data).values


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "test",
    [
        "intersects(a, b)",
        "touches(b, a)",
        "within(a, b)",
        "within(b, a)",
        "within(a, b.reach)",
        "shared_border(a, b) > 0",
        "overlap(a, b) ≥ 0.5 * area(a) ∧ area(a) > 0",
        "overlap(b, a) > area(b) / 3",
        "touches(a, b) ∨ within(a, b)",
    ],
)
def test_the_join_gives_the_matrix_of_the_fallback(seed, test):
    sizes = [(40, 40), (90, 4), (4, 90)][seed]
    rows = (
        jumble(seed, sizes[0])
        if seed != 1
        else list(shapely.points(np.random.default_rng(0).integers(8, size=(90, 2))))
    )
    data = {"A": layer(*rows), "B": layer(*jumble(seed + 9, sizes[1]), reach=shapely.to_wkt(jumble(5, sizes[1])))}
    text = f"set A, B\nchoose S ⊆ B\n∀ a ∈ A: ∃ b ∈ S: {test}"
    expected, _ = grounding(text, data, FALLBACK)
    for block in 7, 5000:
        found, joins = grounding(text, data, forcing("spatial tree", block=block))
        assert found == expected
        assert "spatial tree" in joins or (seed == 1 and "area(a) > 0" in test)


@pytest.mark.parametrize("test", ["within(a, b)", "a.n > 3 ∧ within(a, b)", "overlap(a, b) ≥ a.n - 3"])
def test_a_flawed_shape_is_the_same_error_under_every_plan(test):
    data = {"A": layer(None, *jumble(0, 20), n=np.arange(21)), "B": layer(*jumble(1, 20))}
    text = f"set A, B\nchoose S ⊆ B\n∀ a ∈ A: ∃ b ∈ S: {test}"
    outcome = grounding(text, data, FALLBACK)[0]
    assert grounding(text, data, forcing("spatial tree"))[0] == outcome
    assert isinstance(outcome, str) == ("a.n > 3" not in test)


@pytest.mark.parametrize(
    "term",
    [
        "intersects(a, b)",
        "touches(a, b)",
        "within(a, b)",
        "overlap(a, b)",
        "shared_border(a, b)",
        "area(a)",
        "perimeter(b)",
    ],
)
def test_the_interpreter_agrees(term):
    shapes = {name: list(shapely.to_wkt(jumble(seed, 12))) for seed, name in enumerate("AB")}
    world, total = World(dict.fromkeys("AB", [[0.0]] * 12), shapes=shapes), f"sum(a ∈ A, b ∈ B: (1 + id(a)) * {term})"
    found = values(f"let total = {total}", world.data())["total"]
    assert found > 0
    assert (
        evaluate(parse_formula(f"abs({total} / {found} - 1) < 1e-5", parse_module("set A, B\nchoose S ⊆ A")), world)
        is True
    )


def test_measures_are_on_the_ground_whatever_the_crs():
    outer, hole, ground = shapely.box(9, 48, 9.1, 48.1), shapely.box(9.02, 48.02, 9.04, 48.04), Geod(ellps="WGS84")
    (large, rim), (small, inner) = map(ground.geometry_area_perimeter, (outer, hole))
    for crs in "EPSG:4326", UTM, "EPSG:3857", "EPSG:3035":
        data = {"A": layer(outer - hole).to_crs(crs), "B": layer(shapely.Point(10, 48.05))}
        found = values(
            "let a = sum(x ∈ A: area(x))\nlet p = sum(x ∈ A: perimeter(x))\nlet h = min(x ∈ A, y ∈ B: haversine(x, y))",
            data,
        )
        assert (found["a"], found["p"]) == pytest.approx(((large - small) / 1e6, (rim + inner) / 1e3), rel=1e-6)
        assert found["h"] == pytest.approx(70.55, abs=0.05)


def test_a_shape_inside_another_overlaps_it_by_exactly_its_area():
    data = {
        "A": layer(*(shapely.Point(k / 7, 50).buffer(0.1) for k in range(9))),
        "B": layer(shapely.box(-1, 40, 5, 60)),
    }
    assert values("let n = count(a ∈ A, b ∈ B: overlap(a, b) = area(a))", data)["n"] == 9


def test_dist_is_in_the_first_projected_layer():
    data = {"A": layer(shapely.Point(9, 0)), "B": layer(shapely.Point(500_030, 40), crs=UTM)}
    data["C"] = layer(shapely.Point(0, 0), crs="EPSG:3857")
    lets = "let d = min(a ∈ A, b ∈ B: dist(a, b))\nlet x = min(a ∈ A: a[0])"
    assert values(lets, data, "set A, B, C") == pytest.approx({"d": 50, "x": 500_000})
    assert values(lets, data, "set A, C, B")["x"] == pytest.approx(1_001_875.4)


def test_dist_in_degrees_warns_and_at_wins():
    spec, data = "choose S ⊆ A\n∀ a ∈ A: ∃ c ∈ S: dist(a, c) ≤ 2", layer(*shapely.points([[0, 0], [9, 9]]), u=[0, 1])
    by_shape, by_column = (lc.parse(f"set A{at}\n{spec}").solve(data) for at in ("", " at(u)"))
    assert (by_shape.objective, by_column.objective, by_column.warnings) == (2, 1, [])
    assert "gives degrees" in by_shape.warnings[0]


def test_shapes_in_one_crs_stay_in_it():
    """Projected, the long edge would no longer pass through the corner of its neighbours."""
    data = {"A": layer(shapely.box(5, 40, 13, 41), shapely.box(8, 41, 9, 42)), "B": layer(shapely.Point(0, 0), crs=UTM)}
    assert values("let n = count(a, b ∈ A: shared_border(a, b) > 0 ∧ touches(a, b))", data)["n"] == 2


def test_wkt_and_plain_points_take_the_crs_of_the_other_operand():
    zones = layer(shapely.box(499_000, 0, 501_000, 2000), crs=UTM)
    table = pd.DataFrame(
        {"lat": [0.01, 5], "lon": [9, 9], "x": [5e5, 0], "y": [9, 9], "w": ["POINT(500000 5)", "POINT(9 0)"]}
    )
    for at, place in ("at(lat, lon)", "b"), ("at(lon, lat)", "b"), ("at(x, y)", "b"), ("", "b.w"):
        lets = f"let n = sum(a ∈ A, b ∈ B where within({place}, a): 1 + id(b))"
        assert values(lets, {"A": zones, "B": table}, f"set A\nset B {at}")["n"] == 1
    assert values('let n = count(a ∈ A: within("POINT(500000 5)", a))', {"A": zones}, "set A")["n"] == 1


def test_a_sum_of_borders_visits_only_neighbours():
    x, y = np.divmod(np.arange(100), 10)
    cells = layer(*shapely.box(x, y, x + 1, y + 1)).set_crs(None, allow_override=True).scale(1e3, 1e3, origin=(0, 0))
    spec = "set A\nchoose S ⊆ A\n|S| = 4\nminimize sum(a ∈ S, b ∈ A where b ∉ S: 2 * shared_border(a, b))"
    data = {"A": cells.translate(5e5).set_crs(UTM)}
    assert "spatial tree" in grounding(spec, data, forcing("spatial tree"))[1]
    assert lc.parse(spec).verify(data, {"S": [0, 1, 10, 11]}).objective == pytest.approx(8, rel=1e-3)


BOW = shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)])
SQUARE = shapely.box(0, 0, 1, 1)


@pytest.mark.parametrize(
    ("term", "a", "message"),
    [
        ("area(a)", layer(SQUARE, BOW, name=["ok", "knot"]), r'"knot" is invalid \(Self-intersection'),
        ("dist(a, b)", layer(SQUARE, BOW, name=["ok", "knot"]), r'"knot" .* is invalid'),
        ("touches(a, b)", layer(shapely.Polygon(), name=["void"]), '"void" is empty'),
        ("area(a)", layer(SQUARE, name=["x"], crs=None), "no CRS, so it cannot be measured"),
        ("haversine(a, a)", layer(SQUARE, name=["x"], crs=None), "no CRS, so it cannot be measured"),
        ("dist(a, b)", layer(SQUARE, name=["x"], crs=None), "no CRS, so it cannot be compared"),
        ("within(a, b)", layer(SQUARE, name=["x"], crs=None), "no CRS, so it cannot be compared"),
        ("area(a)", layer(shapely.box(5e5, 5e6, 6e5, 6e6), name=["far"]), '"far" does not fit the CRS'),
        ("area(a)", pd.DataFrame({"name": ["x"]}), "`A` has no shapes"),
        ("within(a.name, b)", pd.DataFrame({"name": ["POINT(1"]}), "cannot be read: .*row 1"),
        ("within(a.n, b)", pd.DataFrame({"name": ["x"], "n": [1]}), "a shape is needed"),
    ],
)
def test_errors(term, a, message):
    with pytest.raises(lc.DataError, match=message):
        spec = lc.parse(f"set A key name\nset B\nchoose S ⊆ B\nsum(a ∈ A, b ∈ B: {term}) ≥ 0")
        spec.solve({"A": a, "B": layer(SQUARE)})


def test_a_layer_with_no_crs_can_be_compared_with_itself_and_a_guard_spares_a_flaw():
    data = {"A": layer(SQUARE, shapely.box(1, 0, 2, 1), None, crs=None)}
    lets = "let Sound = {a ∈ A: ¬missing(a.geometry)}\nlet n = sum(a, b ∈ Sound: touches(a, b) * dist(a, b))"
    assert values(lets, data, "set A")["n"] == 2
