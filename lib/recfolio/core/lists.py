"""What an algorithm makes: a ranked list of N items for each user."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from recfolio.engine.ranking import PADDING


@dataclass(frozen=True, eq=False, repr=False)
class TopN:
    ranked: np.ndarray  # users × N positions in `items`, best first. A short list ends in -1
    scores: np.ndarray  # users × N, with NaN where a list has ended
    candidates: np.ndarray | None  # how many items got a score for each user, if that is known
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
        return np.einsum("ij->i", self.filled, dtype=np.int64)  # `sum` is slow on short rows

    @property
    def item_counts(self) -> np.ndarray:
        """How many lists hold each item."""
        return np.bincount(self.ranked[self.filled], minlength=len(self.items))

    @property
    def matrix(self) -> sparse.csr_array:
        """Users × items, with a 1 for each recommendation."""
        listed = self.ranked[self.filled]
        parts = np.ones(len(listed)), listed, np.append(0, self.lengths.cumsum())
        return sparse.csr_array(parts, (len(self.users), len(self.items)))

    def top(self, n: int) -> "TopN":
        return replace(self, ranked=self.ranked[:, :n], scores=self.scores[:, :n])

    def over(self, users: pd.Index, items: pd.Index) -> "TopN":
        """The same lists among more users, who get none, and more items."""
        rows = self.users.get_indexer(users)
        ranked = np.append(items.get_indexer(self.items), PADDING).astype(np.int32)[self.ranked]
        ranked = np.where(rows[:, None] < 0, PADDING, ranked[rows])
        scores = np.where(ranked == PADDING, np.nan, self.scores[rows])
        candidates = None if self.candidates is None else np.append(self.candidates, 0)[rows]
        return TopN(ranked, scores, candidates, users, items)

    def mean_of(self, by_item: np.ndarray) -> np.ndarray:
        """The mean over each list of a value that each item has, and NaN for an empty list."""
        totals = np.append(by_item, 0.0).take(self.ranked).sum(axis=1)  # the padding picks the 0
        lengths = self.lengths
        return np.divide(totals, lengths, np.full(len(totals), np.nan), where=lengths > 0)

    def missing_from(self, other: "TopN") -> np.ndarray:
        """Users × N: whether each item is absent from the same user's list in ``other``."""
        theirs = other.ranked
        if not other.items.equals(self.items):
            theirs = np.append(self.items.get_indexer(other.items), PADDING)[theirs]
        shared = np.zeros(self.ranked.shape, bool)
        for column in theirs.T:
            shared |= self.ranked == column[:, None]
        return self.filled & ~shared

    def to_frame(self) -> pd.DataFrame:
        """One row a recommendation: ``user``, ``item``, ``rank`` (from 1) and ``score``."""
        rows, places = np.nonzero(self.filled)
        pairs = {"user": self.users[rows], "item": self.items[self.ranked[rows, places]]}
        return pd.DataFrame(pairs).assign(rank=places + 1, score=self.scores[rows, places])
