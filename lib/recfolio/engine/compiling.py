"""Compiling with Numba, and the types that compiled code takes.

Indices are unsigned, which spares Numba a check for negative positions in every inner loop.
"""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numba import njit
from numba.core.caching import FunctionCache
from scipy import sparse

Array = np.ndarray
Sparse = tuple[Array, Array, Array]  # the rows' starts, the columns and the values

inlined = njit(forceinline=True, error_model="numpy")

# Numba notices a change in a function's own file, but not in another that it inlines.
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_SOURCES_HASH = sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()


class _Cache(FunctionCache):
    """Numba's cache, renewed when inlined code changes too. A fault costs only a compilation."""

    def _index_key(self, *given: Any) -> Any:
        return super()._index_key(*given), _SOURCES_HASH

    def load_overload(self, *given: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(*given)
        with suppress(OSError):
            self.flush()

    def save_overload(self, *given: Any) -> None:
        with suppress(Exception), FileLock(Path(self.cache_path, "lock"), timeout=5):
            super().save_overload(*given)  # or two processes may give their files one number


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    dispatcher: Any = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles anew
        dispatcher._cache = _Cache(function)
    return dispatcher


def unpack(matrix: sparse.csr_array) -> Sparse:
    """The matrix as compiled code takes it. Always the same types, so that it compiles once."""
    starts, columns = (
        part.astype(np.int32, copy=False).view(np.uint32)
        for part in (matrix.indptr, matrix.indices)
    )
    values = matrix.data.astype(np.float32, copy=False).view()
    for part in (starts, columns, values):
        part.flags.writeable = False
    return starts, columns, values
