"""Simple recommenders that any other should beat, beside the paper's Most Popular."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from recfolio.core.algorithm import Algorithm, Model
from recfolio.core.interactions import Interactions
from recfolio.engine.scores import SameForAll, ScoreBlock, Scorer
from recfolio.errors import RecfolioError
from recfolio.hyperparameters import Grid, require

NO_TIMES = "It needs timestamps, and this data has none."


@dataclass(frozen=True)
class MostBought(Algorithm):
    """score(u, i) = the number of training rows with i, so that a repeat counts again."""

    label = "Most Bought"
    full_name = "the same bestsellers for everyone, counted by purchases and not by buyers"
    key = "purchases"

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        return SameForAll(np.bincount(train.matrix.indices, train.counts, len(train.items)))


@dataclass(frozen=True)
class RecentPopular(Algorithm):
    """score(u, i) = the number of users who had i in the last ``days`` of the training set."""

    days: float = 30
    key = "recent"
    label = "Recently Popular"
    full_name = "the bestsellers of the last days, for everyone"
    grid: ClassVar[Grid] = {"days": (1, 3, 7, 14, 30, 60, 90, 180, 365, 730)}

    def __post_init__(self) -> None:
        require("days", self.days, 1e-6, whole=False)

    def skip_reason(self, data: Interactions) -> str | None:
        return NO_TIMES if data.times is None else None

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        if train.times is None:
            raise RecfolioError(f"{self.key} cannot run. {self.skip_reason(train)}")
        is_recent = train.times > train.times.max() - self.days * 86_400
        return SameForAll(np.bincount(train.matrix.indices[is_recent], minlength=len(train.items)))


@dataclass(frozen=True)
class Random(Algorithm):
    """Every item with a training rating scores the same, so the seeded tie-break draws the list."""

    label = "Random"
    full_name = "unseen items drawn at random"

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        level = np.where(train.item_counts > 0, 1, np.nan).astype(np.float32)
        return lambda users: np.broadcast_to(level, (len(users), len(level)))

    def newcomer_scorer(self, model: Model, newcomer: Interactions) -> Scorer:
        return model.scorer


@dataclass(frozen=True)
class BuyAgain(Algorithm):
    """score(u, i) = how many rows u has with i, or its amount if no pair repeats.

    It offers only seen items, so it can hit only under ``repeats="allow"``.
    """

    key = "buy_again"
    label = "Buy Again"
    full_name = "each user's own most frequent items"
    offers_seen = True

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        log, counts = train.events, train.counts
        amounts = log.values[log.entries >= 0] if log.has_amounts else train.matrix.data
        scores = counts if counts.max(initial=0) > 1 else amounts
        parts = scores.astype(float), train.matrix.indices, train.matrix.indptr
        return sparse.csr_array(parts, train.matrix.shape).__getitem__

    def newcomer_scorer(self, model: Model, newcomer: Interactions) -> Scorer:
        return self.scorer(newcomer, model.seed)
