"""Pictures, judged by their artists and the data in them."""

import logging
import math
import os
import pickle
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.text import Text
from scipy.sparse import csr_array

import logicover as lc
from logicover.driver.analysis import evaluating
from logicover.driver.record import Record
from logicover.geometry.metrics import METRICS
from logicover.geometry.points import Points
from logicover.results.plot.drawing import result_figure, sweep_figure, write_figure
from logicover.results.scene import building
from logicover.runtime.run import Run

EXAMPLES = Path(__file__).parents[2] / "examples"
COVER = "set X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: "
PLANE = np.random.default_rng(0).random((24, 2))
TRICKY = ["$a$", "_x", "<b>", "=1+1", "東京", "$\\no$"]


def solved(spec, data, method="exact", **params):
    return lc.parse(spec).compile(data, params=params).solve(method)


def example(spec, data, **params):
    return lc.load(EXAMPLES / f"{spec}.lc").compile(EXAMPLES / "data" / data, params=params).solve()


def drawn(figure, label):
    return [artist for axes in figure.axes for artist in axes.get_children() if artist.get_label() == label]


def dots(figure, label):
    (artist,) = drawn(figure, label)
    return np.asarray(artist.get_offsets())


def balls(figure):
    return [path for artist in drawn(figure, "balls") for path in artist.get_paths()]


def in_balls(figure, xy):
    return np.any([path.contains_points(xy) for path in balls(figure)], axis=0)


def legend(figure):
    return [text.get_text().replace("\n", " ") for text in figure.legends[0].get_texts()]


def words(figure):
    return " ".join(text.get_text().replace("\n", " ") for text in figure.findobj(Text))


def record(objective, bound, status="feasible", /, **params):
    return Record(status, "cover", "auto", params, [objective], [bound])


def figure_of(record):
    with evaluating():
        return result_figure(record, Run())


def test_covered_exempt_and_uncovered_rows_are_told_apart():
    spec = "set X\nchoose S ⊆ X\n|S| ≤ 1\nmaximize count(x ∈ X where x[1] < 5: ∃ c ∈ S: dist(x, c) ≤ 1)"
    figure = solved(spec, {"X": [[0, 0], [1, 0], [2, 0], [7, 0], [3, 6]]}).plot()
    assert dots(figure, "member S").tolist() == [[1, 0]]
    assert dots(figure, "covered X").tolist() == [[0, 0], [1, 0], [2, 0]]
    assert dots(figure, "uncovered X").tolist() == [[7, 0]]
    assert dots(figure, "exempt X").tolist() == [[3, 6]]
    assert figure.get_suptitle() == "Optimal: objective 3, bound 3"
    assert legend(figure) == ["S: 1 member", "X: 3 covered", "X: 1 uncovered", "X: 1 exempt", "within 1 of a member"]


@pytest.mark.parametrize(
    ("test", "norm"),
    [
        ("dist(x, c) ≤ 0.3", 2),
        ("manhattan(x, c) < 0.3", 1),
        ("0.3 ≥ chebyshev(c, x)", np.inf),
        ("(x[0] - c[0])^2 + (x[1] - c[1])^2 ≤ 0.09", 2),
        ("exp(-dist(x, c)) ≥ exp(-0.3)", 2),
        ("|x[0] - c[0]| ≤ 0.3 ∧ |x[1] - c[1]| ≤ 0.3", np.inf),
    ],
)
def test_a_ball_has_the_shape_of_its_metric(test, norm):
    figure = solved(COVER + test, {"X": PLANE}).plot()
    for centre, path in zip(dots(figure, "member S"), balls(figure), strict=True):
        assert np.linalg.norm(path.vertices - centre, norm, axis=1) == pytest.approx(0.3, rel=3e-3)
    across, up = np.diff(figure.axes[0].transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert across == pytest.approx(up)


@pytest.mark.parametrize(
    "test",
    [
        "cosine_dist(x, c) ≤ 0.1",
        "dot(x, c) ≥ 0",
        "x = c ∨ 0.1 ≤ dist(x, c) ≤ 0.5",
        "dist(x, c) ≤ 0.5 ∧ c[0] ≥ x[0]",
        "dist(x, c) ≤ 0.2 + x[0] * c[0]",
    ],
)
def test_links_stand_in_where_a_ball_would_lie(test):
    figure = solved(COVER + test, {"X": PLANE}).plot()
    assert not balls(figure)
    assert len(drawn(figure, "links")[0].get_segments()) == len(PLANE)


@pytest.mark.parametrize("owner", ["c", "x"])
def test_a_radius_of_its_own_goes_around_the_member_or_the_row(owner):
    radii = np.linspace(0.2, 0.5, len(PLANE))
    result = solved(f"set X\ndata r[X]\n{COVER[6:]}dist(x, c) ≤ r[{owner}]", {"X": PLANE, "r": radii})
    expected = radii[result.selected["S"]] if owner == "c" else radii
    assert [np.ptp(path.vertices[:, 0]) / 2 for path in balls(result.plot())] == pytest.approx(expected)


def test_rows_members_and_balls_of_a_class_share_its_colour():
    labels = np.where(PLANE[:, 0] < 0.5, "west", "east")
    result = solved(f"set X\ndata y[X]\n{COVER[6:]}y[x] = y[c] ∧ dist(x, c) ≤ 0.4", {"X": PLANE, "y": labels})
    figure = result.plot()
    rows, members, areas = (drawn(figure, k)[0].get_facecolors()[:, :3] for k in ("covered X", "member S", "balls"))
    assert len(set(zip(labels, map(tuple, rows), strict=True))) == len(np.unique(rows, axis=0)) == 2
    assert members.tolist() == areas.tolist() == rows[result.selected["S"]].tolist()
    assert legend(figure)[-2:] == ["y = east", "y = west"]


def test_candidates_of_another_set_are_drawn_apart_and_members_are_named():
    result = example("facility/cover", "region")
    figure = result.plot()
    assert len(dots(figure, "candidate Sites")) == 12 - len(result.selected["Open"])
    assert [text.get_text() for text in figure.axes[0].texts] == result.selected["Open"]
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("x", "y")


def test_a_median_links_each_row_to_its_nearest_member():
    figure = example("facility/p_median", "region").plot()
    members = dots(figure, "member Open")
    for start, end in drawn(figure, "links")[0].get_segments():
        assert end.tolist() == members[np.linalg.norm(members - start, axis=1).argmin()].tolist()


def test_a_smallest_radius_is_drawn_as_found():
    result = example("facility/p_center", "region")
    assert np.ptp(balls(result.plot())[0].vertices[:, 0]) / 2 == pytest.approx(result.objective)


def test_free_centres_are_drawn_where_they_lie():
    result = solved("set X\nchoose S ⊆ space(X)\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1.1", {"X": [[0, 0], [2, 0], [9, 9]]})
    figure = result.plot()
    assert dots(figure, "member S").tolist() == result.selected["S"]
    assert len(balls(figure)) == 2


def test_points_on_a_line_lie_in_lanes_under_their_intervals():
    figure = solved(COVER + "dist(x, c) ≤ 1", {"X": [0, 1, 2, 3, 4, 5]}).plot()
    assert [rim.tolist() for rim in drawn(figure, "rims")[0].get_segments()] == [[[0, 1], [2, 1]], [[3, 1], [5, 1]]]
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["X", "S"]


@pytest.mark.parametrize("radius", [3000, 15000])
@pytest.mark.parametrize("centre", [(0, 179), (-40, -170), (80, 10), (90, 0), (-90, 0)])
def test_a_geodesic_ball_holds_just_the_places_in_reach(centre, radius):
    figure = solved(f"{COVER}haversine(x, c) ≤ {radius}", {"X": [centre]}).plot()
    places = np.random.default_rng(0).uniform([-89.9, -180], [89.9, 180], (2000, 2))
    away = METRICS["haversine"].between(
        Points(places), np.arange(2000), Points(np.array([centre], float)), np.zeros(2000, int)
    )
    clear = abs(away - radius) > 0.01 * radius
    assert (in_balls(figure, places[:, ::-1]) == (away < radius))[clear].all()


def test_a_map_is_not_cut_through_its_points_and_keeps_their_shape():
    axes = solved(COVER + "haversine(x, c) ≤ 50", {"X": [[59, 178], [61, -178], [60, 179]]}).plot().axes[0]
    assert np.ptp(axes.get_xlim()) < 10
    across, up = np.diff(axes.transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert across / up == pytest.approx(0.5, rel=0.01)
    assert {"179°E", "180°", "179°W"} <= {label.get_text() for label in axes.get_xticklabels()}


def test_columns_named_as_on_a_map_place_a_table_of_distances():
    spec = "set X\ndata d[X, X]\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: d[x, c] ≤ 1"
    figure = solved(spec, {"X": {"long": [8, 9], "lat": [47, 48]}, "d": [[0, 1], [2, 0]]}).plot()
    assert dots(figure, "member S").tolist() == [[9, 48]]
    assert not balls(figure)


def test_the_frame_leaves_out_the_exempt_when_they_dwarf_the_rest():
    points = np.vstack([PLANE, [[100, 100]]])
    figure = solved(COVER.replace("X:", "X where x[0] < 2:") + "dist(x, c) ≤ 0.3", {"X": points}).plot()
    assert figure.axes[0].get_xlim()[1] < 2
    assert "X: 1 exempt" in legend(figure)
    assert "Outside the frame: 1 " in words(figure)


@pytest.mark.parametrize("stored", [np.asarray, csr_array])
def test_many_dimensions_are_projected_and_have_no_balls(stored):
    tilt = np.linalg.qr(np.random.default_rng(1).normal(size=(30, 2)))[0]
    figure = solved(COVER + "dist(x, c) ≤ 0.3", {"X": stored(PLANE @ tilt.T + 1)}).plot()
    xy = dots(figure, "covered X")
    assert np.linalg.norm(xy - xy[0], axis=1) == pytest.approx(np.linalg.norm(PLANE - PLANE[0], axis=1))
    assert "A projection of 30 dimensions" in words(figure)
    assert figure.axes[0].get_xlabel().startswith("principal component 1")
    assert not balls(figure)


def test_contours_follow_a_mixtures_response():
    spec = "set X at(lat, lon)\nchoose mixture Q over X with gaussian(1)\nmaximize loglik(Q, X)"
    figure = solved(spec, {"X": {"lat": [0, 0, 0, 4], "lon": [0, 0, 0, 9]}}, "auto").plot()
    lines = next(found for found in figure.findobj(ContourSet) if not found.filled)
    for level, path in zip(lines.levels, lines.get_paths(), strict=True):
        squares = ((path.vertices[:, None] - [[0, 0], [9, 4]]) ** 2).sum(axis=2)
        assert np.exp(-squares / 2) @ [0.75, 0.25] == pytest.approx(level, rel=0.01)
    heavy, light = drawn(figure, "member Q")[0].get_sizes()
    assert heavy / light == pytest.approx(3, rel=1e-3)


def test_an_infeasible_result_marks_the_rows_that_cannot_be_met():
    result = example("facility/cover", "region", reach=15)
    figure = result.plot()
    assert figure.get_suptitle().startswith("Infeasible")
    assert len(dots(figure, "unmet Towns")) == len(result.violations)
    assert not in_balls(figure, dots(figure, "unmet Towns")).any()
    assert {text.get_text() for text in figure.axes[0].texts} == {v["where"]["t"] for v in result.violations}


def test_without_points_an_infeasible_result_lists_its_reasons():
    result = solved("choose S ⊆ 1..3\nrequire many: |S| ≥ 4", {})
    assert f"many: {result.violations[0]['reason']}" in words(result.plot())


def test_without_points_the_answer_and_bound_are_drawn_over_time():
    figure = figure_of(replace(record(4, 3), history=[(1, None, 1), (2, 9, -math.inf), (5, 4, 3)]))
    np.testing.assert_equal(drawn(figure, "best answer")[0].get_xydata()[:3], [[1, np.nan], [2, 9], [5, 4]])
    np.testing.assert_equal(drawn(figure, "bound")[0].get_ydata()[:3], [1, np.nan, 3])
    assert figure.get_suptitle() == "Feasible: objective 4, bound 3, gap 25.00%"


def test_results_with_nothing_behind_them_still_have_pictures():
    assert "no answer" in words(figure_of(record(None, None, "unknown")))
    unpickled = pickle.loads(pickle.dumps(solved(COVER + "dist(x, c) ≤ 1", {"X": [0, 5]})))
    assert drawn(unpickled.plot(), "best answer")[0].get_ydata()[-1] == 2


def test_a_run_that_is_over_draws_the_points_without_the_joins(monkeypatch):
    monkeypatch.setattr(building, "_GRACE", -1)
    result, run = example("discriminative_vq", "points.npz"), Run()
    run.cancel.set()
    with evaluating():
        figure = result_figure(result._record, run)
    assert len(dots(figure, "point X")) == 200
    assert len(balls(figure)) == result.objective
    assert "no time left" in words(figure)


@pytest.mark.parametrize(
    "points",
    [[], [3], [[1, 1], [1, 1]], [[1e300, 0], [0, 1]], [[1e15, 1], [1e15 + 2, 1]], [[1, 2, 3]], csr_array((3, 9))],
)
def test_degenerate_points_draw_without_a_warning(points):
    result = solved(COVER + "dist(x, c) ≤ 1", {"X": points})
    with warnings.catch_warnings(action="error"):
        result.plot().draw_without_rendering()


def test_many_points_are_binned_so_that_files_stay_small(tmp_path):
    points = np.random.default_rng(0).random((20_000, 2)) * [1, 0.5]
    spec = "set X, C\nchoose S ⊆ C\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 2"
    figure = solved(spec, {"X": points, "C": [[0.5, 1]]}, "greedy").plot()
    (image,) = drawn(figure, "covered X")
    filled, (_, _, bottom, top) = np.asarray(image.get_array())[:, :, 3].any(axis=1), image.get_extent()
    assert np.linspace(bottom, top, len(filled))[filled][[0, -1]] == pytest.approx([0, 0.5], abs=0.01)
    write_figure(figure, tmp_path / "many.svg")
    assert (tmp_path / "many.svg").stat().st_size < 200_000


def test_a_sweep_tells_proved_open_and_missing_points_apart():
    records = [record(2, 2, "optimal", r=4), record(None, None, "infeasible", r=1), record(7, 5, r=3)]
    figure = sweep_figure([*records, record(None, None, "unknown", r=2)], ["r"])
    np.testing.assert_equal(drawn(figure, "objective")[0].get_xydata(), [[1, np.nan], [2, np.nan], [3, 7], [4, 2]])
    for label, points in ("optimal", [[4, 2]]), ("feasible", [[3, 7]]), ("bound", [[3, 5]]):
        assert drawn(figure, label)[0].get_xydata().tolist() == points
    assert [drawn(figure, label)[0].get_xdata().tolist() for label in ("infeasible", "no answer found")] == [[1], [2]]


def test_further_params_of_a_sweep_make_curves_and_then_panels():
    grid = [(t, k, r) for t in "ab" for k in (1, 2, 3) for r in (1, 2, 4, math.inf)]
    figure = sweep_figure([record(k, k, "optimal", t=t, k=k, r=r) for t, k, r in grid], ["t", "k", "r"])
    assert [axes.get_title("left") for axes in figure.axes] == ["t = a", "t = b"]
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["1", "2", "4", "inf"]
    assert [line.get_ydata()[0] for line in drawn(figure, "objective")] == [1, 2, 3] * 2
    assert legend(figure) == ["k = 1", "k = 2", "k = 3", "optimal"]


@pytest.mark.parametrize(("suffix", "start"), [(".png", b"\x89PNG"), (".SVG", b"<?xml"), (".pdf", b"%PDF")])
def test_names_stay_text_and_draw_quietly(suffix, start, tmp_path, caplog):
    spec = "set X key id at(`$u$`, `_v`)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: x.k = c.k ∧ dist(x, c) ≤ 0.1"
    points = solved(spec, {"X": {"id": TRICKY, "k": TRICKY, "$u$": list(range(6)), "_v": [0, 3, 1, 4, 2, 0]}}).plot()
    sweep = sweep_figure([record(1, 1, _東=text, _b=other) for text in TRICKY for other in "xy"], ["_東", "_b"])
    assert [text.get_text() for text in points.axes[0].texts] == TRICKY
    assert {f"k = {text}" for text in TRICKY} <= set(legend(points))
    assert [label.get_text() for label in sweep.axes[0].get_xticklabels()] == TRICKY
    assert legend(sweep)[0] == "_b = x"
    for figure in points, sweep:
        with warnings.catch_warnings(action="error"), caplog.at_level(logging.WARNING):
            write_figure(figure, tmp_path / f"names{suffix}")
        assert (tmp_path / f"names{suffix}").read_bytes().startswith(start)
        assert not any(text.get_parse_math() for text in figure.findobj(Text) if "$" in text.get_text())
    assert not caplog.records


def test_loading_is_quiet_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MPL", "XDG"))}
    code = "import sys, logicover.results.plot.drawing; assert 'matplotlib.pyplot' not in sys.modules"
    done = subprocess.run(
        [sys.executable, "-c", code], env={**environment, "HOME": str(tmp_path / "file")}, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
