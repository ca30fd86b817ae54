"""SLIM: one sparse regression for each item, by coordinate descent on many items at once."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from recfolio.algorithms.base import Algorithm, Grid, require
from recfolio.algorithms.graph import _largest
from recfolio.algorithms.kernel import Array, Sparse, compiled
from recfolio.algorithms.neighbours import NEIGHBOURS
from recfolio.algorithms.ranking import Product, unpack
from recfolio.algorithms.simd import LANES, load, store
from recfolio.algorithms.space import Range, Space
from recfolio.compute.threads import team
from recfolio.data.interactions import Interactions
from recfolio.errors import RecfolioError

SWEEPS = 100
_SETTLED = 1e-4  # the descent ends once no weight moves by more
_TOGETHER = 32  # regressions that share each pass over the data
_WIDTH = (0,) * (_TOGETHER // LANES)


@compiled
def _descend(fans: Sparse, errors: Array, allowed: Array, l1: float, l2: float, seed: int) -> Array:
    """Predictors × regressions. ``errors``, users × regressions, starts as their targets."""
    np.random.seed(seed)  # noqa: NPY002  (numba's own generator, one for each thread)
    weights, step = np.zeros(allowed.shape, np.float32), np.zeros((1, _TOGETHER), np.float32)
    nothing = load(step, 0, _WIDTH)
    for _ in range(SWEEPS):
        largest = 0.0
        for item in np.random.permutation(len(weights)):  # noqa: NPY002
            users, total, moved = fans[1][fans[0][item] : fans[0][item + 1]], nothing, 0.0
            for user in users:
                total = total + load(errors, user, _WIDTH)
            store(step, 0, total)
            for at, old in enumerate(weights[item]):
                best = max(step[0, at] + len(users) * old - l1, 0) / (len(users) + l2)
                weights[item, at] = best * allowed[item, at]
                step[0, at] = weights[item, at] - old
                moved = max(moved, abs(step[0, at]))
            change, largest = load(step, 0, _WIDTH), max(largest, moved)
            for user in users[: len(users) if moved else 0]:
                store(errors, user, load(errors, user, _WIDTH) - change)
        if largest < _SETTLED:
            break
    return weights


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
        likes, size = train.binary().matrix, len(train.items)
        # The penalty is multiplied by the number of rows, so an empty row must not count.
        by_item, penalty = likes.T.tocsr(), self.alpha * np.count_nonzero(train.user_counts)
        l1, l2 = penalty * self.l1_ratio, penalty * (1 - self.l1_ratio)

        def regress(first: int) -> sparse.csr_array:
            targets = sparse.eye_array(_TOGETHER, size, k=first, dtype=np.float32) @ by_item
            shared = (targets @ likes).T.tocsr() > l1  # with fewer users, a weight must stay at 0
            allowed = shared[others := np.flatnonzero(np.diff(shared.indptr))].toarray()
            allowed &= (others[:, None] != first + np.arange(_TOGETHER)) | (not self.zero_diagonal)
            errors, found = targets.T.toarray("C"), np.zeros((_TOGETHER, size), np.float32)
            found[:, others] = _descend(unpack(by_item[others]), errors, allowed, l1, l2, seed).T
            return sparse.csr_array(found)

        with team() as share:
            weights = sparse.vstack(share(regress, range(0, size, _TOGETHER)), "csr")[:size]
        kept = _largest(Product(sparse.eye_array(size, format="csr"), weights), self.k, seed)
        return Product(likes, kept.T.tocsr())
