"""A product that is subtracted in place, which NumPy can do only by way of a copy."""

import ctypes
import time
from functools import cache

import numpy as np
from numba.extending import get_cython_function_address

from recfolio.engine.compiling import Array
from recfolio.engine.threads import serial_blas

_Gemm = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 13)
_GEMM = {
    np.dtype(kind): _Gemm(get_cython_function_address("scipy.linalg.cython_blas", name))
    for kind, name in [(np.float32, "sgemm"), (np.float64, "dgemm")]
}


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
    _GEMM[kind](
        b"N",
        b"N",
        *map(_whole, (right.shape[1], len(left), len(right))),
        minus_one.ctypes.data,
        *_matrix(right, kind),
        *_matrix(left, kind),
        one.ctypes.data,
        *_matrix(target, kind),
    )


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
