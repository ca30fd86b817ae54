"""Similar movies, by ratings or by genres. One query costs one pass over the stored ratings."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import MultiLabelBinarizer

from recfolio.core.equations import ratio
from recfolio.core.interactions import Interactions
from recfolio.errors import RecfolioError, unknown

DISTANCES = ("cosine", "euclidean", "manhattan")
CENTRES = ("all", "rated", "none")


def distances_from(ratings: Interactions, movie: str, distance: str, centre: str) -> pd.Series:
    """The distance from one movie to every movie.

    ``centre`` takes each movie's mean rating from ``all`` its cells, from the ``rated`` ones, or
    from ``none``. Centring all cells fills the matrix, but a movie's empty cells then all hold
    one number, so that they need not be stored.
    """
    if distance not in DISTANCES:
        raise unknown("distance", distance, DISTANCES)
    if centre not in CENTRES:
        raise unknown("centre", centre, CENTRES)
    if movie not in ratings.items:
        raise RecfolioError(f"Nobody has rated movie {movie}. Compare it by genres instead.")
    users = ratings.rows
    columns = ratings.matrix.indices
    count = len(ratings.items)
    means = ratio(np.bincount(columns, ratings.matrix.data, count), ratings.item_counts, 0.0)
    stored = ratings.matrix.data - (centre != "none") * means[columns]
    blank = -means * (centre == "all")

    own = ratings.items.get_loc(movie)
    query = np.full(len(ratings.users), blank[own])
    query[users[columns == own]] = stored[columns == own]
    levels, repeats = np.unique(query, return_counts=True)

    def total(term: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """Sum over users as if every cell were empty, then put right the cells that are not."""
        as_if_empty = sum(
            times * term(blank, at) for at, times in zip(levels, repeats, strict=True)
        )
        correction = term(stored, query[users]) - term(blank[columns], query[users])
        return as_if_empty + np.bincount(columns, correction, count)

    if distance == "manhattan":
        values = total(lambda x, q: abs(x - q))
    elif distance == "euclidean":
        values = np.sqrt(np.maximum(total(lambda x, q: (x - q) ** 2), 0))
    else:
        norms = np.sqrt(np.maximum(total(lambda x, q: x**2), 0) * (query @ query))
        values = 1 - ratio(total(lambda x, q: x * q), norms * (norms > 1e-9), 0.0)
    return pd.Series(values, ratings.items.rename("item"), name="distance")


def similar_movies(
    ratings: Interactions, movie: str, k: int = 10, distance: str = "cosine", centre: str = "all"
) -> pd.Series:
    """The k nearest other movies. The movie itself is dropped by id: a twin may sort before it."""
    return distances_from(ratings, movie, distance, centre).drop(movie).nsmallest(k)


def genre_similarity(movies: pd.DataFrame, movie: str) -> pd.Series:
    """The cosine between one movie's genres and every other movie's. It needs no ratings."""
    vectors = MultiLabelBinarizer(sparse_output=True).fit_transform(movies["genres"])
    cosines = np.zeros(len(movies))
    if vectors.shape[1]:
        cosines = cosine_similarity(vectors, vectors[[movies.index.get_loc(movie)]]).ravel()
    return pd.Series(cosines.round(12), movies.index, name="similarity").drop(movie)


def because_you_liked(
    ratings: Interactions, movies: pd.DataFrame, favourites: Sequence[str], n: int = 10
) -> pd.DataFrame:
    """The n movies most similar to the favourites (ids), each with the favourite behind it.

    The cosine is on uncentred ratings, since who watched a movie says more than their few stars.
    A favourite that nobody has rated is compared by genres, at half weight.
    """
    if not favourites:
        raise RecfolioError("Name at least one favourite movie.")
    pulls = {}
    for movie in dict.fromkeys(favourites):
        if movie in ratings.items:
            pulls[movie] = 1 - distances_from(ratings, movie, "cosine", "none")
        else:
            pulls[movie] = genre_similarity(movies, movie) / 2
    table = pd.DataFrame(pulls).fillna(0).drop(list(pulls), errors="ignore")
    best = table.sum(axis=1).loc[lambda score: score > 0].nlargest(n)
    titles = movies["title"]
    reasons = [f"because you liked {titles[one]}" for one in table.loc[best.index].idxmax(axis=1)]
    return pd.DataFrame({"title": titles[best.index], "score": best, "reason": reasons})
