"""SLIM: one sparse regression for each item."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recfolio.core.algorithm import Algorithm
from recfolio.core.interactions import Interactions
from recfolio.core.knn import NEIGHBOURS
from recfolio.engine.elastic_net import regress_each_column
from recfolio.engine.neighbours import keep_largest
from recfolio.engine.scores import Product
from recfolio.errors import RecfolioError
from recfolio.hyperparameters import Grid, Range, Space, require


@dataclass(frozen=True)
class SLIM(Algorithm):
    """scores = X W, where column i of W predicts item i from the others (Ning and Karypis, 2011).

    The weights are positive, and each column keeps its k largest. ``alpha`` and ``l1_ratio``
    are those of scikit-learn's `ElasticNet`. Without ``zero_diagonal``, an item is among its own
    predictors while it is fitted, and that weight is dropped afterwards.
    """

    k: int = 300
    alpha: float = 0.1
    l1_ratio: float = 0.001
    zero_diagonal: bool = True
    explained_by = "item"
    label = "SLIM"
    stochastic = True  # it visits the weights in a random order, and may stop early
    full_name = "a sparse linear item-to-item model"
    grid: ClassVar[Grid] = {"alpha": (0.01, 0.1, 1.0)}
    search_space: ClassVar[Space] = {
        "k": NEIGHBOURS,
        "alpha": Range(0.001, 1.0, log=True),
        "l1_ratio": Range(0.00001, 1.0, log=True),
        "zero_diagonal": (True, False),
    }

    def __post_init__(self) -> None:
        require("k", self.k, 1)
        require("alpha", self.alpha, 1e-9, whole=False)
        require("l1_ratio", self.l1_ratio, 1e-9, whole=False)
        if self.l1_ratio > 1:
            raise RecfolioError(f"l1_ratio must be at most 1, not {self.l1_ratio!r}.")

    def scorer(self, train: Interactions, seed: int) -> Product:
        likes = train.binary()
        # The penalty is multiplied by the number of rows, so an empty row must not count.
        penalty = self.alpha * np.count_nonzero(train.user_counts)
        l1, l2 = penalty * self.l1_ratio, penalty * (1 - self.l1_ratio)
        weights = regress_each_column(likes.by_item, l1, l2, self.zero_diagonal, seed)
        return Product(likes.matrix, keep_largest(weights, self.k, seed).T.tocsr())
