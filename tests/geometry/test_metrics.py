import numpy as np
import pytest
from scipy.sparse import csr_array

from logicover.geometry.metrics import METRICS
from logicover.geometry.points import Points
from logicover.testing.functions import OF_POINTS

ROWS, COLUMNS = np.divmod(np.arange(15 * 15), 15)


def every_pair(name, left, right):
    return METRICS[name].between(Points(left), ROWS, Points(right), COLUMNS)


@pytest.mark.parametrize("name", sorted(OF_POINTS.keys() - {"haversine"}))
@pytest.mark.parametrize("dimension", [1, 2, 8, 17, 300])
def test_every_storage_gives_the_definition_to_the_last_bit(name, dimension):
    random = np.random.default_rng(dimension)
    single = (random.normal(size=(15, dimension)) * (random.random((15, dimension)) < 0.6)).astype(np.float32)
    single[:, 0] += 5
    double = single.astype(np.float64)
    expected = [OF_POINTS[name](double[i].tolist(), double[j].tolist()) for i, j in zip(ROWS, COLUMNS, strict=True)]
    for sides in (
        (double, double),
        (single, single),
        (csr_array(double), csr_array(double)),
        (single, csr_array(double)),
    ):
        assert every_pair(name, *sides).tolist() == expected


@pytest.mark.parametrize("name", sorted(OF_POINTS.keys() - {"dot"}))
def test_a_distance_is_symmetric_and_zero_between_equal_points(name):
    points = np.random.default_rng(0).uniform(-90, 90, size=(15, 2))
    matrix = every_pair(name, points, points.copy()).reshape(15, 15)
    assert (matrix == matrix.T).all()
    assert not matrix.diagonal().any()


def test_haversine():
    places = np.random.default_rng(0).uniform([-90, -400], [90, 400], size=(15, 2))
    places[:4] = [[90, 0], [90, 77], [10, 180], [10, -180]]
    found = every_pair("haversine", places, places)
    expected = [OF_POINTS["haversine"](places[i], places[j]) for i, j in zip(ROWS, COLUMNS, strict=True)]
    assert found == pytest.approx(expected, abs=1e-6)
    assert found.reshape(15, 15)[[0, 2], [1, 3]].tolist() == [0, 0]
