"""Bayesian personalised ranking, by the library implicit."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from recfolio.core.algorithm import Algorithm
from recfolio.core.interactions import Interactions
from recfolio.core.wmf import FACTORS, dot_products
from recfolio.engine.scores import ScoreBlock
from recfolio.errors import RecfolioError
from recfolio.hyperparameters import Grid, Range, Space, require


@dataclass(frozen=True)
class BPR(Algorithm):
    """score(u, i) = x_u · y_i + b_i, learnt so that u's items outrank others (Rendle et al., 2009).

    The others are drawn in proportion to their popularity, as `implicit` does, and not uniformly,
    as Rendle et al. do. It runs on one thread, since several would overwrite each other's steps.
    """

    factors: int = 64
    iterations: int = 100
    learning_rate: float = 0.01
    regularization: float = 0.01
    label = "BPR"
    stochastic = True
    full_name = "Bayesian personalised ranking: factors that are learnt from pairs of items"
    grid: ClassVar[Grid] = {"factors": (32, 128), "learning_rate": (0.01, 0.05)}
    search_space: ClassVar[Space] = {
        "factors": FACTORS,
        "learning_rate": Range(0.001, 0.1, log=True),
        "regularization": Range(0.0001, 0.1, log=True),
    }

    def __post_init__(self) -> None:
        require("factors", self.factors, 1)
        require("iterations", self.iterations, 1)
        require("learning_rate", self.learning_rate, 1e-9, whole=False)
        require("regularization", self.regularization, 0, whole=False)

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        from implicit.cpu.bpr import BayesianPersonalizedRanking
        from implicit.recommender_base import ModelFitError

        solver = BayesianPersonalizedRanking(
            self.factors,
            self.learning_rate,
            self.regularization,
            iterations=self.iterations,
            num_threads=1,
            random_state=seed,
        )
        try:
            solver.fit(sparse.csr_matrix(train.binary().matrix, copy=True), show_progress=False)
        except ModelFitError:
            raise RecfolioError("BPR diverged. Lower its learning_rate.") from None
        solver.item_factors[train.item_counts == 0] = np.nan
        return dot_products(solver.user_factors, solver.item_factors)
