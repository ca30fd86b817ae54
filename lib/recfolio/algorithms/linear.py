"""EASE: a linear item-to-item model with a closed form."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from recfolio.core.algorithm import Algorithm
from recfolio.core.interactions import Interactions
from recfolio.engine.compiling import Array, unpack
from recfolio.engine.gram import (
    inverse_gram,
    quadratic_forms,
    rows_times,
    seconds_for_inverse,
    times_symmetric,
)
from recfolio.engine.scores import Linear, ScoreBlock
from recfolio.errors import RecfolioError
from recfolio.hyperparameters import Grid, Range, Space, require

BLOCK_CELLS = 6_000_000  # many scores at once, since each call reads the whole inverse


def _finish(scores: Array, scale: Array, likes: sparse.csr_array) -> Array:
    scores /= scale.astype(scores.dtype)
    scores[likes.nonzero()] += likes.data
    return scores


@dataclass(frozen=True)
class EASE(Algorithm):
    """scores = X B, with B = I − P / diag(P) and P = (XᵀX + λI)⁻¹ (Steck, 2019).

    It inverts a dense matrix of the items or of the users, whichever are fewer. That takes about
    11 bytes a pair, or 4.4 GB at 20,000. It is refused if both are more than ``max_items``.
    """

    regularization: float = 500.0
    max_items: int = field(default=30_000, repr=False)
    # Whether single precision will do. It halves the time, and changes a list in some thousands.
    rough: bool = field(default=False, repr=False, kw_only=True)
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

    def seconds_needed(self, data: Interactions) -> float:
        seconds = seconds_for_inverse(data.matrix.shape, len(data))
        return seconds / 2 if self.rough else seconds

    def for_trial(self) -> Self:
        return replace(self, rough=True)

    def likes(self, train: Interactions) -> sparse.csr_array:
        """X, in which every like is a 1."""
        return train.binary().matrix

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        if reason := self.skip_reason(train):
            raise RecfolioError(reason)
        likes = self.likes(train)
        by_item = likes.T.tocsr()
        unrated = np.where(train.item_counts > 0, 0, np.nan)
        if len(train.items) <= len(train.users):
            inverse = inverse_gram(by_item, self.regularization, self.rough)
            scale = unrated - inverse.diagonal()
            return Linear(
                lambda users: _finish(times_symmetric(likes[users], inverse), scale, likes[users]),
                likes,
                lambda own, items: (
                    inverse[own[:, None], items] / scale[items] * (own[:, None] != items)
                ),
                at_once=max(len(inverse) // 12, BLOCK_CELLS // len(inverse)),
            )

        # With fewer users than items, X P = (XXᵀ + λI)⁻¹ X needs a much smaller inverse.
        inverse = inverse_gram(likes, self.regularization, self.rough)
        scale = unrated - (1 - quadratic_forms(unpack(by_item), inverse)) / self.regularization

        def weights(own: Array, items: Array) -> Array:
            part = -(by_item[own] @ (by_item[items] @ inverse).T) / self.regularization
            return part / scale[items] * (own[:, None] != items)

        return Linear(
            lambda users: _finish(rows_times(inverse, users, by_item), scale, likes[users]),
            likes,
            weights,
        )
