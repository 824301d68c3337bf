import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

PORTS = pd.DataFrame({"port": ["Åbo", "Hull"], "x": [1.5, 3], "y": [-2, 4]})


def ids(elements):
    return elements.ids(np.arange(elements.size))


@pytest.mark.parametrize(
    "write",
    [
        PORTS.to_parquet,
        PORTS.set_index("port").to_parquet,
        PORTS.set_index(["port", "y"]).to_parquet,
        PORTS.set_axis([5, 9]).to_parquet,
        PORTS.astype({"port": "category", "x": "Float32", "y": "Int8"}).to_parquet,
        PORTS.assign(extra=[{"a": 1}, None]).to_parquet,
        pl.from_pandas(PORTS).with_columns(pl.col("port").cast(pl.Categorical)).write_parquet,
        lambda file: pq.write_table(pa.table(PORTS), file, row_group_size=1, compression="zstd"),
        lambda file: pq.write_table(pa.table(pd.concat([PORTS, PORTS], ignore_index=True)).slice(2), file),
    ],
)
def test_ways_to_save_one_table(bound, save, write):
    write(save("a:b.parquet", b""))
    ports = bound("set P key port at(x, y)", "a:b.parquet").sets["P"]
    assert ids(ports) == ["Åbo", "Hull"]
    assert_array_equal(ports.points().vectors, [[1.5, -2], [3, 4]])


@pytest.mark.parametrize(
    "frame",
    [
        PORTS.set_index("port"),
        PORTS[["x", "y"]],
        PORTS[["x", "y"]].set_axis([5, 9]),
        PORTS[["x", "y"]].set_axis(pd.RangeIndex(1, 3, name="n")),
        pd.DataFrame([[1.0, 2.0], [3.0, 4.0]]),
        pd.DataFrame({"v": [[1.0, 2.0], [3.0, 4.0]]}),
    ],
)
def test_a_saved_frame_is_read_as_the_frame_is(bound, save, frame):
    frame.to_parquet(save("a.parquet", b""))
    saved, given = bound("set X", "a.parquet").sets["X"], bound("set X", frame).sets["X"]
    assert ids(saved) == ids(given)
    assert_array_equal(saved.points().vectors, given.points().vectors)


@pytest.mark.parametrize("edges", [{}, {"index": ["a", "b"], "columns": ["u", "v", "w"]}])
def test_a_matrix(bound, save, edges):
    pd.DataFrame(np.arange(6).reshape(2, 3), **edges).to_parquet(save("d.parquet", b""))
    instance = bound("set A, B\ndata d[A, B]", "d.parquet")
    assert ids(instance.sets["B"]) == edges.get("columns", [0, 1, 2])
    assert_array_equal(instance.tables["d"].values.numbers, range(6))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pa.array([Decimal(2**60 + 1), Decimal(2**60)]), [2**60 + 1, 2**60]),
        (pa.array([2**64 - 1, 1], pa.uint64()), [2**64 - 1, 1]),
        (pa.array([7.0, 8.0]), [7, 8]),
        (pa.array([b"a", b"b"]), ["a", "b"]),
        (pa.array([datetime.datetime(2031, 5, 1), datetime.datetime(2031, 5, 2)]), ["2031-05-01", "2031-05-02"]),
        (pa.array([bytes(16)], pa.uuid()), ["00000000-0000-0000-0000-000000000000"]),
    ],
)
def test_ids_of_each_type(bound, save, values, expected):
    pq.write_table(pa.table({"k": values}), save("a.parquet", b""))
    assert ids(bound("set X key k", "a.parquet").sets["X"]) == expected


def test_a_folder_of_parts(bound, save):
    save("P.parquet/_SUCCESS", b"")
    for part in range(2):
        PORTS[part : part + 1].to_parquet(f"P.parquet/part-{part}.parquet", index=False)
    for source in ("P.parquet", "P.parquet/", "."):
        assert ids(bound("set P key port", source).sets["P"]) == ["Åbo", "Hull"]


def test_periods_do_not_pass_for_numbers(refused, save):
    pd.DataFrame({"k": pd.period_range("2031-01", periods=2, freq="M")}).to_parquet(save("a.parquet", b""))
    assert "holds pandas periods" in str(refused("set X key k", "a.parquet"))
