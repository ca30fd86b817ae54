"""UKNN and IKNN, the two algorithms of the k nearest neighbours (the paper's Section 4).

Both judge nearness by the cosine. For two rows x and y of a matrix, cos(x, y) = x · y / (|x| |y|).
Both are written with the same three tools, which never form a large matrix whole:

    Cosines(X)           The matrix of the cosines of every two rows of X.
    keep_largest(S, k)   S with only the k largest entries of each row. Nothing is its own
                         neighbour, a cosine of 0 is never kept, and the seed settles ties.
    Product(A, B)        The matrix product A @ B, which holds the scores as users × items. The
                         items with an entry in a user's row are that user's *candidates*.

The formula of each is its `scorer`. You can skip `swept` and `sweep`, which give the same lists
for many values of k in less time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from scipy import sparse

from recfolio.core.algorithm import Algorithm, Model
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.engine.neighbours import Cosines, first_of_each_row, keep_largest
from recfolio.engine.ranking import rank_product
from recfolio.engine.scores import Product
from recfolio.errors import RecfolioError, unknown
from recfolio.hyperparameters import Grid, Range, Space, require

NEIGHBOURS = Range(5, 800, log=True)
SHRINK = Range(0, 1000, log=True)


@dataclass(frozen=True)
class _KNN(Algorithm):
    k: int
    # The paper has none of these three options, and their defaults are its way.
    binary_cosine: bool = False  # True takes the cosine on ones, in place of the ratings
    shrink: float = field(default=0, kw_only=True)  # is added to the cosine's denominator
    side: str = field(default="", kw_only=True)  # the second of `sides` turns "nearest" around
    sides: ClassVar[tuple[str, str]]

    def __post_init__(self) -> None:
        require("k", self.k, 1)
        require("shrink", self.shrink, 0, whole=False)
        if self.side not in self.sides:
            raise unknown("side", self.side, self.sides)

    def _ratings(self, train: Interactions) -> sparse.csr_array:
        """Users × items: what the cosine is taken on. Where the data is likes, each is a 1."""
        if (train.matrix.data <= 0).any():
            raise RecfolioError(f"{self.key} needs values above zero. Fit it on train.binary().")
        return (train.binary() if self.binary_cosine else train).matrix


@dataclass(frozen=True)
class UKNN(_KNN):
    """score(u, i) = the sum of cos(u, v) over those of u's k nearest users v who have item i.

    In `example`, Ann's two nearest users are Bo (0.816) and Cy (0.408). Both have c, which
    scores 0.816 + 0.408. Only Cy has d.

    >>> from recfolio.core.example import example
    >>> UKNN(k=2).fit(example()[1].train).recommend(3, ["Ann"]).to_frame()
      user item  rank     score
    0  Ann    c     1  1.224745
    1  Ann    d     2  0.408248
    """

    k: int = 50
    side: str = field(default="forward", kw_only=True)
    sides = ("forward", "reverse")
    explained_by = "neighbour"
    label = "UKNN"
    full_name = "user-based k nearest neighbours"
    grid: ClassVar[Grid] = {"k": tuple(range(10, 201, 10))}
    search_space: ClassVar[Space] = {"k": NEIGHBOURS, "shrink": SHRINK, "side": sides}

    def scorer(self, train: Interactions, seed: int) -> Product:
        cosines = Cosines(self._ratings(train), self.shrink)  # users × users
        # Row u: the k users nearest to u. Only `sweep` needs them in order.
        neighbours = keep_largest(cosines, self.k, seed, ordered=self.side == "forward")
        if self.side == "reverse":  # not the paper's way: v counts if u is among v's k nearest
            neighbours = neighbours.T.tocsr()
        return Product(neighbours, train.binary().matrix)

    def newcomer_scorer(self, model: Model, newcomer: Interactions) -> Product | None:
        """A newcomer is nobody's neighbour yet, so their own k nearest count on either side."""
        ratings = self._ratings(model.train)
        lengths = np.sqrt(ratings.power(2).sum(axis=1) * len(newcomer)) + self.shrink
        cosines = (newcomer.matrix @ ratings.T).toarray()[0] / np.maximum(lengths, 1e-9)
        cosines[np.argsort(-cosines, kind="stable")[self.k :]] = 0
        return Product(sparse.csr_array(cosines[None]), model.train.binary().matrix)

    @property
    def swept(self) -> str | None:
        return "k" if type(self) is UKNN and self.side == "forward" else None  # not for a subclass

    def sweep(self, train: Interactions, values: Sequence[int], n: int, seed: int) -> list[TopN]:
        """Add the neighbours nearest first, and take the lists on reaching each k."""
        widest = replace(self, k=values[-1]).scorer(train, seed)
        rankings = rank_product(widest, train.seen, np.arange(len(train.users)), n, seed, values)
        return [TopN(*ranking, train.users, train.items) for ranking in rankings]


@dataclass(frozen=True)
class IKNN(_KNN):
    """score(u, i) = the sum of r(u, j) · cos(j, i) over u's items j whose k nearest include i.

    So each of the user's items votes for its k nearest items. r(u, j) is the user's rating of j,
    which is 1 where the data is likes, as in the paper's Table 2.

    In `example`, Ann has a and b. With k = 2, a votes for b (0.816) and c (0.816), and b votes
    for a (0.816) and c (0.5). So c scores 0.816 + 0.5. The item d is only third nearest to a, and
    gets no vote. Her candidates are a, b and c, of which her own two are struck from her list.

    >>> from recfolio.core.example import example
    >>> IKNN(k=2).fit(example()[1].train).recommend(3, ["Ann"]).to_frame()
      user item  rank     score
    0  Ann    c     1  1.316497
    """

    k: int = 300
    side: str = "source"
    sides = ("source", "candidate")
    explained_by = "item"
    label = "IKNN"
    full_name = "item-based k nearest neighbours"
    grid: ClassVar[Grid] = {"k": (10, 25, 50, 100, 200, 300, 400, 500)}
    search_space: ClassVar[Space] = {"k": NEIGHBOURS, "shrink": SHRINK, "side": sides}

    def scorer(self, train: Interactions, seed: int) -> Product:
        cosines = Cosines(self._ratings(train).T, self.shrink)  # items × items
        neighbours = keep_largest(cosines, self.k, seed)  # row j: the k nearest items to j
        if self.side == "candidate":  # not the paper's way: j counts if it is among i's k nearest
            neighbours = neighbours.T.tocsr()
        return Product(train.matrix, neighbours)

    @property
    def swept(self) -> str | None:
        return "k" if type(self) is IKNN else None  # a subclass may score otherwise

    def sweep(self, train: Interactions, values: Sequence[int], n: int, seed: int) -> list[TopN]:
        """Find the neighbours once, for the largest k, and take the first k of them for each k."""
        cosines = Cosines(self._ratings(train).T, self.shrink)
        widest = keep_largest(cosines, values[-1], seed, ordered=True)
        for_each_k = (first_of_each_row(widest, k) for k in values)
        if self.side == "candidate":
            for_each_k = (neighbours.T.tocsr() for neighbours in for_each_k)
        return [Model(train, Product(train.matrix, one), seed).recommend(n) for one in for_each_k]
