"""What the picture of a plan holds."""

from pathlib import Path

import geopandas
import numpy as np
import shapely

import logicover as lc

EXAMPLES = Path(__file__).parents[2] / "examples"


def legend(figure):
    return [" ".join(text.get_text().split()) for text in figure.legends[0].get_texts()]


def drawn(figure, label):
    return [each for each in figure.axes[0].collections if each.get_label() == label]


def test_a_reserve_is_drawn_as_polygons_with_what_is_kept_and_banned():
    result = lc.load(EXAMPLES / "maps/connected_reserve.lc").solve(EXAMPLES / "data/valley.gpkg", drop=["a5"])
    figure, count = result.plot(), len(result.selected["Reserve"])
    assert {f"Reserve: {count} members", "Reserve: 1 kept", "Reserve: 5 banned", "Habitats"} < set(legend(figure))
    (members,) = drawn(figure, "member Reserve")
    assert len(members.get_paths()[0].to_polygons()) == count


def test_paths_follow_the_network_and_elements_with_no_place_lie_at_their_nodes():
    spec = lc.parse(
        "set V at(x, y)\nset H\ndata d[V, V] symmetric\nchoose S ⊆ V\n∀ h ∈ H: ∃ c ∈ S: path(d, c, h.node) ≤ 2"
    )
    edges = {"u": [0, 1, 2, 0], "v": [1, 2, 3, 3], "km": [1, 1, 1, 9]}
    figure = spec.solve({"V": {"x": [0, 0, 1, 1], "y": [0, 1, 1, 0]}, "H": {"node": [0, 3]}, "d": edges}).plot()
    (paths,) = drawn(figure, "links")
    steps = {frozenset(map(tuple, step)) for step in paths.get_segments()}
    assert steps == {frozenset(step) for step in ([(0, 0), (0, 1)], [(0, 1), (1, 1)], [(1, 1), (1, 0)])}
    assert {"H: 2 covered", "network: d"} < set(legend(figure))


def test_a_backbone_shows_a_tree_of_its_links():
    spec = "set X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1\nconnected(a, b ∈ S: dist(a, b) ≤ 1)"
    figure = lc.parse(spec).solve({"X": [[k, 0] for k in range(6)]}).plot()
    assert len(drawn(figure, "links")[0].get_segments()) == 3


def test_districts_have_a_colour_each():
    x = np.arange(4)
    spec = lc.parse("set T\nchoose D[d ∈ 1..2] ⊆ T\n∀ t ∈ T: ∃ d ∈ 1..2: t ∈ D[d]\n∀ d ∈ 1..2: |D[d]| = 2")
    figure = spec.solve(geopandas.GeoSeries(shapely.box(x, 0, x + 1, 1), crs=4326)).plot()
    assert len({tuple(each.get_facecolor()[0]) for each in drawn(figure, "member D")}) == 2
    assert {"d = 1", "d = 2"} < set(legend(figure))
