"""The arrays that kernels take. A kernel's annotations name every form in which it is compiled."""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

import numpy as np


class Array(NamedTuple):
    """Always contiguous."""

    dtype: Any
    dimensions: int = 1
    writable: bool = True


Bools = Annotated[Any, Array(np.bool_)]
Int32s = Annotated[Any, Array(np.int32)]
Int64s = Annotated[Any, Array(np.int64)]
UInt32s = Annotated[Any, Array(np.uint32)]
UInt64s = Annotated[Any, Array(np.uint64)]
Float32s = Annotated[Any, Array(np.float32)]
Float64s = Annotated[Any, Array(np.float64)]
Int32Matrix = Annotated[Any, Array(np.int32, 2)]
Int64Matrix = Annotated[Any, Array(np.int64, 2)]
UInt64Matrix = Annotated[Any, Array(np.uint64, 2)]
Float64Matrix = Annotated[Any, Array(np.float64, 2)]
