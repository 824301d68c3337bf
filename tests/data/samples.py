"""A small sound file of each format, with declarations that read it."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

COVER = "set Rows, Columns\ndata covers[Rows, Columns]\ndata cost[Columns]"
PORTS = "set X key port at(x, y)"
PAIRS = "set A, B\ndata X[A, B]"
PROSE = "set X\nlet first = {s ∈ X: s.paragraph = 1}"

COVERING = {
    "orlib": ("orlib", "3 4\n1 2.5 3 4\n2 1 2\n1 3\n3 2 3 4\n"),
    "rail": ("rail", "3 3\n1 2 1 2\n2 1 3\n1 3 1 2 3\n"),
    "steiner": ("steiner", "4 3\n1 2 3\n2 3 4\n1 3 4\n"),
    "graph": ("pace", "c a path\np ds 4 3\n1 2\nc more\n2 3\n3 4\n"),
    "hypergraph": ("pace", "c sets\np hs 4 3\n1 2\n\n2 3 4\n"),
    "lists": ("lists", "a::t: x:1 y\nb: y 7\n7:\n"),
}

TEXTS = {
    "points.csv": (PORTS, 'Ports\nport,x,y\nÅbo,1.5,-2\n"Hull, East",3,4.25\n\'=a,NA,7\nTotal,1,1\n'),
    "numbers.csv": ("set X", "1;2,5\n3;4\n5;6\n"),
    "long.tsv": (PAIRS, "a\tb\tkm\n1\tOak\t1.5\n2\tOak\t3\n2\tElm\t0\n"),
    "matrix.csv": (PAIRS, ",Oak,Elm\n1,1.5,\n2,3,4\n"),
    "records.json": (PORTS, '[{"port": "a", "x": 1.5, "y": [1, 2]}, {"port": 7, "x": null, "y": [3, 4]}]'),
    "members.json": (f"param k\n{PAIRS}", '{"k": 2, "A": ["a", "b"], "X": [[1, 2.5], [true, null]]}'),
    "records.jsonl": (PORTS, '{"port": "a", "x": 1.5, "y": 2}\n{"port": "b", "x": 3, "y": 4}\n'),
    "story.txt": (PROSE, 'Dr. Lee (aged 2.5) said "no." Why?\n1. One\n2. Two.\n\na) It rained... at 5 p.m. today!\n'),
    "story.md": (PROSE, "---\na: b\n---\n# Title\n\n- One. Two\n\n```\ncode\n```\n> Said so.\n"),
}


def _saved(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def binaries():
    frame = pd.DataFrame({"port": ["a", "b", "c"], "x": [1.5, 2, 3], "y": [4, 5, 6]})
    points, matrix = frame[["x", "y"]].to_numpy(), sparse.csr_array(np.eye(3))
    table = {"port": frame["port"].to_numpy(object), "x": points[:, 0], "y": points[:, 1]}
    return {
        "points.csv.gz": (PORTS, gzip.compress(frame.to_csv().encode(), mtime=0)),
        "points.npy": ("set X", _saved(lambda stream: np.save(stream, points))),
        "points.npz": ("set X", _saved(lambda stream: np.savez_compressed(stream, X=points))),
        "sparse.npz": (PAIRS, _saved(lambda stream: sparse.save_npz(stream, matrix, compressed=False))),
        "points.parquet": (PORTS, _saved(frame.set_index("port").to_parquet)),
        "points.xlsx": (PORTS, _saved(lambda stream: frame.to_excel(stream, index=False, engine="openpyxl"))),
        "points.mat": ("set X", _saved(lambda stream: scipy.io.savemat(stream, {"X": points}))),
        "sparse.mat": (PAIRS, _saved(lambda stream: scipy.io.savemat(stream, {"X": matrix}))),
        "struct.mat": (PORTS, _saved(lambda stream: scipy.io.savemat(stream, {"X": table}))),
        "packed.mat": (PORTS, _saved(lambda stream: scipy.io.savemat(stream, {"X": table}, do_compression=True))),
    }


def with_part(archive, name, content):
    """A zip file with one member replaced."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, content if part == name else old.read(part))
    return stream.getvalue()
