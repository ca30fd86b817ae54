"""SciPy matrices in, ranked columns out: the only caller of the kernel."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from recfolio.algorithms import kernel
from recfolio.compute.threads import in_parts, serial_blas
from recfolio.data.topn import PADDING
from recfolio.errors import RecfolioError

BLOCK_CELLS = 2_000_000
ScoreBlock = Callable[[np.ndarray], Any]


class Product(NamedTuple):
    """Scores given as ``left @ right``, both sparse and positive. It is never formed."""

    left: sparse.csr_array
    right: sparse.csr_array


class Ranking(NamedTuple):
    ranked: np.ndarray
    scores: np.ndarray
    candidates: np.ndarray

    def to_matrix(self, values: np.ndarray, width: int) -> sparse.csr_array:
        """``values`` at the ranked columns. Each row's entries stay in rank order."""
        filled = self.ranked != PADDING
        starts = np.concatenate([[0], filled.sum(axis=1).cumsum()]).astype(np.int32)
        parts = values[filled].astype(np.float32, copy=False), self.ranked[filled], starts
        return sparse.csr_array(parts, shape=(len(filled), width))


def _blank(shape: tuple[int, ...], n: int, dtype: Any = np.float32) -> Ranking:
    return Ranking(
        np.full((*shape, n), PADDING, np.int32),
        np.full((*shape, n), np.nan, dtype),
        np.zeros(shape, np.int32),
    )


def unpack(matrix: sparse.csr_array) -> kernel.Sparse:
    """The matrix as compiled code takes it. Always the same types, so that it compiles once."""
    starts, columns = (
        part.astype(np.int32, copy=False).view(np.uint32)
        for part in (matrix.indptr, matrix.indices)
    )
    values = matrix.data.astype(np.float32, copy=False).view()
    for part in (starts, columns, values):
        part.flags.writeable = False
    return starts, columns, values


def rank_product(
    product: Product,
    seen: sparse.csr_array,
    rows: np.ndarray,
    n: int,
    seed: int,
    stops: Sequence[int] = (2**31,),
    squared_norms: np.ndarray | None = None,
    ordered: bool = True,
    shrink: float = 0,
) -> list[Ranking]:
    """The top n unseen columns of the given rows, once for each of the ascending ``stops``."""
    starts, columns, values = unpack(product.right)
    out = _blank((len(stops), len(rows)), n)
    work = partial(
        kernel.rank_product,
        unpack(product.left),
        (starts, columns, values[:0] if (values == 1).all() else values),
        unpack(seen),
        np.array(() if squared_norms is None else squared_norms, np.float32),
        float(shrink),
        np.array(stops, np.int64),
        np.array(rows, np.int64),
        seed,
        tuple(out),
        product.right.shape[1],
        ordered,
    )
    in_parts(work, len(rows))
    return [Ranking(*parts) for parts in zip(*out, strict=True)]


def _flatten(scores: Any, shape: tuple[int, int]) -> kernel.Sparse:
    """A block of scores as the kernel takes it."""
    scores = scores if sparse.issparse(scores) else np.asarray(scores)
    if scores.shape != shape or scores.dtype.kind not in "biuf":
        raise RecfolioError(
            f"The scores for {shape[0]} users must be numbers of shape {shape} (users × items), "
            f"not {scores.dtype} of shape {scores.shape}."
        )
    dtype = np.float32 if scores.dtype == np.float32 else np.float64
    if sparse.issparse(scores):
        scores = sparse.csr_array(scores, dtype=dtype, copy=True)
        scores.sum_duplicates()
        return scores.indptr.astype(np.int64), scores.indices.astype(np.uint32), scores.data
    starts = np.arange(shape[0] + 1, dtype=np.int64) * shape[1]
    columns = np.arange(shape[1], dtype=np.uint32)
    return starts, columns, np.require(scores, dtype, ["C", "W"]).ravel()


def rank_blocks(
    score: ScoreBlock, seen: sparse.csr_array, rows: np.ndarray, n: int, seed: int
) -> Ranking:
    """The top n unseen columns of ``score(rows)``, asked for one block of rows at a time."""
    width = seen.shape[1]
    height = max(getattr(score, "at_once", 1), BLOCK_CELLS // max(1, width))
    out = _blank((len(rows),), n, np.float64)
    with serial_blas():
        for start in range(0, len(rows), height):
            block = np.array(rows[start : start + height], np.int64)
            scores = _flatten(score(block.copy()), (len(block), width))
            into = tuple(part[start : start + height] for part in out)
            work = partial(kernel.rank_scores, scores, unpack(seen), block, seed, into)
            in_parts(work, len(block))
    return out
