"""User and item k nearest neighbours by cosine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from recfolio.algorithms.base import Algorithm, Grid, require, top_n
from recfolio.algorithms.ranking import Product, rank_product
from recfolio.algorithms.space import Range, Space
from recfolio.data.interactions import Interactions
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError, unknown

NEIGHBOURS = Range(5, 800, log=True)
SHRINK = Range(0, 1000, log=True)


def nearest(
    vectors: sparse.csr_array,
    transposed: sparse.csr_array,
    k: int,
    seed: int,
    ordered: bool = True,
    shrink: float = 0,
) -> sparse.csr_array:
    """Row r holds the cosines of r's k nearest other rows, nearest first if ``ordered``.

    ``shrink`` is added below the line, which distrusts a cosine that rests on little data.
    """
    count = vectors.shape[0]
    squares = sparse.csr_array((vectors.data**2, vectors.indices, vectors.indptr), vectors.shape)
    squared_norms = squares @ np.ones(vectors.shape[1])
    squared_norms[squared_norms == 0] = 1
    (found,) = rank_product(
        Product(vectors, transposed),
        sparse.eye_array(count, format="csr"),
        np.arange(count),
        max(1, min(k, count - 1)),
        seed + 2**32,  # another tie-break than the lists'
        squared_norms=squared_norms,
        ordered=ordered,
        shrink=shrink,
    )
    if shrink:
        return found.to_matrix(found.scores, count)
    cosines = np.divide(found.scores, squared_norms.astype(np.float32)[:, None], out=found.scores)
    return found.to_matrix(np.sqrt(cosines, out=cosines), count)


def _first_of_each_row(matrix: sparse.csr_array, k: int) -> sparse.csr_array:
    lengths = np.diff(matrix.indptr)
    keep = np.arange(matrix.nnz, dtype=np.int32) < np.repeat(matrix.indptr[:-1] + k, lengths)
    starts = np.concatenate([[0], np.minimum(lengths, k).cumsum()]).astype(np.int32)
    return sparse.csr_array((matrix.data[keep], matrix.indices[keep], starts), shape=matrix.shape)


@dataclass(frozen=True)
class _KNN(Algorithm):
    k: int
    binary_cosine: bool = False
    shrink: float = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        require("k", self.k, 1)
        require("shrink", self.shrink, 0, whole=False)

    def _vectors(self, train: Interactions) -> sparse.csr_array:
        if (train.matrix.data <= 0).any():
            raise RecfolioError(f"{self.key} needs values above zero. Fit it on train.binary().")
        return (train.binary() if self.binary_cosine else train).matrix


@dataclass(frozen=True)
class UKNN(_KNN):
    """score(u, i) = the sum of cos(u, v) over u's k nearest users v who have i.

    The cosine is on the matrix's values, unless ``binary_cosine`` is set. With
    ``side="reverse"``, v votes for u if u is among v's k nearest.
    """

    k: int = 50
    side: str = field(default="forward", kw_only=True)
    explained_by = "neighbour"
    label = "UKNN"
    full_name = "user-based k nearest neighbours"
    grid: ClassVar[Grid] = {"k": tuple(range(10, 201, 10))}
    search_space: ClassVar[Space] = {
        "k": NEIGHBOURS,
        "shrink": SHRINK,
        "side": ("forward", "reverse"),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.side not in ("forward", "reverse"):
            raise unknown("side", self.side, ("forward", "reverse"))

    def scorer(self, train: Interactions, seed: int) -> Product:
        users = self._vectors(train)
        voters = nearest(users, users.T.tocsr(), self.k, seed, shrink=self.shrink)
        return Product(
            voters if self.side == "forward" else voters.T.tocsr(), train.binary().matrix
        )

    def sweep(
        self, train: Interactions, setting: str, values: Sequence[Any], n: int, seed: int
    ) -> list[TopN]:
        if setting != "k" or type(self) is not UKNN or self.side != "forward":
            return super().sweep(train, setting, values, n, seed)
        stops = sorted({replace(self, k=k).k for k in values})
        widest = replace(self, k=stops[-1]).scorer(train, seed)
        rankings = rank_product(widest, train.seen, np.arange(len(train.users)), n, seed, stops)
        return [top_n(rankings[stops.index(k)], train) for k in values]


@dataclass(frozen=True)
class IKNN(_KNN):
    """score(u, i) = the sum of value(u, j) · cos(j, i) over u's items j that are near i.

    With ``side="source"`` (Karypis, 2001), i must be among j's k nearest items.
    With ``side="candidate"``, j must be among i's.
    """

    k: int = 300
    side: str = "source"
    explained_by = "item"
    label = "IKNN"
    full_name = "item-based k nearest neighbours"
    grid: ClassVar[Grid] = {"k": (10, 25, 50, 100, 200, 300, 400, 500)}
    search_space: ClassVar[Space] = {
        "k": NEIGHBOURS,
        "shrink": SHRINK,
        "side": ("source", "candidate"),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.side not in ("source", "candidate"):
            raise unknown("side", self.side, ("source", "candidate"))

    def _neighbours(
        self, train: Interactions, k: int, seed: int, ordered: bool
    ) -> sparse.csr_array:
        users = self._vectors(train)
        return nearest(users.T.tocsr(), users, k, seed, ordered, self.shrink)

    def _product(self, train: Interactions, neighbours: sparse.csr_array) -> Product:
        return Product(train.matrix, neighbours if self.side == "source" else neighbours.T.tocsr())

    def scorer(self, train: Interactions, seed: int) -> Product:
        return self._product(train, self._neighbours(train, self.k, seed, ordered=False))

    def sweep(
        self, train: Interactions, setting: str, values: Sequence[Any], n: int, seed: int
    ) -> list[TopN]:
        if setting != "k" or type(self) is not IKNN:
            return super().sweep(train, setting, values, n, seed)
        widest = self._neighbours(
            train, max(replace(self, k=k).k for k in values), seed, ordered=True
        )
        products = (self._product(train, _first_of_each_row(widest, k)) for k in values)
        everyone = np.arange(len(train.users))
        return [top_n(rank_product(p, train.seen, everyone, n, seed)[0], train) for p in products]
