"""MATLAB's `.mat` files up to version 7, as bundles of their variables."""

from __future__ import annotations

import math
import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import scipy.io
from scipy import sparse

from logicover.data.memory import to_value
from logicover.data.origin import Origin
from logicover.data.sizes import require_backed, require_room
from logicover.data.text import open_binary
from logicover.data.values import Array, Bundle, Value
from logicover.errors import DataError, LogicoverError

_SAVE_AS_V7 = "save it with `save(FILE, '-v7')`"
_NO_OBJECTS = "save a table with `writetable`, and strings or categories as `cellstr(…)`"
_HDF5_VERSION = 2
_TIGHTEST_PACKING = 1032  # that zlib can reach
_TRIAL = "import sys, scipy.io; scipy.io.loadmat(open(sys.argv[1], 'rb'), variable_names=sys.argv[2:] or None)"


def read_mat(file: str) -> Bundle:
    with _reading(file) as stream:
        if scipy.io.matlab.matfile_version(stream)[0] == _HDF5_VERSION:
            raise DataError("this is a version 7.3 file, which is HDF5 and is not read", file=file, help=_SAVE_AS_V7)
        try:
            variables = scipy.io.whosmat(stream)
        except TypeError:
            # SciPy cannot list an object, such as a table, but it can load the variables beside one.
            _try_apart(file)
            stream.seek(0)
            variables = [(name, (), "") for name in scipy.io.loadmat(stream)]
    members = {
        name: partial(_read_variable, file, name, 0 if kind in ("sparse", "logical") else math.prod(shape))
        for name, shape, kind in variables
        if not name.startswith("__") and name != "None"  # SciPy's name for an object
    }
    if not members:
        raise DataError("the file holds no array", file=file, help=_NO_OBJECTS if variables else None)
    return Bundle(Origin.of_file(file), members, casual=True)


def _read_variable(file: str, name: str, entries: int) -> Value:
    origin = Origin.of_file(file).member(name)
    with _reading(file) as stream:
        if entries > _TIGHTEST_PACKING * os.stat(file).st_size:
            raise ValueError(f"the header of `{name}` counts {entries:,} entries")
        require_room(entries, f"`{name}`", file)
        _try_apart(file, name)
        saved = scipy.io.loadmat(stream, variable_names=[name])[name]
        if sparse.issparse(saved) and saved.format == "csc":
            saved.check_format(full_check=True)
        value = to_value(_plain(saved, origin), origin)
    return replace(value, saved_shape=saved.shape) if isinstance(value, Array) and len(value.shape) == 1 else value


def _try_apart(file: str, *names: str) -> None:
    """One damaged type code crashes SciPy's reader, so another process loads the variables first."""
    command = [sys.executable, "-P", "-c", _TRIAL, file, *names]
    # In a session of its own, Ctrl-C cannot end it and so pass for a crash.
    trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True)
    if trial.returncode not in (0, 1):  # An exception gives 1, and is met again by the caller.
        raise ValueError("the reader crashed on it")


def _plain(saved: Any, origin: Origin) -> Any:
    """Arrays, lists and dicts. MATLAB gives everything two axes or more, and a row or a column loses the spare one."""
    if sparse.issparse(saved):
        return saved
    if isinstance(saved, scipy.io.matlab.MatlabOpaque | scipy.io.matlab.MatlabObject | scipy.io.matlab.MatlabFunction):
        raise DataError(f"{origin.label} holds a MATLAB object, which is not read", help=_NO_OBJECTS)
    require_backed(saved.shape, saved.size, origin.label)
    if saved.ndim == 2 and (1 in saved.shape or saved.shape == (0, 0)):
        saved = saved.reshape(-1)
    if saved.dtype.kind == "U":
        return np.char.rstrip(saved)  # The rows of a char matrix are padded to one length.
    if saved.dtype.names and saved.size == 1:
        return {field: _plain(saved[field].item(), origin) for field in saved.dtype.names}
    if saved.dtype.names:
        return [{field: _entry(record[field], origin) for field in saved.dtype.names} for record in saved.flat]
    if saved.dtype.kind == "O":
        return np.frompyfunc(lambda cell: _entry(cell, origin), 1, 1)(saved).tolist()
    return saved


def _entry(saved: Any, origin: Origin) -> Any:
    """What one cell holds, or one field of a record."""
    plain = _plain(saved, origin)
    if isinstance(plain, np.ndarray) and plain.size <= 1:
        return plain.item() if plain.size else None
    return plain


@contextmanager
def _reading(file: str) -> Iterator[BinaryIO]:
    with open_binary(file) as stream, warnings.catch_warnings(action="ignore"):
        try:
            yield stream
        except LogicoverError:
            raise
        except MemoryError:
            raise DataError("a variable does not fit in memory", file=file) from None
        except Exception as error:  # SciPy lets damage surface as almost any exception.
            message = f"the file is cut short, damaged or not in MATLAB's binary format: {error}"
            raise DataError(message, file=file, help=_SAVE_AS_V7) from None
