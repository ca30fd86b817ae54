"""Dense algebra with a sparse matrix: its products, and the inverse of its Gram matrix."""

from functools import partial
from typing import Any

import numpy as np
from numba import uint64
from numpy.linalg import inv
from scipy import sparse

from recfolio.engine.blas import operations_per_second, subtract_product
from recfolio.engine.compiling import Array, Sparse, compiled, unpack
from recfolio.engine.simd import LANES, load, store
from recfolio.engine.threads import in_parts, team

PANEL_BYTES = 128  # of each column: so many rows of a dense matrix stay in the processor's cache
TILE = 256
MOST_CONDITION = 1e6  # the largest eigenvalue over the least, beyond which singles are too coarse
LEAST_ROUGH = 1000  # a smaller inverse is quick anyway


@compiled
def _multiply(
    rows: Sparse, dense: Array, chosen: Array, out: Array, width: Any, start: int, end: int
) -> None:
    starts, columns, values = rows
    size = LANES * len(width)
    panel = np.zeros((dense.shape[1], size), dense.dtype)
    result = np.zeros((1, size), dense.dtype)
    nothing = load(result, 0, width)
    for first in range(start * size, end * size, size):
        own = chosen[first : first + size]
        used = uint64(len(own))
        for column in range(uint64(len(panel))):
            for lane in range(used):
                panel[column, lane] = dense[own[lane], column]
        for row in range(len(out)):
            total = nothing
            for at in range(uint64(starts[row]), uint64(starts[row + 1])):
                total = total + values[at] * load(panel, columns[at], width)
            store(result, 0, total)
            for lane in range(used):
                out[row, uint64(first) + lane] = result[0, lane]


def _multiply_into(out: Array, rows: sparse.csr_array, dense: Array, chosen: Array) -> None:
    """``out[:] = rows @ dense[chosen].T``, several times quicker than SciPy's."""
    size = PANEL_BYTES // dense.itemsize
    width = (0,) * (size // LANES)
    work = partial(_multiply, unpack(rows), dense, chosen.astype(np.uint32), out, width)
    in_parts(work, -(-len(chosen) // size))


def times_symmetric(rows: sparse.csr_array, dense: Array) -> Array:
    """``rows @ dense``, where the dense matrix is its own transpose."""
    out = np.empty(rows.shape, dense.dtype)
    _multiply_into(out, rows, dense, np.arange(len(dense)))
    return out


def rows_times(dense: Array, chosen: Array, columns: sparse.csr_array) -> Array:
    """``dense[chosen] @ columns.T``."""
    out = np.empty((len(chosen), columns.shape[0]), dense.dtype)
    _multiply_into(out.T, columns, dense, chosen)
    return out


@compiled
def _count_shared(vectors: Sparse, transposed: Sparse, gram: Array, start: int, end: int) -> None:
    """V Vᵀ, in the tiles on and below the diagonal."""
    for row in range(start, end):
        counts = gram[row]
        for entry in range(vectors[0][row], vectors[0][row + 1]):
            source, weight = vectors[1][entry], np.float64(vectors[2][entry])
            for at in range(uint64(transposed[0][source]), uint64(transposed[0][source + 1])):
                if transposed[1][at] // TILE > row // TILE:
                    break
                counts[transposed[1][at]] += weight * transposed[2][at]


def _sweep(matrix: Array, at: int, row: Array, pivot: Array, first: int) -> None:
    """One row of tiles less rowᵀ · pivot · row, where ``row`` has the pivot's row of tiles.

    The pivot is the inverse of the tile at ``at``. Its own column becomes rowᵀ · pivot.
    """
    end, after = first + TILE, at + TILE
    if first == at:
        matrix[at:after, at:after] = -pivot
        return
    own, scaled = matrix[first:end], row[:, first:end].T @ pivot
    if first < at:
        subtract_product(own[:, :end], scaled, row[:, :end])
        matrix[at:after, first:end] = scaled.T
    else:
        subtract_product(own[:, :at], scaled, row[:, :at])
        subtract_product(own[:, after:end], scaled, row[:, after:end])
        own[:, at:after] = scaled


def _negate_and_mirror(matrix: Array, first: int) -> None:
    end = first + TILE
    matrix[first:end, :end] *= -1
    matrix[:first, first:end] = matrix[first:end, :first].T


def _suits_singles(vectors: sparse.csr_array, ridge: float) -> bool:
    row_sums = vectors @ vectors.sum(axis=0)  # of V Vᵀ. No eigenvalue is above the largest
    return len(row_sums) >= LEAST_ROUGH and row_sums.max() <= MOST_CONDITION * ridge


def seconds_for_inverse(shape: tuple[int, int], entries: int) -> float:
    """About how long one core needs for the smaller `inverse_gram` and all of its scores."""
    size = min(shape)
    # The weights are what each step was measured to cost, in operations of a dense product.
    operations = 1.3 * size**3 + 12 * entries * size + 200 * shape[0] * shape[1]
    return operations / operations_per_second()


def inverse_gram(vectors: sparse.csr_array, ridge: float, rough: bool = False) -> Array:
    """(V Vᵀ + ridge · I)⁻¹, built and inverted in one array, by the sweep operator.

    It works on tiles of a fixed size, so the result does not depend on the number of threads.
    If it may be ``rough``, it is in single precision wherever that is both safe and worthwhile.
    """
    size = vectors.shape[0]
    gram = np.zeros((size, size), np.float32 if rough and _suits_singles(vectors, ridge) else float)
    tiles = range(0, size, TILE)
    in_parts(partial(_count_shared, unpack(vectors), unpack(vectors.T.tocsr()), gram), size)
    gram.flat[:: size + 1] += ridge
    with team() as share:
        for at in tiles:
            own = slice(at, at + TILE)
            row = np.empty_like(gram[own])
            row[:, :at], row[:, at:] = gram[own, :at], gram[at:, own].T
            share(partial(_sweep, gram, at, row, inv(gram[own, own])), tiles[::-1])
        share(partial(_negate_and_mirror, gram), tiles[::-1])
    return gram


@compiled
def quadratic_forms(rows: Sparse, dense: Array) -> Array:
    """The diagonal of ``rows @ dense @ rows.T``."""
    starts, columns, values = rows
    totals = np.zeros(len(starts) - 1)
    for row in range(len(totals)):
        for a in range(starts[row], starts[row + 1]):
            for b in range(starts[row], starts[row + 1]):
                totals[row] += dense[columns[a], columns[b]] * values[a] * values[b]
    return totals
