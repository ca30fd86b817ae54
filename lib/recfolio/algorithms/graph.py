"""RP3beta: a random walk on the graph of users and items."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from recfolio.algorithms.base import Algorithm, Grid, require
from recfolio.algorithms.ranking import Product, rank_product
from recfolio.data.interactions import Interactions


@dataclass(frozen=True)
class RP3beta(Algorithm):
    """score(u, i) = the sum of W(j, i) over u's items j (Paudel et al., 2016).

    W(j, i) sums (1/|j| · 1/|v|)^alpha over the users v who have both items, and is divided by
    |i|^beta, where |·| counts interactions. Each item keeps its k largest weights.
    """

    k: int = 300
    alpha: float = 1.0
    beta: float = 0.4
    label = "RP3beta"
    full_name = "a random walk between items and users, with popular items damped"
    grid: ClassVar[Grid] = {"k": (100, 300), "alpha": (0.4, 0.7, 1.0), "beta": (0.2, 0.4, 0.6, 0.8)}

    def __post_init__(self) -> None:
        require("k", self.k, 1)
        require("alpha", self.alpha, 0, whole=False)
        require("beta", self.beta, 0, whole=False)

    def scorer(self, train: Interactions, seed: int) -> Product:
        likes, size = train.binary().matrix, len(train.items)
        user_counts = np.maximum(train.user_counts, 1.0)[:, None]
        item_counts = np.maximum(train.item_counts, 1.0)
        to_users = (likes * item_counts**-self.alpha).T.tocsr()
        to_items = (likes * user_counts**-self.alpha * item_counts**-self.beta).tocsr()
        (walks,) = rank_product(
            Product(to_users, to_items),
            sparse.eye_array(size, format="csr"),
            np.arange(size),
            min(self.k, size),
            seed + 2**32,
            ordered=False,
        )
        return Product(likes, walks.to_matrix(walks.scores, size))
