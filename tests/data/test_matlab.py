import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal
from scipy import sparse

POINTS = np.array([[1, 2], [3, 4], [5, 6]], np.uint8)


@pytest.fixture
def mat(save):
    def write(variables, **options):
        scipy.io.savemat(save("a.mat", b""), variables, **options)
        return "a.mat"

    return write


@pytest.mark.parametrize("options", [{}, {"oned_as": "column", "do_compression": True}, {"format": "4"}])
def test_variables_bind_by_name(bound, mat, options):
    file = mat({"X": POINTS, "y": np.array([7.0, 8, 9]), "k": 2.0, "mode": "near", "other": 1j}, **options)
    instance = bound("param k\nparam mode\nset X\ndata y[X]", file)
    assert_array_equal(instance.sets["X"].points().vectors, POINTS)
    assert instance.tables["y"].values.kind == "number"
    assert_array_equal(instance.tables["y"].values.numbers, [7, 8, 9])
    assert instance.params == {"k": 2, "mode": "near"}


def test_a_sole_variable_stands_for_the_file(bound, mat):
    assert bound("set X", mat({"data": POINTS})).sets["X"].size == 3


@pytest.mark.parametrize("shape", [(1, 3), (3, 1), (1, 1), (2, 3)])
@pytest.mark.parametrize("stored", [np.asarray, sparse.csc_array])
def test_a_matrix_keeps_its_axes(bound, mat, shape, stored):
    instance = bound("set A, B\ndata d[A, B]", mat({"d": stored(np.ones(shape))}))
    assert (instance.sets["A"].size, instance.sets["B"].size) == shape


@pytest.mark.parametrize("names", [np.array(["Åbo", "Hull East"]), np.array(["Åbo", "Hull East"], object)])
def test_char_matrices_and_cells_are_texts(bound, mat, names):
    assert bound("set X", mat({"X": names})).sets["X"].ids(np.arange(2)) == ["Åbo", "Hull East"]


@pytest.mark.parametrize(
    "table",
    [
        {"port": np.array(["a", "bc"], object), "x": [1.5, 2]},
        np.array([("a", 1.5), ("bc", 2)], [("port", object), ("x", object)]),
    ],
)
def test_structs_are_tables(bound, mat, table):
    ports = bound("set P key port at(x)", mat({"P": table})).sets["P"]
    assert ports.ids(np.arange(2)) == ["a", "bc"]
    assert_array_equal(ports.points().vectors, [[1.5], [2]])


def test_other_formats_say_how_to_save(refused, save):
    hdf5 = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(384) + b"\x89HDF\r\n\x1a\n"
    assert "a.mat: this is a version 7.3 file" in str(refused("set X", save("a.mat", hdf5)))
    assert "'-v7'" in str(refused("set X", save("a.mat", "# Created by Octave\n# name: X\n" * 9)))
