"""Each row's largest entries, of a square matrix that is too large to form."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from recfolio.engine.ranking import rank_product
from recfolio.engine.scores import Product


class Cosines(NamedTuple):
    """The cosine of every two rows of ``vectors``, with ``shrink`` added to its denominator."""

    vectors: sparse.sparray
    shrink: float = 0


def keep_largest(
    matrix: Cosines | Product | sparse.csr_array, k: int, seed: int, ordered: bool = False
) -> sparse.csr_array:
    """The k largest positive entries of each row, off the diagonal. The seed settles ties.

    If ``ordered``, a row's entries are stored from the largest down.
    """
    squared_norms, shrink = None, 0.0
    if isinstance(matrix, Cosines):
        vectors = matrix.vectors.tocsr()
        shrink = matrix.shrink
        product = Product(vectors, matrix.vectors.T.tocsr())
        squared_norms = _squared_norms(vectors)
    elif isinstance(matrix, Product):
        product = matrix
    else:
        product = Product(sparse.eye_array(matrix.shape[0], format="csr"), matrix)

    size = product.left.shape[0]
    (kept,) = rank_product(
        product,
        seen=sparse.eye_array(size, format="csr"),
        rows=np.arange(size),
        n=max(1, min(k, size - 1)),
        seed=seed + 2**32,  # another tie-break than the lists'
        squared_norms=squared_norms,
        ordered=ordered,
        shrink=shrink,
    )
    if squared_norms is not None and not shrink:  # the kernel ranked by product² / one norm²
        np.divide(kept.scores, squared_norms.astype(np.float32)[:, None], out=kept.scores)
        np.sqrt(kept.scores, out=kept.scores)
    return kept.to_matrix(kept.scores, size)


def _squared_norms(vectors: sparse.csr_array) -> np.ndarray:
    squares = sparse.csr_array((vectors.data**2, vectors.indices, vectors.indptr), vectors.shape)
    sums = squares @ np.ones(vectors.shape[1])
    return np.where(sums == 0, 1, sums)


def first_of_each_row(matrix: sparse.csr_array, k: int) -> sparse.csr_array:
    """From an ordered result of `keep_largest`, the result for a smaller k."""
    lengths = np.diff(matrix.indptr)
    keep = np.arange(matrix.nnz, dtype=np.int32) < np.repeat(matrix.indptr[:-1] + k, lengths)
    starts = np.concatenate([[0], np.minimum(lengths, k).cumsum()]).astype(np.int32)
    return sparse.csr_array((matrix.data[keep], matrix.indices[keep], starts), shape=matrix.shape)
