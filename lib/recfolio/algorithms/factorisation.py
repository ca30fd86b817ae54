"""Weighted matrix factorisation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from recfolio.algorithms import als
from recfolio.algorithms.base import Algorithm, Grid, Model, require
from recfolio.algorithms.ranking import ScoreBlock
from recfolio.algorithms.space import Range, Space
from recfolio.compute.threads import budget, serial_blas
from recfolio.data.interactions import Interactions
from recfolio.data.topn import TopN
from recfolio.errors import unknown

BLAS_STRIDE = 32  # released, and no longer used
SOLVERS = ("numba", "implicit")
FACTORS = (8, 16, 32, 64, 128, 256)  # few, since each width is compiled


def dot_products(user_factors: np.ndarray, item_factors: np.ndarray) -> ScoreBlock:
    return lambda users: user_factors[users] @ item_factors.T


def _factorise_by_implicit(
    likes: sparse.csr_array, start: list[np.ndarray], alpha: float, ridge: float, stops: list[int]
) -> Iterator[list[np.ndarray]]:
    from implicit.cpu.als import AlternatingLeastSquares

    # implicit's own `alpha` means alpha * r, and it cannot read a read-only matrix.
    confidence = sparse.csr_matrix(likes * np.float32(1 + alpha))
    for steps in np.diff(stops, prepend=0):
        with serial_blas():
            solver = AlternatingLeastSquares(
                start[0].shape[1], ridge, iterations=steps, num_threads=budget()
            )
            solver.user_factors, solver.item_factors = start  # it improves them in place
            solver.fit(confidence, show_progress=False)
        yield [factors.copy() for factors in start]


@dataclass(frozen=True)
class WMF(Algorithm):
    """score(u, i) = x_u · y_i, by alternating least squares (Hu, Koren and Volinsky, 2008).

    An observed cell has the target 1 and the confidence 1 + ``alpha``; any other has the target
    0 and the confidence 1. The defaults of ``alpha`` and ``regularization`` are MyMediaLite's.
    Both solvers take three conjugate-gradient steps from the same start, and differ by rounding.
    """

    factors: int = 20
    iterations: int = 50
    alpha: float = 1.0
    regularization: float = 0.015
    solver: str = field(default="numba", metadata={"described": False})
    label = "WMF"
    stochastic = True
    full_name = "weighted matrix factorisation"
    grid: ClassVar[Grid] = {"factors": (10, 20, 25, 40), "iterations": (10, 20, 30, 40, 50)}
    search_space: ClassVar[Space] = {
        "factors": FACTORS,
        "iterations": (15,),
        "alpha": Range(1.0, 300.0, log=True),
        "regularization": Range(0.1, 1000.0, log=True),
    }

    def __post_init__(self) -> None:
        require("factors", self.factors, 1)
        require("iterations", self.iterations, 1)
        require("alpha", self.alpha, 0, whole=False)
        require("regularization", self.regularization, 1e-6, whole=False)
        if self.solver not in SOLVERS:
            raise unknown("solver", self.solver, SOLVERS)

    def _scorers(self, train: Interactions, seed: int, stops: list[int]) -> Iterator[ScoreBlock]:
        """A scorer after each of the ascending iteration counts, from one pass."""
        random, likes = np.random.default_rng(seed), train.binary().matrix
        # The start that `implicit` draws for this seed.
        start = [random.random((count, self.factors), np.float32) * 0.01 for count in likes.shape]
        solve = als.factorise if self.solver == "numba" else _factorise_by_implicit
        for users, items in solve(likes, start, self.alpha, self.regularization, stops):
            items[train.item_counts == 0] = np.nan
            yield dot_products(users, items)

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
