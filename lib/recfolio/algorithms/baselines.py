"""The recommenders that any other should beat."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from recfolio.algorithms.base import Algorithm, Grid, Model, require
from recfolio.algorithms.ranking import Product, Ranking, ScoreBlock, rank_product
from recfolio.data.interactions import Interactions
from recfolio.errors import RecfolioError


def _ones_up_to(lengths: np.ndarray, width: int) -> sparse.csr_array:
    starts = np.concatenate([[0], lengths.cumsum()])
    columns = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(lengths), width))


class _PopularModel(Model):
    def _rank(self, rows: np.ndarray, n: int) -> Ranking:
        # Items of equal count form a tier. A user needs only enough of the top tiers to fill a
        # list after their own items are struck out, however large the catalog is.
        assert callable(self.scorer)
        counts = np.nan_to_num(self.scorer(np.zeros(1, int))[0])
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
        counts = self._counts(train)
        return lambda users: np.tile(np.where(counts > 0, counts, np.nan), (len(users), 1))

    def _counts(self, train: Interactions) -> np.ndarray:
        return train.item_counts

    def fit(self, train: Any, seed: int = 0) -> Model:
        model = super().fit(train, seed)
        is_ours = type(self).__module__ == __name__  # a user's subclass may score otherwise
        return _PopularModel(model.train, model.scorer, seed) if is_ours else model


@dataclass(frozen=True)
class _Purchases(Popular):
    """score(u, i) = the number of training rows with i, so that a repeat counts again."""

    label = "Most Bought"
    full_name = "the same bestsellers for everyone, counted by purchases and not by buyers"
    key = "purchases"

    def _counts(self, train: Interactions) -> np.ndarray:
        return np.bincount(train.matrix.indices, train.counts, len(train.items))


@dataclass(frozen=True)
class RecentPopular(Popular):
    """score(u, i) = the number of users who had i in the last ``days`` of the training set."""

    days: float = 30
    label = "Recently Popular"
    full_name = "the bestsellers of the last days, for everyone"
    grid: ClassVar[Grid] = {"days": (1, 3, 7, 14, 30, 60, 90, 180, 365, 730)}

    def __post_init__(self) -> None:
        require("days", self.days, 1e-6, whole=False)

    @property
    def key(self) -> str:
        return "recent" if type(self) is RecentPopular else super().key

    def skip_reason(self, data: Interactions) -> str | None:
        return "It needs timestamps, and this data has none." if data.times is None else None

    def _counts(self, train: Interactions) -> np.ndarray:
        if train.times is None:
            raise RecfolioError(f"{self.key} cannot run. {self.skip_reason(train)}")
        is_recent = train.times > train.times.max() - self.days * 86_400
        return np.bincount(train.matrix.indices[is_recent], minlength=len(train.items))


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
