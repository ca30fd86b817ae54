"""SciPy matrices in, ranked columns out: the only caller of the kernel."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from recfolio.engine import kernel
from recfolio.engine.compiling import Sparse, unpack
from recfolio.engine.scores import DotProducts, Linear, Product, SameForAll, ScoreBlock, Scorer
from recfolio.engine.threads import in_parts, lack_of_memory, team
from recfolio.errors import BadScores, RecfolioError

BLOCK_CELLS = 2_000_000
PADDING = -1  # fills the end of a list that is short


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


def _blank(shape: tuple[int, ...], n: int, dtype: type = np.float32) -> Ranking:
    size = math.prod(shape) * n * (4 + np.dtype(dtype).itemsize)
    if size > 1e8 and (reason := lack_of_memory(f"A ranking of {n:,} items for each row", size)):
        raise RecfolioError(reason)
    return Ranking(
        np.full((*shape, n), PADDING, np.int32),
        np.full((*shape, n), np.nan, dtype),
        np.zeros(shape, np.int32),
    )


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


def _flatten(scores: Any, shape: tuple[int, int]) -> Sparse:
    """A block of scores as the kernel takes it."""
    try:
        scores = scores if sparse.issparse(scores) else np.asarray(scores)
    except ValueError:
        raise BadScores("the rows of the scores must all have one score for each item.") from None
    if scores.shape != shape or scores.dtype.kind not in "biuf":
        raise BadScores(
            f"the scores for {shape[0]} users must be numbers of shape {shape} (users × items), "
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
    height = max(score.at_once if isinstance(score, Linear) else 1, BLOCK_CELLS // max(1, width))
    out = _blank((len(rows),), n, np.float64)
    struck_out = unpack(seen)

    def prepared(start: int) -> tuple[Callable[[int, int], None], int]:
        block = np.array(rows[start : start + height], np.int64)
        scores = _flatten(score(block.copy()), (len(block), width))
        into = tuple(part[start : start + height] for part in out)
        return partial(kernel.rank_scores, scores, struck_out, block, seed, into), len(block)

    def rank_alone(start: int) -> None:
        work, size = prepared(start)
        work(0, size)

    starts = range(0, len(rows), height)
    with team() as share:
        if isinstance(score, DotProducts):  # other scorers may not be safe on several threads
            share(rank_alone, starts)
        else:
            for start in starts:
                in_parts(*prepared(start))
    return out


def _ones_up_to(lengths: np.ndarray, width: int) -> sparse.csr_array:
    starts = np.concatenate([[0], lengths.cumsum()])
    columns = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(lengths), width))


def _rank_same_for_all(
    scores: np.ndarray, seen: sparse.csr_array, rows: np.ndarray, n: int, seed: int
) -> Ranking:
    # Items of equal score form a tier. A user needs only enough of the top tiers to fill a
    # list after their own items are struck out, however large the catalog is.
    scored = np.flatnonzero(scores)
    _, tier, sizes = np.unique(-scores[scored], return_inverse=True, return_counts=True)
    tiers = sparse.csr_array((scores[scored], (tier, scored)), (len(sizes), len(scores)))
    needed = np.searchsorted(sizes.cumsum(), np.diff(seen.indptr) + n) + 1
    product = Product(_ones_up_to(np.minimum(needed, len(sizes)), len(sizes)), tiers)
    (ranking,) = rank_product(product, seen, rows, n, seed)
    return ranking._replace(candidates=np.full(len(rows), len(scored), np.int32))


def rank(scorer: Scorer, seen: sparse.csr_array, rows: np.ndarray, n: int, seed: int) -> Ranking:
    """The top n unseen columns of the given rows, for scores in any form."""
    if isinstance(scorer, Product):
        return rank_product(scorer, seen, rows, n, seed)[0]
    if isinstance(scorer, SameForAll):
        return _rank_same_for_all(scorer.scores, seen, rows, n, seed)
    return rank_blocks(scorer, seen, rows, n, seed)


def has_entry(matrix: sparse.csr_array, ranked: np.ndarray) -> np.ndarray:
    """For each row's ranked columns, whether that row of the matrix has an entry there."""
    found = np.empty(ranked.shape, bool)
    marked = np.full(matrix.shape[1] + 1, -1)  # the padding picks the last
    kernel.look_up(np.array(ranked, np.int32, order="C"), unpack(matrix), marked, found)
    return found
