"""The two recommenders that ignore taste."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recfolio.algorithms.base import Algorithm, Model
from recfolio.algorithms.ranking import Product, Ranking, ScoreBlock, rank_product
from recfolio.data.interactions import Interactions


def _ones_up_to(lengths: np.ndarray, width: int) -> sparse.csr_array:
    starts = np.concatenate([[0], lengths.cumsum()])
    columns = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(lengths), width))


class _PopularModel(Model):
    def _rank(self, rows: np.ndarray, n: int) -> Ranking:
        # Items of equal count form a tier. A user needs only enough of the top tiers to fill a
        # list after their own items are struck out, however large the catalog is.
        counts = self.train.item_counts
        rated = np.flatnonzero(counts)
        _, tier, sizes = np.unique(-counts[rated], return_inverse=True, return_counts=True)
        tiers = sparse.csr_array((counts[rated], (tier, rated)), (len(sizes), len(counts)))
        needed = np.searchsorted(sizes.cumsum(), self.train.user_counts + n) + 1
        product = Product(_ones_up_to(np.minimum(needed, len(sizes)), len(sizes)), tiers)
        (ranking,) = rank_product(product, self.train.matrix, rows, n, self.seed)
        return ranking._replace(candidates=np.full(len(rows), len(rated), np.int32))


@dataclass(frozen=True)
class Popular(Algorithm):
    """score(u, i) = the number of training users who have i."""

    label = "Most Popular"
    full_name = "the same bestsellers for everyone"
    personalised = False

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        counts = np.where(train.item_counts > 0, train.item_counts, np.nan)
        return lambda users: np.tile(counts, (len(users), 1))

    def fit(self, train: Interactions, seed: int = 0) -> Model:
        kind = _PopularModel if type(self) is Popular else Model  # a subclass may score otherwise
        return kind(train, self.scorer(train, seed), seed)


@dataclass(frozen=True)
class Random(Algorithm):
    """Every item with a training rating scores the same, so the seeded tie-break draws the list."""

    label = "Random"
    full_name = "unseen items drawn at random"
    personalised = False

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        level = np.where(train.item_counts > 0, 1, np.nan).astype(np.float32)
        return lambda users: np.broadcast_to(level, (len(users), len(level)))
