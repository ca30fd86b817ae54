"""Weighted matrix factorisation, solved by `implicit`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from recfolio.algorithms.base import Algorithm, Grid, Model, require
from recfolio.algorithms.ranking import ScoreBlock
from recfolio.compute.threads import budget, serial_blas
from recfolio.data.interactions import Interactions
from recfolio.data.topn import TopN

BLAS_STRIDE = 32


def _dot_products(user_factors: np.ndarray, item_factors: np.ndarray) -> ScoreBlock:
    return lambda users: user_factors[users] @ item_factors.T


@dataclass(frozen=True)
class WMF(Algorithm):
    """score(u, i) = x_u · y_i, by alternating least squares (Hu, Koren and Volinsky, 2008).

    An observed cell has the target 1 and the confidence 1 + ``alpha``; any other has the target
    0 and the confidence 1. The defaults of ``alpha`` and ``regularization`` are MyMediaLite's.
    """

    factors: int = 20
    iterations: int = 50
    alpha: float = 1.0
    regularization: float = 0.015
    grid: ClassVar[Grid] = {"factors": (10, 20, 25, 40), "iterations": (10, 20, 30, 40, 50)}

    def __post_init__(self) -> None:
        require("factors", self.factors, 1)
        require("iterations", self.iterations, 1)
        require("alpha", self.alpha, 0, whole=False)
        require("regularization", self.regularization, 1e-6, whole=False)

    def _start(self, train: Interactions, seed: int) -> list[np.ndarray]:
        """The starting factors that `implicit` would draw, padded with columns of zeros.

        Zero columns stay zero under the solver. They let BLAS use its vector routine, which
        works in strides of 32, for what would otherwise be a slow remainder.
        """
        spare = -self.factors % BLAS_STRIDE
        padding = (0, 0), (0, spare if spare < BLAS_STRIDE // 2 else 0)
        random = np.random.default_rng(seed)
        return [
            np.pad(random.random((count, self.factors), np.float32) * 0.01, padding)
            for count in train.matrix.shape
        ]

    def _scorers(self, train: Interactions, seed: int, stops: list[int]) -> Iterator[ScoreBlock]:
        """A scorer after each of the ascending iteration counts, from one pass."""
        from implicit.cpu.als import AlternatingLeastSquares

        # implicit's own `alpha` means alpha * r, and it cannot read a read-only matrix.
        confidence = sparse.csr_matrix(train.binary().matrix * np.float32(1 + self.alpha))
        users, items = self._start(train, seed)
        for steps in np.diff(stops, prepend=0):
            with serial_blas():
                solver = AlternatingLeastSquares(
                    factors=users.shape[1],
                    regularization=self.regularization,
                    iterations=steps,
                    num_threads=budget(),
                )
                solver.user_factors, solver.item_factors = users, items
                solver.fit(confidence, show_progress=False)
            users, items = solver.user_factors, solver.item_factors
            learnt = items[:, : self.factors].copy()
            learnt[train.item_counts == 0] = np.nan
            yield _dot_products(users[:, : self.factors].copy(), learnt)

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        return next(self._scorers(train, seed, [self.iterations]))

    def sweep(
        self, train: Interactions, setting: str, values: Sequence[Any], n: int, seed: int
    ) -> list[TopN]:
        if setting != "iterations" or type(self) is not WMF:
            return super().sweep(train, setting, values, n, seed)
        stops = sorted({replace(self, iterations=value).iterations for value in values})
        lists = [Model(train, s, seed).recommend(n) for s in self._scorers(train, seed, stops)]
        return [lists[stops.index(value)] for value in values]
