"""Times reading a million-row CSV into a set's ids and points, beside a bare `pyarrow.csv.read_csv`."""

import argparse
import math
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from common import Table, best_time

from logicover.data.bind import bind
from logicover.data.sources import load
from logicover.syntax.parser import parse_module

TARGET, KEYED_TARGET = 2, 4


def id_columns(rows):
    shuffled = np.random.default_rng(1).permutation(rows)
    return {
        "none": None,
        "integers, in order": np.arange(rows),
        "integers, shuffled": shuffled * 7,
        "texts": [f"site-{number}" for number in shuffled],
        "quoted texts with spaces": [f"Site {number}, North" for number in shuffled],
    }


def write(file, ids, rows):
    x, y = np.random.default_rng(0).random((2, rows)).round(6)
    table = pa.table({"x": x, "y": y} if ids is None else {"id": ids, "x": x, "y": y})
    quoting = "needed" if ids is not None and "," in str(ids[0]) else "none"
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_style=quoting))


def read(module, file):
    """All that a solve needs: ids that are known to be distinct, and the points as one array."""
    return bind(module, load(module, file), {}, {}).sets["X"].points().vectors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=15)
    options = parser.parse_args()
    table = Table("`key` column", "MB", "logicover (ms)", "`read_csv` (ms)", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "points.csv")
        for label, ids in id_columns(options.rows).items():
            write(file, ids, options.rows)
            module = parse_module(f"set X {'' if ids is None else 'key id'} at(x, y)\nchoose S ⊆ X")
            ours = peer = math.inf
            # In turns, so that a busy spell slows both.
            for _ in range(options.repeats):
                ours = min(ours, best_time(partial(read, module, file), 1)[0])
                peer = min(peer, best_time(partial(pyarrow.csv.read_csv, file), 1)[0])
            cells = f"{file.stat().st_size / 1e6:.0f}", f"{ours * 1e3:.0f}", f"{peer * 1e3:.0f}", f"{ours / peer:.2f}"
            table.row(label, *cells, met=ours <= (TARGET if ids is None else KEYED_TARGET) * peer)
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
