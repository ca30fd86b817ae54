"""IKNN and EASE with a decay in time: the older a like is, the less it weighs."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from scipy import sparse

from recfolio.algorithms.baselines import NO_TIMES
from recfolio.algorithms.linear import EASE
from recfolio.core.interactions import Interactions
from recfolio.core.knn import IKNN
from recfolio.engine.scores import Product
from recfolio.errors import RecfolioError
from recfolio.hyperparameters import Grid, Range, Space, require

HALF_LIVES = (3, 7, 30, 90, 365, 1825)
HALF_LIFE = Range(1.0, 3650.0, log=True)
MOST_HALVINGS = 16  # the products of still smaller weights would vanish in single precision


def weighted_by_age(train: Interactions, half_life: float) -> sparse.csr_array:
    """The likes, each with a weight that halves for every ``half_life`` days of its age.

    The mean square of the weights is 1, as that of plain likes is, so that a penalty or a
    shrinkage means about the same at any half-life.

    >>> week = 7 * 86_400
    >>> likes = Interactions.from_pairs(["Ann"] * 3, list("abc"), times=[0, week, 2 * week])
    >>> weights = weighted_by_age(likes, half_life=7).data
    >>> (weights / weights.max()).tolist()
    [0.25, 0.5, 1.0]
    """
    if train.times is None:
        raise RecfolioError(f"An algorithm with a decay in time cannot run. {NO_TIMES}")
    days = (train.times.max() - train.times) / 86_400
    weights = 0.5 ** np.minimum(days / half_life, MOST_HALVINGS)
    weights /= np.sqrt(np.mean(weights**2))
    parts = weights.astype(np.float32), train.matrix.indices, train.matrix.indptr
    return sparse.csr_array(parts, train.matrix.shape)


@dataclass(frozen=True)
class DecayedIKNN(IKNN):
    """IKNN on the likes `weighted_by_age`, both in the cosines and in a user's votes."""

    half_life: float = field(default=30, kw_only=True)  # in days
    key = "iknn_decay"
    label = "IKNN with decay"
    full_name = "item-based k nearest neighbours, in which an older like weighs less"
    grid: ClassVar[Grid] = {"half_life": HALF_LIVES, "k": (25, 100, 400)}
    search_space: ClassVar[Space] = {"half_life": HALF_LIFE, **IKNN.search_space}

    def __post_init__(self) -> None:
        super().__post_init__()
        require("half_life", self.half_life, 1e-6, whole=False)

    def skip_reason(self, data: Interactions) -> str | None:
        return NO_TIMES if data.times is None else None

    def scorer(self, train: Interactions, seed: int) -> Product:
        return super().scorer(replace(train, matrix=weighted_by_age(train, self.half_life)), seed)


@dataclass(frozen=True)
class DecayedEASE(EASE):
    """EASE, with the likes `weighted_by_age` as its matrix X."""

    half_life: float = field(default=30, kw_only=True)  # in days
    key = "ease_decay"
    label = "EASE with decay"
    full_name = "the linear item-to-item model EASE, in which an older like weighs less"
    grid: ClassVar[Grid] = {"half_life": HALF_LIVES, "regularization": (30.0, 300.0, 3000.0)}
    search_space: ClassVar[Space] = {"half_life": HALF_LIFE, **EASE.search_space}

    def __post_init__(self) -> None:
        super().__post_init__()
        require("half_life", self.half_life, 1e-6, whole=False)

    def skip_reason(self, data: Interactions) -> str | None:
        return NO_TIMES if data.times is None else super().skip_reason(data)

    def likes(self, train: Interactions) -> sparse.csr_array:
        return weighted_by_age(train, self.half_life)
