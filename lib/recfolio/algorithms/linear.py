"""EASE: a linear item-to-item model with a closed form."""

from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import numpy as np
from numba import uint64
from numpy.linalg import inv
from scipy import sparse

from recfolio.algorithms.base import Algorithm, Grid, require
from recfolio.algorithms.explanation import Linear
from recfolio.algorithms.kernel import Array, Sparse, compiled
from recfolio.algorithms.ranking import ScoreBlock, unpack
from recfolio.algorithms.simd import LANES, load, store
from recfolio.algorithms.space import Range, Space
from recfolio.compute.threads import in_parts, team
from recfolio.data.interactions import Interactions
from recfolio.errors import RecfolioError

BLOCK = 4096  # released, and no longer used
PANEL = 16  # columns of a dense matrix that stay in the processor's cache together
WIDTH = (0,) * (PANEL // LANES)
_TILE = 256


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
    """V Vᵀ for a matrix of ones, in the tiles on and below the diagonal."""
    for row in range(start, end):
        counts = gram[row]
        for source in vectors[1][vectors[0][row] : vectors[0][row + 1]]:
            for at in range(uint64(transposed[0][source]), uint64(transposed[0][source + 1])):
                if transposed[1][at] // _TILE > row // _TILE:
                    break
                counts[transposed[1][at]] += 1


def _update(matrix: Array, column: Array, pivot: Array, first: int) -> Array:
    """One row of tiles less column · pivot · columnᵀ. Returns its part of column · pivot."""
    end = first + _TILE
    matrix[first:end, :end] -= (scaled := column[first:end] @ pivot) @ column[:end].T
    return scaled


def _inverse_gram(vectors: sparse.csr_array, ridge: float) -> Array:
    """(V Vᵀ + ridge · I)⁻¹, built and inverted in one array, by the sweep operator.

    It works on tiles of a fixed size, so the result does not depend on the number of threads.
    """
    size = vectors.shape[0]
    gram, tiles = np.zeros((size, size)), range(0, size, _TILE)
    in_parts(partial(_count_shared, unpack(vectors), unpack(vectors.T.tocsr()), gram), size)
    gram.flat[:: size + 1] += ridge
    with team() as share:
        for at in tiles:
            own = slice(at, at + _TILE)
            column, pivot = np.vstack([gram[own, :at].T, gram[at:, own]]), inv(gram[own, own])
            scaled = np.vstack(share(partial(_update, gram, column, pivot), tiles[::-1])[::-1])
            gram[own, :at], gram[at:, own], gram[own, own] = scaled[:at].T, scaled[at:], -pivot
    for at in tiles:
        gram[:at, at : at + _TILE] = gram[at : at + _TILE, :at].T
    return np.negative(gram, gram)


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

    It inverts a dense matrix of the items or of the users, whichever are fewer. That takes about
    11 bytes a pair, or 4.4 GB at 20,000. It is refused if both are more than ``max_items``.
    """

    regularization: float = 500.0
    max_items: int = field(default=30_000, repr=False)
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

    def memory_needed(self, data: Interactions) -> int:
        return 11 * min(data.matrix.shape) ** 2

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
                max(1, len(inverse) // 12),  # each call reads the whole inverse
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
