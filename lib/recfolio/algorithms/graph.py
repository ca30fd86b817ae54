"""RP3beta: a random walk on the graph of users and items."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from recfolio.core.algorithm import Algorithm
from recfolio.core.interactions import Interactions
from recfolio.core.knn import NEIGHBOURS
from recfolio.engine.neighbours import keep_largest
from recfolio.engine.scores import Product
from recfolio.errors import unknown
from recfolio.hyperparameters import Grid, Range, Space, require

SIDES = ("source", "both")


@dataclass(frozen=True)
class RP3beta(Algorithm):
    """score(u, i) = the sum of W(j, i) over u's items j (Paudel et al., 2016).

    W(j, i) sums (1/|j| · 1/|v|)^alpha over the users v who have both items, and is divided by
    |i|^beta, where |·| counts interactions. Each item keeps its k largest weights. With
    ``normalize`` those then sum to 1. With ``side="both"``, each column then keeps its k largest.
    """

    k: int = 300
    alpha: float = 1.0
    beta: float = 0.4
    normalize: bool = field(default=False, kw_only=True)
    side: str = field(default="source", kw_only=True)
    explained_by = "item"
    label = "RP3beta"
    full_name = "a random walk between items and users, with popular items damped"
    grid: ClassVar[Grid] = {"k": (100, 300), "alpha": (0.4, 0.7, 1.0), "beta": (0.2, 0.4, 0.6, 0.8)}
    search_space: ClassVar[Space] = {
        "k": NEIGHBOURS,
        "alpha": Range(0.0, 2.0),
        "beta": Range(0.0, 2.0),
        "normalize": (False, True),
        "side": SIDES,
    }

    def __post_init__(self) -> None:
        require("k", self.k, 1)
        require("alpha", self.alpha, 0, whole=False)
        require("beta", self.beta, 0, whole=False)
        if self.side not in SIDES:
            raise unknown("side", self.side, SIDES)

    def scorer(self, train: Interactions, seed: int) -> Product:
        likes = train.binary().matrix
        user_counts = np.maximum(train.user_counts, 1.0)[:, None]
        item_counts = np.maximum(train.item_counts, 1.0)
        to_users = (likes * item_counts**-self.alpha).T.tocsr()
        to_items = (likes * user_counts**-self.alpha * item_counts**-self.beta).tocsr()
        walks = keep_largest(Product(to_users, to_items), self.k, seed)
        if self.normalize:
            walks.data /= np.repeat(walks @ np.ones(len(train.items)), np.diff(walks.indptr))
        if self.side == "both":
            walks = keep_largest(walks.T.tocsr(), self.k, seed).T.tocsr()
        return Product(likes, walks)
