"""Recommendation lists."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

PADDING = -1


@dataclass(frozen=True, eq=False, repr=False)
class TopN:
    """One ranked list a user.

    ``ranked`` is users × N and holds positions in ``items``. A short list ends in -1, with NaN in
    ``scores``. ``candidates`` counts the items that the algorithm could score for each user,
    their own included; it is None for lists from elsewhere.
    """

    ranked: np.ndarray
    scores: np.ndarray
    candidates: np.ndarray | None
    users: pd.Index
    items: pd.Index

    def __repr__(self) -> str:
        return f"TopN({len(self.users):,} users, N = {self.n})"

    @property
    def n(self) -> int:
        return int(self.ranked.shape[1])

    @property
    def filled(self) -> np.ndarray:
        return self.ranked != PADDING

    @property
    def lengths(self) -> np.ndarray:
        return self.filled.sum(axis=1)

    @property
    def item_counts(self) -> np.ndarray:
        """How many lists hold each item."""
        return np.bincount(self.ranked[self.filled], minlength=len(self.items))

    def to_frame(self) -> pd.DataFrame:
        """One row a recommendation: ``user``, ``item``, ``rank`` (from 1) and ``score``."""
        rows, places = np.nonzero(self.filled)
        return pd.DataFrame(
            {
                "user": self.users[rows],
                "item": self.items[self.ranked[rows, places]],
                "rank": places + 1,
                "score": self.scores[rows, places],
            }
        )
