"""EASE: a linear item-to-item model with a closed form."""

from ctypes import CFUNCTYPE, byref, c_int, c_void_p
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import numpy as np
from numba import uint64
from numba.extending import get_cython_function_address
from scipy import sparse

from recfolio.algorithms.base import Algorithm, Grid, require
from recfolio.algorithms.explanation import Linear
from recfolio.algorithms.kernel import Array, Sparse, compiled
from recfolio.algorithms.ranking import ScoreBlock, unpack
from recfolio.algorithms.simd import LANES, load, store
from recfolio.algorithms.space import Range, Space
from recfolio.compute.threads import in_parts, serial_blas
from recfolio.data.interactions import Interactions
from recfolio.errors import RecfolioError

BLOCK = 4096  # released, and no longer used
PANEL = 16  # columns of a dense matrix that stay in the processor's cache together
WIDTH = (0,) * (PANEL // LANES)


@compiled
def _multiply(rows: Sparse, dense: Array, out: Array, start: int, end: int) -> None:
    starts, columns, _ = rows
    panel, result = np.zeros((len(dense), PANEL)), np.zeros((1, PANEL))
    nothing = load(result, 0, WIDTH)
    for first in range(start * PANEL, end * PANEL, PANEL):
        used = uint64(min(PANEL, dense.shape[1] - first))
        for row in range(len(dense)):
            for lane in range(used):
                panel[row, lane] = dense[row, uint64(first) + lane]
        for row in range(len(out)):
            total = nothing
            for at in range(uint64(starts[row]), uint64(starts[row + 1])):
                total = total + load(panel, columns[at], WIDTH)
            store(result, 0, total)
            for lane in range(used):
                out[row, uint64(first) + lane] = result[0, lane]


def _times(likes: sparse.csr_array, dense: Array) -> Array:
    """``likes @ dense`` for a matrix of ones, several times quicker than SciPy's."""
    out = np.empty((likes.shape[0], dense.shape[1]))
    work = partial(_multiply, unpack(likes), np.ascontiguousarray(dense), out)
    in_parts(work, -(-dense.shape[1] // PANEL))
    return out


@compiled
def _count_shared(vectors: Sparse, transposed: Sparse, gram: Array, start: int, end: int) -> None:
    """The lower triangle of V Vᵀ, for a matrix of ones."""
    for row in range(start, end):
        counts = gram[row]
        for source in vectors[1][vectors[0][row] : vectors[0][row + 1]]:
            for at in range(uint64(transposed[0][source]), uint64(transposed[0][source + 1])):
                if transposed[1][at] > row:
                    break
                counts[transposed[1][at]] += 1


def _lapack(routine: str, matrix: Array) -> None:
    """Run a Cholesky routine on the lower triangle. SciPy's own wrappers would hold the GIL."""
    address = get_cython_function_address("scipy.linalg.cython_lapack", routine)
    size, failure = byref(c_int(len(matrix))), c_int()
    CFUNCTYPE(None, *[c_void_p] * 5)(address)(b"U", size, matrix.ctypes.data, size, byref(failure))
    if failure.value:
        raise RecfolioError("EASE cannot invert its matrix. Raise its regularization.")


@compiled
def _mirror(matrix: Array) -> None:
    for first in range(0, len(matrix), PANEL):
        for row in range(first, len(matrix)):
            for column in range(first, min(first + PANEL, row)):
                matrix[column, row] = matrix[row, column]


def _inverse_gram(vectors: sparse.csr_array, ridge: float) -> Array:
    """(V Vᵀ + ridge · I)⁻¹, built and inverted in one array."""
    size = vectors.shape[0]
    gram = np.zeros((size, size))
    in_parts(partial(_count_shared, unpack(vectors), unpack(vectors.T.tocsr()), gram), size)
    gram.flat[:: size + 1] += ridge
    with serial_blas():
        _lapack("dpotrf", gram)
        _lapack("dpotri", gram)
    _mirror(gram)
    return gram


@compiled
def _quadratic_forms(rows: Sparse, dense: Array) -> Array:
    """The diagonal of ``rows @ dense @ rows.T``, for a matrix of ones."""
    totals = np.zeros(len(rows[0]) - 1)
    for row in range(len(totals)):
        own = rows[1][rows[0][row] : rows[0][row + 1]]
        for a in own:
            for b in own:
                totals[row] += dense[a, b]
    return totals


def _finish(scores: Array, scale: Array, likes: sparse.csr_array) -> Array:
    scores /= scale
    scores[likes.nonzero()] += 1
    return scores


@dataclass(frozen=True)
class EASE(Algorithm):
    """scores = X B, with B = I − P / diag(P) and P = (XᵀX + λI)⁻¹ (Steck, 2019).

    It inverts a dense matrix of the items or of the users, whichever are fewer. That takes 8 bytes
    a pair, or 1.8 GB at 15,000, so it is refused if both are more than ``max_items``.
    """

    regularization: float = 500.0
    max_items: int = field(default=15_000, repr=False)
    explained_by = "item"
    label = "EASE"
    full_name = "a linear item-to-item model, which learns which items go together"
    grid: ClassVar[Grid] = {"regularization": (30.0, 100.0, 300.0, 1000.0, 3000.0)}
    search_space: ClassVar[Space] = {"regularization": Range(1.0, 10_000.0, log=True)}

    def __post_init__(self) -> None:
        require("regularization", self.regularization, 1e-6, whole=False)
        require("max_items", self.max_items, 1)

    def skip_reason(self, data: Interactions) -> str | None:
        if min(data.matrix.shape) <= self.max_items:
            return None
        return (
            f"EASE is dense in items or in users, and {len(data.items):,} items and "
            f"{len(data.users):,} users are more than its limit of {self.max_items:,} (max_items)."
        )

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        if reason := self.skip_reason(train):
            raise RecfolioError(reason)
        likes = train.binary().matrix
        by_item = likes.T.tocsr()
        unrated = np.where(train.item_counts > 0, 0, np.nan)
        if len(train.items) <= len(train.users):
            inverse = _inverse_gram(by_item, self.regularization)
            scale = unrated - inverse.diagonal()
            return Linear(
                lambda users: _finish(_times(likes[users], inverse), scale, likes[users]),
                likes,
                lambda own, items: (
                    inverse[own[:, None], items] / scale[items] * (own[:, None] != items)
                ),
            )

        # With fewer users than items, X P = (XXᵀ + λI)⁻¹ X needs a much smaller inverse.
        inverse = _inverse_gram(likes, self.regularization)
        scale = unrated - (1 - _quadratic_forms(unpack(by_item), inverse)) / self.regularization

        def weights(own: Array, items: Array) -> Array:
            part = -(by_item[own] @ (by_item[items] @ inverse).T) / self.regularization
            return part / scale[items] * (own[:, None] != items)

        return Linear(
            lambda users: _finish(_times(by_item, inverse[users].T).T, scale, likes[users]),
            likes,
            weights,
        )
