"""EASE: a linear item-to-item model with a closed form."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy import linalg, sparse

from recfolio.algorithms.base import Algorithm, Grid, require
from recfolio.algorithms.ranking import ScoreBlock
from recfolio.compute.threads import serial_blas
from recfolio.data.interactions import Interactions
from recfolio.errors import RecfolioError

BLOCK = 512


def _inverse_gram(vectors: sparse.csr_array, ridge: float) -> np.ndarray:
    """(V Vᵀ + ridge · I)⁻¹, built and inverted in one array."""
    size, transposed = vectors.shape[0], vectors.T.tocsr()
    gram = np.empty((size, size))
    for start in range(0, size, BLOCK):
        gram[start : start + BLOCK] = (vectors[start : start + BLOCK] @ transposed).toarray()
    gram.flat[:: size + 1] += ridge
    with serial_blas():
        factor, _ = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
        inverse = linalg.lapack.dpotri(factor, overwrite_c=True)[0].T
    for row in range(size):  # LAPACK fills one triangle only
        inverse[row, row:] = inverse[row:, row]
    return inverse


@dataclass(frozen=True)
class EASE(Algorithm):
    """scores = X B, with B = I − P / diag(P) and P = (XᵀX + λI)⁻¹ (Steck, 2019).

    P is dense in items (8 bytes a pair, 1.8 GB at 15,000), so more than ``max_items`` is refused.
    """

    regularization: float = 500.0
    max_items: int = field(default=15_000, repr=False)
    grid: ClassVar[Grid] = {"regularization": (30.0, 100.0, 300.0, 1000.0, 3000.0)}

    def __post_init__(self) -> None:
        require("regularization", self.regularization, 1e-6, whole=False)
        require("max_items", self.max_items, 1)

    def obstacle(self, data: Interactions) -> str | None:
        if len(data.items) <= self.max_items:
            return None
        return (
            f"EASE is dense in items, and {len(data.items):,} are more than its limit of "
            f"{self.max_items:,} (max_items)."
        )

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        if reason := self.obstacle(train):
            raise RecfolioError(reason)
        likes = train.binary().matrix
        by_item = likes.T.tocsr()
        unrated = np.where(train.item_counts > 0, 0, np.nan)
        if len(train.items) <= len(train.users):
            inverse = _inverse_gram(by_item, self.regularization)
            scale = unrated - inverse.diagonal()
            return lambda users: likes[users] @ inverse / scale + likes[users]

        # With fewer users than items, X P = (XXᵀ + λI)⁻¹ X needs a much smaller inverse.
        inverse = _inverse_gram(likes, self.regularization)
        blocks = (by_item[start : start + BLOCK] for start in range(0, len(train.items), BLOCK))
        explained = np.concatenate([(block * (block @ inverse)).sum(axis=1) for block in blocks])
        scale = unrated - (1 - explained) / self.regularization
        return lambda users: inverse[users] @ likes / scale + likes[users]
