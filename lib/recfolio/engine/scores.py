"""The forms in which an algorithm can give its scores. None holds all users × items at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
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
