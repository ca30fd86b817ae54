"""Two routines of the linear algebra library that NumPy has no way to call.

SciPy's wrappers would copy a block of a matrix, and hold up the other threads meanwhile.
"""

import ctypes
import time
from collections.abc import Callable
from functools import cache

import numpy as np
from numba.extending import get_cython_function_address

from recfolio.engine.compiling import Array
from recfolio.engine.threads import serial_blas


def _routine(library: str, name: str, arguments: int) -> Callable[..., None]:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)


_GEMM = {"float32": _routine("blas", "sgemm", 13), "float64": _routine("blas", "dgemm", 13)}
_SSYEVD = _routine("lapack", "ssyevd", 11)


def _whole(number: int) -> object:
    return ctypes.byref(ctypes.c_int(number))


def _matrix(matrix: Array, kind: np.dtype) -> tuple[int, object]:
    if matrix.dtype != kind or (matrix.shape[1] > 1 and matrix.strides[1] != matrix.itemsize):
        raise ValueError("BLAS needs one kind of number, and each row in one piece.")
    return matrix.ctypes.data, _whole(max(matrix.shape[1], matrix.strides[0] // matrix.itemsize))


def subtract_product(target: Array, left: Array, right: Array) -> None:
    """``target -= left @ right``. Each may be a block of a larger matrix."""
    if target.shape != (len(left), right.shape[1]) or left.shape[1] != len(right):
        raise ValueError(f"The shapes {target.shape}, {left.shape} and {right.shape} do not fit.")
    if not target.size:
        return
    kind = target.dtype
    minus_one, one = (np.array([factor], kind) for factor in (-1, 1))
    # BLAS stores columns where NumPy stores rows, so it gets targetᵀ -= rightᵀ @ leftᵀ.
    _GEMM[kind.name](
        b"N",
        b"N",
        *map(_whole, (right.shape[1], len(left), len(right))),
        minus_one.ctypes.data,
        *_matrix(right, kind),
        *_matrix(left, kind),
        one.ctypes.data,
        *_matrix(target, kind),
    )


def eigh_in_singles(symmetric: Array) -> tuple[Array, Array]:
    """The same as ``numpy.linalg.eigh``, in single precision and half the time."""
    size = len(symmetric)
    largest = np.abs(symmetric).max() or 1  # scaled, tiny entries do not vanish
    vectors = np.array(symmetric / largest, np.float32, order="F")
    values = np.empty(size, np.float32)
    room = np.empty(2 * size**2 + 64 * size + 1, np.float32)
    whole_room = np.empty(5 * size + 3, np.intc)
    failure = ctypes.c_int()
    _SSYEVD(
        b"V",
        b"L",
        _whole(size),
        vectors.ctypes.data,
        _whole(size),
        values.ctypes.data,
        room.ctypes.data,
        _whole(len(room)),
        whole_room.ctypes.data,
        _whole(len(whole_room)),
        ctypes.byref(failure),
    )
    if failure.value:
        raise np.linalg.LinAlgError("The eigenvalues did not converge.")
    return values.astype(float) * largest, vectors


@cache
def operations_per_second() -> float:
    """What one core of this machine does in a product of doubles, from a moment's trial."""
    size = 400
    target, factor = np.zeros((size, size)), np.ones((size, size))
    seconds = []
    with serial_blas():
        for _ in range(3):
            start = time.perf_counter()
            subtract_product(target, factor, factor)
            seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)
