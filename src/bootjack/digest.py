"""Short, repeatable names for content."""

import hashlib
import pickle
from typing import Any

import numpy as np


class Digest(pickle.Pickler):
    """Hashes values by pickling them into SHA-256. The pickle is never kept or loaded."""

    def __init__(self) -> None:
        self._sink = _HashSink()
        super().__init__(self._sink, protocol=4)
        # Without the memo, equal values hash alike whether or not they are one object.
        self.fast = True

    def add(self, value: Any) -> None:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            self.dump((value.dtype.str, value.shape))
            self._sink.write(np.ascontiguousarray(value).data)
        else:
            self.dump(value)

    def hex(self) -> str:
        return self._sink.hash.hexdigest()[:32]


class _HashSink:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()

    def write(self, data: Any) -> None:
        self.hash.update(data)


def digest(*values: Any) -> str:
    total = Digest()
    for value in values:
        total.add(value)
    return total.hex()
