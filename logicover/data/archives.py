"""NumPy's `.npy` and `.npz` files. Nothing is unpickled."""

from __future__ import annotations

import math
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from tokenize import TokenError
from typing import IO

import numpy as np

from logicover.data.memory import to_value
from logicover.data.origin import Origin
from logicover.data.sizes import require_room
from logicover.data.text import open_binary, unreadable
from logicover.data.values import Bundle, Value
from logicover.errors import DataError

_DAMAGE = (ValueError, OverflowError, EOFError, KeyError, TypeError, RuntimeError, SyntaxError, TokenError, zlib.error)


def read_npy(file: str) -> Value:
    with _reading(file, "the array"), open_binary(file) as stream:
        array = _read_array(stream, os.stat(file).st_size)
    return to_value(array, Origin.of_file(file))


def read_npz(file: str) -> Value | Bundle:
    with _reading(file, "the archive"), open_binary(file) as stream, zipfile.ZipFile(stream) as archive:
        sizes = {part.filename[:-4]: part.file_size for part in archive.infolist() if part.filename.endswith(".npy")}
    if not sizes:
        raise DataError("the archive holds no array", file=file)
    names = list(sizes)
    if {"format", "shape", "data"} <= set(names) and {"indptr", "row", "coords", "offsets"} & set(names):
        require_room(sum(sizes.values()), "the sparse matrix", file)
        return _read_sparse(file)
    return Bundle(Origin.of_file(file), {name: partial(_read_member, file, name, sizes[name]) for name in names})


def _read_member(file: str, name: str, size: int) -> Value:
    require_room(size, f"`{name}`", file)
    with _reading(file, f"`{name}`"), zipfile.ZipFile(file) as archive, archive.open(f"{name}.npy") as stream:
        array = _read_array(stream, size)
    return to_value(array, Origin.of_file(file).member(name))


def _read_array(stream: IO[bytes], size: int) -> np.ndarray:
    """NumPy sets aside all that the header claims before it finds the file too short."""
    first = np.lib.format.read_magic(stream) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0)(stream)
    if not dtype.hasobject and (claimed := math.prod(shape) * dtype.itemsize) > size:
        raise ValueError(f"its header counts {claimed:,} bytes, but it has {size:,}")
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def _read_sparse(file: str) -> Value:
    from scipy import sparse

    with _reading(file, "the sparse matrix"):
        matrix = sparse.load_npz(file)
        # SciPy loads indices that are out of range, and later reads past its arrays.
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    return to_value(matrix, Origin.of_file(file))


@contextmanager
def _reading(file: str, what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unreadable(file, error) from None
    except MemoryError as error:
        raise DataError(f"{what} does not fit in memory: {error}", file=file) from None
    except zipfile.BadZipFile as error:
        raise DataError(f"this .npz file is empty, cut short or damaged: {error}", file=file) from None
    except _DAMAGE as error:
        if "allow_pickle" in str(error):
            raise DataError(
                f"{what} holds pickled Python objects, which are never loaded",
                file=file,
                help="save numbers, or texts with `.astype(str)`; save a sparse matrix with `scipy.sparse.save_npz`",
            ) from None
        raise DataError(f"{what} is cut short, or was not saved by NumPy: {error}", file=file) from None
