"""Dense algebra with a sparse matrix: its products, and the inverse of its Gram matrix."""

from functools import partial

import numpy as np
from numba import uint64
from numpy.linalg import inv
from scipy import sparse

from recfolio.engine.compiling import Array, Sparse, compiled, unpack
from recfolio.engine.simd import LANES, load, store
from recfolio.engine.threads import in_parts, team

PANEL = 16  # columns of a dense matrix that stay in the processor's cache together
WIDTH = (0,) * (PANEL // LANES)
TILE = 256


@compiled
def _multiply(rows: Sparse, dense: Array, out: Array, start: int, end: int) -> None:
    starts, columns, values = rows
    panel = np.zeros((len(dense), PANEL))
    result = np.zeros((1, PANEL))
    nothing = load(result, 0, WIDTH)
    for first in range(start * PANEL, end * PANEL, PANEL):
        used = uint64(min(PANEL, dense.shape[1] - first))
        for row in range(len(dense)):
            for lane in range(used):
                panel[row, lane] = dense[row, uint64(first) + lane]
        for row in range(len(out)):
            total = nothing
            for at in range(uint64(starts[row]), uint64(starts[row + 1])):
                total = total + values[at] * load(panel, columns[at], WIDTH)
            store(result, 0, total)
            for lane in range(used):
                out[row, uint64(first) + lane] = result[0, lane]


def times_dense(likes: sparse.csr_array, dense: Array) -> Array:
    """``likes @ dense``, several times quicker than SciPy's."""
    out = np.empty((likes.shape[0], dense.shape[1]))
    work = partial(_multiply, unpack(likes), np.ascontiguousarray(dense), out)
    in_parts(work, -(-dense.shape[1] // PANEL))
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


def _update(matrix: Array, column: Array, pivot: Array, first: int) -> Array:
    """One row of tiles less column · pivot · columnᵀ. Returns its part of column · pivot."""
    end = first + TILE
    matrix[first:end, :end] -= (scaled := column[first:end] @ pivot) @ column[:end].T
    return scaled


def inverse_gram(vectors: sparse.csr_array, ridge: float) -> Array:
    """(V Vᵀ + ridge · I)⁻¹, built and inverted in one array, by the sweep operator.

    It works on tiles of a fixed size, so the result does not depend on the number of threads.
    """
    size = vectors.shape[0]
    gram = np.zeros((size, size))
    tiles = range(0, size, TILE)
    in_parts(partial(_count_shared, unpack(vectors), unpack(vectors.T.tocsr()), gram), size)
    gram.flat[:: size + 1] += ridge
    with team() as share:
        for at in tiles:
            own = slice(at, at + TILE)
            column = np.vstack([gram[own, :at].T, gram[at:, own]])
            pivot = inv(gram[own, own])
            scaled = np.vstack(share(partial(_update, gram, column, pivot), tiles[::-1])[::-1])
            gram[own, :at], gram[at:, own], gram[own, own] = scaled[:at].T, scaled[at:], -pivot
    for at in tiles:
        gram[:at, at : at + TILE] = gram[at : at + TILE, :at].T
    return np.negative(gram, gram)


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
