"""Bayesian personalised ranking, as Rendle, Freudenthaler, Gantner and Schmidt-Thieme give it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recfolio.core.algorithm import Algorithm
from recfolio.core.interactions import Interactions
from recfolio.core.wmf import FACTORS, MOST_FACTORS
from recfolio.engine.compiling import unpack
from recfolio.engine.pairwise import descend
from recfolio.engine.scores import DotProducts, ScoreBlock
from recfolio.errors import RecfolioError
from recfolio.hyperparameters import MOST_ITERATIONS, Grid, Range, Space, require

START = 0.1  # the standard deviation of the factors before the first step


@dataclass(frozen=True)
class BPR(Algorithm):
    """score(u, i) = x_u · y_i, learnt so that u's items outrank others (Rendle et al., 2009).

    Each step draws a like (u, i), and uniformly an item j that u does not have. It then climbs
    ln σ(score(u, i) − score(u, j)), less the penalty on the three vectors. An iteration has one
    draw for each like. It runs on one thread, since several would overwrite each other's steps.
    """

    factors: int = 64
    iterations: int = 100
    # The best of nine pairs on validation data of Last.fm and MovieLens 100K and 1M.
    learning_rate: float = 0.02
    regularization: float = 0.03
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
        require("factors", self.factors, 1, MOST_FACTORS)
        require("iterations", self.iterations, 1, MOST_ITERATIONS)
        require("learning_rate", self.learning_rate, 1e-9, whole=False)
        require("regularization", self.regularization, 0, whole=False)

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        random = np.random.default_rng(seed)
        users, items = (
            START * random.standard_normal((count, self.factors), np.float32)
            for count in train.matrix.shape
        )
        likes = unpack(train.matrix)
        pairs = np.column_stack([train.rows, train.matrix.indices])
        known = np.flatnonzero(train.item_counts)
        for _ in range(self.iterations):
            liked = pairs[random.integers(len(pairs), size=len(pairs))]
            triples = np.column_stack([liked, random.choice(known, len(pairs))]).astype(np.uint32)
            descend(likes, triples, users, items, self.learning_rate, self.regularization)
        if not (np.isfinite(users).all() and np.isfinite(items).all()):
            raise RecfolioError("BPR diverged. Lower its learning_rate.")
        items[train.item_counts == 0] = np.nan
        return DotProducts(users, items)
