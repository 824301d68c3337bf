"""How a value supplies the entries of a `data`: by position along axes, or by ids."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn, VectorColumn
from logicover.data.origin import Origin, counted
from logicover.data.values import Array, Sparse, Value, describe
from logicover.errors import DataError
from logicover.syntax.statements import Data


@dataclass(frozen=True)
class ByPosition:
    """`values` are in row-major order over `shape`: all of them, or those whose ranks are in `stored`."""

    source: Value
    shape: tuple[int, ...]
    values: BaseColumn
    stored: np.ndarray | None = None
    columns: tuple[str, ...] = ()
    doubt: str | None = None  # a warning that another reading may be meant

    @property
    def layout(self) -> str:
        return "a column in order" if self.columns else "an array" if self.stored is None else "a sparse matrix"


@dataclass(frozen=True)
class ById:
    """A column of ids for each set. In a long table they run beside the values; in a matrix they are its edges."""

    source: Value
    keys: tuple[BaseColumn, ...]
    values: BaseColumn | None  # None for a relation
    form: str | None = None  # unless it is a long table
    columns: tuple[str, ...] = ()
    doubt: str | None = None

    MATRIX = "a matrix"

    @property
    def matrix(self) -> bool:
        return self.form == self.MATRIX

    @property
    def layout(self) -> str:
        return self.form or ("a long table" if self.values else "a list of pairs" if len(self.keys) == 2 else "a list")


Entries = ByPosition | ById


def of_array(declared: Data, array: Array) -> ByPosition:
    axes, shape = len(declared.sets), array.shape
    if len(shape) == axes:
        return ByPosition(array, shape, array.entries)
    if array.saved_shape and len(array.saved_shape) == axes:
        return ByPosition(array, array.saved_shape, array.entries)
    if len(shape) == axes + 1:
        # Texts have no vectors; asking for their numbers raises the error that places one.
        vectors = array.vectors or VectorColumn(array.origin, array.entries.numbers.reshape(-1, shape[-1] or 1))
        return ByPosition(array, shape[:-1], vectors)
    if axes == 2 and len(shape) == 1 and array.origin.file and array.entries.spelt:
        return ByPosition(array, (shape[0], 1), array.entries)  # A file of one column cannot show its second axis.
    raise _wrong_axes(declared, array)


def of_sparse(declared: Data, sparse: Sparse) -> ByPosition:
    axes, shape, origin = len(declared.sets), sparse.shape, sparse.origin
    if axes == 1 and len(shape) == 2:
        return ByPosition(sparse, shape[:1], VectorColumn(origin.indexed(shape[:1]), sparse.matrix))
    if len(shape) != axes:
        raise _wrong_axes(declared, sparse)
    entries = sparse.matrix.tocoo(copy=False)
    stored = ranks(declared, entries.coords, shape)
    locate_rank = origin.indexed(shape).locate
    cells = Origin(origin.label, origin.file, lambda row: locate_rank(int(stored[row])))
    return ByPosition(sparse, shape, NumberColumn(cells, entries.data), stored)


def ranks(declared: Data, positions: tuple[np.ndarray, ...], shape: tuple[int, ...]) -> np.ndarray:
    """The row-major rank of each tuple of positions, which broadcast against each other."""
    if np.prod(shape, dtype=np.float64) >= 2.0**63:
        raise DataError(f"`{declared.name}` is over sets so large that its entries cannot be numbered in 64 bits")
    rank = positions[0].astype(np.int64, copy=False)
    for along, size in zip(positions[1:], shape[1:], strict=True):
        rank = rank * size + along
    return rank.reshape(-1)


def _wrong_axes(declared: Data, value: Array | Sparse) -> DataError:
    return DataError(
        f"`{declared.name}` is over {counted(len(declared.sets), 'set')},"
        f" but {value.origin.label} is {describe(value)}",
        help="an array has an axis for each set, and a dense one may have one more for vectors",
    )
