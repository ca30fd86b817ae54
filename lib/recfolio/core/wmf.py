"""WMF, weighted matrix factorisation (the paper's Section 4; Hu, Koren and Volinsky, 2008).

Each user u gets a short vector x_u, and each item i a vector y_i. Their entries are the *factors*.
They are chosen to make this sum over all users and items small:

    Σ c(u, i) · (p(u, i) − x_u · y_i)²  +  λ · (Σ |x_u|² + Σ |y_i|²)

p(u, i) is 1 if u has i, and else 0. The *confidence* c(u, i) is 1 + α if u has i, and else 1.
With the items' vectors held still, as the rows of Y, the best x_u solves

    (Yᵀ D Y + λ · identity) x_u = Yᵀ D p_u

where the diagonal matrix D holds u's confidences. The best y_i follows in the same way. One
iteration updates all users and then all items, which is called *alternating least squares*.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from recfolio.core.algorithm import Algorithm, Model
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.engine import als
from recfolio.engine.reuse import fitted_once
from recfolio.engine.scores import DotProducts, ScoreBlock
from recfolio.errors import unknown
from recfolio.hyperparameters import MOST_ITERATIONS, Grid, Range, Space, require

# Both iterate as above. To save time they do not solve each equation exactly, but take three
# steps towards its solution, by the method of conjugate gradients.
SOLVERS = {"numba": als.factorise, "implicit": als.factorise_by_implicit}
FACTORS = (8, 16, 32, 64, 128, 256)  # few, since the solver is compiled anew for each
MOST_FACTORS = 2048


@dataclass(frozen=True)
class WMF(Algorithm):
    """score(u, i) = x_u · y_i.

    In `example`, Ann's vector ends up as the solution of the equation above.

    >>> from recfolio.core.example import example
    >>> train = example()[1].train.compact()  # without f, which nobody has
    >>> X, Y = next(WMF(factors=2, alpha=1, regularization=0.5).factorise(train, 0, [50]))
    >>> p = np.array([1, 1, 0, 0, 0])  # Ann has a and b
    >>> D = np.diag(1 + 1 * p)
    >>> np.allclose(X[0], np.linalg.solve(Y.T @ D @ Y + 0.5 * np.eye(2), Y.T @ D @ p), atol=0.001)
    True
    """

    factors: int = 20
    iterations: int = 50
    # The paper gives neither α nor λ. These are the defaults of the toolkit MyMediaLite.
    alpha: float = 1.0
    regularization: float = 0.015  # λ
    solver: str = field(default="numba", metadata={"described": False})
    stochastic = True  # its result depends on where it starts, and so on the seed
    label = "WMF"
    full_name = "weighted matrix factorisation"
    grid: ClassVar[Grid] = {"factors": (10, 20, 25, 40), "iterations": (10, 20, 30, 40, 50)}
    search_space: ClassVar[Space] = {
        "factors": FACTORS,
        "iterations": (15,),
        "alpha": Range(1.0, 300.0, log=True),
        "regularization": Range(0.1, 1000.0, log=True),
    }

    def __post_init__(self) -> None:
        require("factors", self.factors, 1, MOST_FACTORS)
        require("iterations", self.iterations, 1, MOST_ITERATIONS)
        require("alpha", self.alpha, 0, whole=False)
        require("regularization", self.regularization, 1e-6, whole=False)
        if self.solver not in SOLVERS:
            raise unknown("solver", self.solver, SOLVERS)

    def factorise(
        self, train: Interactions, seed: int, stops: Sequence[int]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The users' and the items' vectors, after each of these numbers of iterations."""
        likes = train.binary().matrix  # p
        random = np.random.default_rng(seed)
        start = [random.random((count, self.factors), np.float32) * 0.01 for count in likes.shape]
        solve = SOLVERS[self.solver]
        for users, items in solve(likes, start, self.alpha, self.regularization, stops):
            items[train.item_counts == 0] = np.nan  # an item that nobody has is no candidate
            yield users, items

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        stages = self.factorise(train, seed, [self.iterations])
        users, items = fitted_once(lambda: next(stages), self, train, seed)  # or from the cache
        return DotProducts(users, items)  # the scores, users @ items.T

    def newcomer_scorer(self, model: Model, newcomer: Interactions) -> ScoreBlock | None:
        """Solve the equation for x_u once more, with the items' vectors as they are."""
        if not isinstance(model.scorer, DotProducts):
            return None
        items = np.nan_to_num(model.scorer.item_factors).astype(float)
        own = items[newcomer.matrix.indices]
        gram = (
            items.T @ items + self.alpha * own.T @ own + self.regularization * np.eye(self.factors)
        )
        vector = np.linalg.solve(gram, (1 + self.alpha) * own.sum(axis=0))
        return DotProducts(vector[None], model.scorer.item_factors)

    def seconds_needed(self, data: Interactions) -> float:
        return als.seconds_for(data.matrix.shape, len(data), self.factors, self.iterations)

    @property
    def swept(self) -> str | None:
        return "iterations" if type(self) is WMF else None

    def sweep(self, train: Interactions, values: Sequence[int], n: int, seed: int) -> list[TopN]:
        stages = self.factorise(train, seed, values)
        return [Model(train, DotProducts(*vectors), seed).recommend(n) for vectors in stages]
