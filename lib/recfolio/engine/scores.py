"""The forms in which an algorithm can give its scores. None holds all users × items at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

# From the positions of some users to their scores, as a dense or a sparse array.
ScoreBlock = Callable[[np.ndarray], Any]


class Product(NamedTuple):
    """``left @ right``, both sparse and positive. It is ranked a row at a time."""

    left: sparse.csr_array
    right: sparse.csr_array


@dataclass(frozen=True, eq=False)
class SameForAll:
    """One score for each item, whoever the user is. An item with 0 is no candidate."""

    scores: np.ndarray

    def __call__(self, users: np.ndarray) -> np.ndarray:
        return np.tile(np.where(self.scores > 0, self.scores, np.nan), (len(users), 1))


@dataclass(frozen=True, eq=False)
class DotProducts:
    """The dot product of each user's vector with each item's."""

    user_factors: np.ndarray
    item_factors: np.ndarray

    def __call__(self, users: np.ndarray) -> np.ndarray:
        return self.user_factors[users] @ self.item_factors.T


@dataclass(frozen=True)
class Linear:
    """``scores`` is ``left`` times a dense matrix. ``weights(rows, columns)`` is a part of it."""

    scores: ScoreBlock
    left: sparse.csr_array
    weights: Callable[[np.ndarray, np.ndarray], np.ndarray]
    at_once: int = 1  # the fewest users that are worth a call

    def __call__(self, users: np.ndarray) -> Any:
        return self.scores(users)


Scorer = ScoreBlock | Product


def without_items(scorer: Scorer, items: pd.Index, excluded: Sequence[str]) -> Scorer:
    """The same scores, but the ``excluded`` among the ``items`` are no candidates."""
    if not excluded:
        return scorer
    unwanted = items.isin(excluded)

    def kept(scores: Any) -> Any:
        if not sparse.issparse(scores):
            return np.where(unwanted, np.nan, scores)
        cells = scores.tocoo()
        stay = ~unwanted[cells.col]
        return sparse.csr_array((cells.data[stay], (cells.row[stay], cells.col[stay])), cells.shape)

    if isinstance(scorer, Product):
        return Product(scorer.left, kept(scorer.right))
    if isinstance(scorer, SameForAll):
        return SameForAll(np.where(unwanted, 0, scorer.scores))
    return lambda users: kept(scorer(users))


def for_history(scorer: Scorer, history: sparse.csr_array) -> Scorer | None:
    """For scores that add up over a user's own items: those of one more user."""
    if isinstance(scorer, Product):
        return Product(history, scorer.right)
    if isinstance(scorer, Linear):
        scores = scorer.weights(history.indices, np.arange(history.shape[1])).sum(axis=0)
        return lambda _: scores[None]
    return None
