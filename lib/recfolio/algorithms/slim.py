"""SLIM: one sparse regression for each item, by scikit-learn's elastic net."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from recfolio.algorithms.base import Algorithm, Grid, require
from recfolio.algorithms.neighbours import NEIGHBOURS
from recfolio.algorithms.ranking import Product
from recfolio.algorithms.space import Range, Space
from recfolio.compute.threads import team
from recfolio.data.interactions import Interactions
from recfolio.errors import RecfolioError

SWEEPS = 100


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
        from sklearn.linear_model import enet_path

        # As in published runs, the descent stops after `SWEEPS`. Threads cannot share a `with`.
        warnings.filterwarnings("ignore", "Objective did not converge", module="sklearn")
        # The penalty is multiplied by the number of rows, so an empty row must not count.
        likes = train.binary().matrix[np.flatnonzero(train.user_counts)]
        by_item, (users, size) = likes.tocsc(), likes.shape

        def column(item: int) -> tuple[np.ndarray, np.ndarray]:
            fans = by_item.indices[by_item.indptr[item] : by_item.indptr[item + 1]]
            shared = np.bincount(likes[fans].indices, minlength=size)
            shared[item] *= not self.zero_diagonal
            # With positive weights, an item that shares no more users than this must stay at 0.
            others = np.flatnonzero(shared > self.alpha * self.l1_ratio * users)
            if not len(others):
                return others, np.zeros(0, np.float32)
            _, path, _ = enet_path(
                by_item[:, others],
                np.bincount(fans, minlength=users).astype(np.float32),
                l1_ratio=self.l1_ratio,
                alphas=[self.alpha],
                precompute=False,
                positive=True,
                check_input=False,
                max_iter=SWEEPS,
                selection="random",
                random_state=seed,
            )
            path[others == item] = 0
            best = np.argsort(-path[:, 0], kind="stable")[: min(self.k, np.count_nonzero(path))]
            return others[best], path[best, 0]

        with team() as share:
            rows, weights = zip(*share(column, range(size)), strict=True)
        parts = np.concatenate(weights), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        return Product(train.binary().matrix, sparse.csc_array(parts, (size, size)).tocsr())
