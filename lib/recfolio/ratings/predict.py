"""Predicting star ratings, and judging the predictions. Each predictor is an `Algorithm`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import TruncatedSVD

from recfolio.core.algorithm import Algorithm, Model
from recfolio.core.interactions import Interactions
from recfolio.core.splits import Split
from recfolio.engine.ranking import BLOCK_CELLS, rank_blocks
from recfolio.engine.scores import ScoreBlock
from recfolio.engine.threads import serial_blas
from recfolio.errors import RecfolioError
from recfolio.evaluation.catalog import METRICS


def biases(ratings: Interactions, damping: float = 5) -> tuple[float, np.ndarray, np.ndarray]:
    """μ, each user's b_u and each movie's b_i. Damping pulls a bias with few ratings towards 0."""
    rows = ratings.rows
    columns = ratings.matrix.indices
    stars = ratings.matrix.data.astype(float)
    users, movies = ratings.matrix.shape
    mean = stars.mean()
    movie = np.bincount(columns, stars - mean, movies) / (ratings.item_counts + damping)
    user = np.bincount(rows, stars - mean - movie[columns], users) / (ratings.user_counts + damping)
    return mean, user, movie


def _baseline(train: Interactions) -> tuple[ScoreBlock, sparse.csr_array]:
    """The baseline's predictions, and what it leaves unexplained in each rated cell."""
    mean, user, movie = biases(train)
    residuals = train.matrix.astype(float)
    residuals.data -= mean + user[train.rows] + movie[train.matrix.indices]
    return (lambda users: mean + user[users, None] + movie), residuals


def factorise(matrix: sparse.csr_array, factors: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Truncated SVD, as user and movie factors. The movie factors carry the singular values."""
    if factors >= min(matrix.shape):
        raise RecfolioError(f"factors must be below {min(matrix.shape)} for this data.")
    svd = TruncatedSVD(factors, algorithm="arpack", random_state=seed)
    with serial_blas():
        movies = svd.fit_transform(matrix.T.astype(float))
    return svd.components_.T, movies


@dataclass(frozen=True)
class GlobalMean(Algorithm):
    """μ for every cell."""

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        mean = train.matrix.data.mean(dtype=float)
        return lambda users: np.full((len(users), len(train.items)), mean)


@dataclass(frozen=True)
class BiasBaseline(Algorithm):
    """μ + b_u + b_i."""

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        return _baseline(train)[0]


@dataclass(frozen=True)
class RatingKNN(Algorithm):
    """The baseline, plus the user's mean residual on a movie's k nearest, weighted by cosine.

    ``shrink`` is added below the cosine's line and ``damping`` below the mean's, so that thin
    evidence counts for little.
    """

    k: int = 100
    shrink: float = 10
    damping: float = 0.5

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        baseline, residuals = _baseline(train)
        by_movie = residuals.T.tocsr()
        size = len(train.items)
        norms = np.sqrt(by_movie.power(2).sum(axis=1))

        def cosines(movies: np.ndarray) -> np.ndarray:
            products = (by_movie[movies] @ residuals).toarray()
            products[products <= 0] = np.nan
            return products / (norms[movies, None] * norms + self.shrink)

        itself = sparse.eye_array(size, format="csr")
        nearest = rank_blocks(cosines, itself, np.arange(size), self.k, seed)
        weights = nearest.to_matrix(nearest.scores, size).T.tocsr()
        rated = train.binary().matrix

        def predict(users: np.ndarray) -> np.ndarray:
            pull, weight = ((matrix[users] @ weights).toarray() for matrix in (residuals, rated))
            return baseline(users) + pull / (weight + self.damping)

        return predict


@dataclass(frozen=True)
class SVD(Algorithm):
    """The low-rank reconstruction of the ratings, or the baseline plus that of its residuals."""

    factors: int = 20
    on_residuals: bool = False

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        baseline, matrix = _baseline(train) if self.on_residuals else (lambda _: 0, train.matrix)
        people, movies = factorise(matrix, self.factors, seed)
        return lambda users: baseline(users) + people[users] @ movies.T


def rmse(model: Model, test: Interactions) -> float:
    """The root mean squared error on the test cells, with predictions kept within the scale."""
    assert callable(model.scorer)
    scale = (model.train.matrix.data.min(), model.train.matrix.data.max())
    squared = 0.0
    blocks = 1 + len(test.users) * len(test.items) // BLOCK_CELLS
    for users in np.array_split(np.arange(len(test.users)), blocks):
        cells = test.matrix[users].tocoo()
        predicted = model.scorer(users)[cells.row, cells.col].clip(*scale)
        squared += ((predicted - cells.data) ** 2).sum()
    return float(np.sqrt(squared / len(test)))


def compare_predictors(
    split: Split, predictors: Mapping[str, Algorithm], n: int, seed: int, liked_from: float = 4
) -> pd.DataFrame:
    """RMSE on all masked ratings; precision and recall at n on the liked ones."""
    liked = Split(split.train, split.test.select(split.test.matrix.data >= liked_from))
    rows = []
    for name, predictor in predictors.items():
        model = predictor.fit(split.train, seed)
        lists = model.recommend(n)
        ranking = {key: METRICS[key].measure(lists, liked)[0] for key in ("precision", "recall")}
        rows.append({"predictor": name, "rmse": rmse(model, split.test), **ranking})
    return pd.DataFrame(rows)
