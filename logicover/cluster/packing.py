"""Pickles in which a run, and the objects that both sides hold already, are only named."""

from __future__ import annotations

import io
import pickle
import sys
import threading
from collections.abc import Sequence
from functools import cache
from types import ModuleType
from typing import Any

import cloudpickle

from logicover.errors import UsageError
from logicover.runtime.run import Run

_RUN = -1
_CACHED = type(cache(len))
_registering = threading.Lock()  # cloudpickle has one list of the modules that it copies, for the whole process


def pack(value: Any, held: Sequence[Any] = ()) -> bytes:
    places = {id(item): place for place, item in enumerate(held)}

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, item: Any) -> int | None:
            return _RUN if type(item) is Run else places.get(id(item))

        def reducer_override(self, item: Any) -> Any:
            """A cached function pickles by its name, which a local one cannot be found by."""
            if type(item) is _CACHED and ("<" in item.__qualname__ or item.__module__ not in sys.modules):
                return cache, (item.__wrapped__,)
            return super().reducer_override(item)

    Packer(file := io.BytesIO()).dump(value)
    return file.getvalue()


def unpack(packed: bytes, held: Sequence[Any], run: Run) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return run if place == _RUN else held[place]

    return Unpacker(io.BytesIO(packed)).load()


def pack_with_code(value: Any, modules: Sequence[ModuleType]) -> bytes:
    """What the value uses of these modules is copied, so that the other side need not import them."""
    with _registering:
        added = [module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            return pack(value)
        except Exception as error:
            help = "an extern must not hold an open file, a connection or a lock: make those inside the function"
            raise UsageError(f"the data or an extern cannot be sent to the cluster: {error}", help=help) from error
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
