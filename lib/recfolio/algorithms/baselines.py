"""The recommenders that any other should beat."""

from dataclasses import dataclass
from typing import Any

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
        (ranking,) = rank_product(product, self.train.seen, rows, n, self.seed)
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

    def fit(self, train: Any, seed: int = 0) -> Model:
        model = super().fit(train, seed)
        # A subclass may score otherwise.
        return _PopularModel(model.train, model.scorer, seed) if type(self) is Popular else model


@dataclass(frozen=True)
class Random(Algorithm):
    """Every item with a training rating scores the same, so the seeded tie-break draws the list."""

    label = "Random"
    full_name = "unseen items drawn at random"
    personalised = False

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        level = np.where(train.item_counts > 0, 1, np.nan).astype(np.float32)
        return lambda users: np.broadcast_to(level, (len(users), len(level)))


@dataclass(frozen=True)
class BuyAgain(Algorithm):
    """score(u, i) = how many rows u has with i, or its amount if no pair repeats.

    It offers only seen items, so it can hit only under ``repeats="allow"``.
    """

    label = "Buy Again"
    full_name = "each user's own most frequent items"
    offers_seen = True

    @property
    def key(self) -> str:
        return "buy_again" if type(self) is BuyAgain else super().key

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        log, counts = train.events, train.counts
        amounts = log.values[log.entries >= 0] if log.has_amounts else train.matrix.data
        scores = counts if counts.max(initial=0) > 1 else amounts
        parts = scores.astype(float), train.matrix.indices, train.matrix.indptr
        return sparse.csr_array(parts, train.matrix.shape).__getitem__
