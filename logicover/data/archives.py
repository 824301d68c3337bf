"""NumPy's `.npy` and `.npz` files. Nothing is unpickled."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from tokenize import TokenError

import numpy as np

from logicover.data.memory import to_value
from logicover.data.origin import Origin
from logicover.data.text import unreadable
from logicover.data.values import Bundle, Value
from logicover.errors import DataError

_DAMAGE = (ValueError, EOFError, KeyError, TypeError, RuntimeError, SyntaxError, TokenError, zlib.error)


def read_npy(file: str) -> Value:
    with _reading(file, "the array"), open(file, "rb") as stream:
        if not stream.peek(1):
            raise DataError("the file is empty", file=file)
        array = np.lib.format.read_array(stream, allow_pickle=False)
    return to_value(array, Origin.of_file(file))


def read_npz(file: str) -> Value | Bundle:
    with _reading(file, "the archive"), zipfile.ZipFile(file) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    if {"format", "shape", "data"} <= set(names) and {"indptr", "row", "coords", "offsets"} & set(names):
        return _read_sparse(file)
    return Bundle(Origin.of_file(file), {name: partial(_read_member, file, name) for name in names})


def _read_member(file: str, name: str) -> Value:
    with _reading(file, f"`{name}`"), zipfile.ZipFile(file) as archive, archive.open(f"{name}.npy") as stream:
        array = np.lib.format.read_array(stream, allow_pickle=False)
    return to_value(array, Origin.of_file(file).member(name))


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
