"""The tutorial's tools: against dense versions, and its known answers on ml-latest-small."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import recfolio as rf
from helpers import items_for, likes, random_interactions
from recfolio.core.splits import RandomSplit
from recfolio.notebook import files as notebooks
from recfolio.ratings import explore, predict, search, similar

MOVIES = pd.DataFrame(
    [
        ("1", "Toy Story (1995)", ["Animation", "Comedy"]),
        ("2", "Toy Story 2 (1999)", ["Animation", "Comedy"]),
        ("3", "Matrix, The (1999)", ["Action"]),
        ("4", "Amélie (Fabuleux destin d'Amélie Poulain, Le) (2001)", ["Comedy", "Romance"]),
        ("5", "Hamlet (1948)", ["Drama"]),
        ("6", "Hamlet (1996)", ["Drama"]),
        ("7", "8 (2008)", []),
        ("8", "(500) Days of Summer (2009)", ["Romance"]),
    ],
    columns=["item", "title", "genres"],
).set_index("item")


@pytest.mark.parametrize("distance", similar.DISTANCES)
@pytest.mark.parametrize("centre", similar.CENTRES)
def test_sparse_distances_equal_dense_ones(distance, centre):
    data = random_interactions(0, stars=True)
    dense = data.matrix.toarray().T.astype(float)
    means = dense.sum(axis=1, keepdims=True) / (dense > 0).sum(axis=1, keepdims=True)
    vectors = dense - means * {"all": 1, "rated": dense > 0, "none": 0}[centre]
    query = data.item_counts.argmax()
    expected = cdist(vectors[[query]], vectors, distance.replace("manhattan", "cityblock"))[0]
    found = similar.distances_from(data, data.items[query], distance, centre)
    np.testing.assert_allclose(found, np.nan_to_num(expected, nan=1), atol=1e-6)


def test_the_query_is_dropped_by_id_and_k_are_returned():
    twins = likes(u="a b c", v="a b d")
    assert similar.similar_movies(twins, "b", 2, centre="none").index.tolist() == ["a", "c"]


@pytest.mark.parametrize(
    ("query", "movie"),
    [("Toy Story (1995)", "1"), ("toy story", "1"), ("The Matrix", "3"), ("matrix", "3"),
     ("Matrix, The", "3"), ("AMELIE", "4"), ("Hamlet 1996", "6"), (2, "2"), ("id 8", "8"),
     ("500 days", "8")],
)  # fmt: skip
def test_finding_a_movie(query, movie):
    assert search.find_movie(MOVIES, query) == movie


@pytest.mark.parametrize(
    ("query", "message"),
    [("Hamlet", r"1948.*1996"), ("Toy Stroy", "Did you mean: Toy Story"), (".*", "No movie"),
     ("8", "could be")],
)  # fmt: skip
def test_unknown_and_ambiguous_titles(query, message):
    with pytest.raises(rf.RecfolioError, match=message):
        search.find_movie(MOVIES, query)


@pytest.mark.parametrize(
    ("typed", "meant"), [("harry poter", "Harry Potter and the"), ("shawshenk", "Shawshank")]
)
def test_a_misspelt_part_of_a_title_suggests_that_title(typed, meant):
    movies = explore.movie_table(rf.load("sample"))
    with pytest.raises(rf.RecfolioError, match=f"Did you mean: {meant}"):
        search.find_movie(movies, typed)


def test_favourites_give_reasons_and_an_unrated_one_goes_by_genre():
    ratings = rf.Interactions.from_pairs(list("uuv"), list("135"), [5, 4, 5])
    picks = similar.because_you_liked(ratings, MOVIES, ["1", "8"])
    assert picks["reason"].to_dict() == {
        "3": "because you liked Toy Story (1995)",
        "4": "because you liked (500) Days of Summer (2009)",
    }


def test_biases_and_rmse_by_hand():
    train = rf.Interactions.from_pairs(list("uuvv"), list("abab"), [5, 3, 4, 2])
    mean, users, movies = predict.biases(train, damping=0)
    assert (mean, users.tolist(), movies.tolist()) == (3.5, [0.5, -0.5], [1, -1])
    assert predict.rmse(predict.GlobalMean().fit(train), train) == pytest.approx(1.25**0.5)


def test_rating_knn_and_svd_equal_dense_versions():
    data = random_interactions(1, density=0.4, stars=True)
    dense, everyone = data.matrix.toarray().astype(float), np.arange(len(data.users))
    baseline = predict.BiasBaseline().scorer(data, 0)(everyone)
    residuals = (dense - baseline) * (dense > 0)
    norms = np.linalg.norm(residuals, axis=0)
    weights = np.maximum(residuals.T @ residuals / (np.outer(norms, norms) + 10), 0)
    np.fill_diagonal(weights, 0)
    expected = baseline + residuals @ weights / ((dense > 0) @ weights + 0.5)
    np.testing.assert_allclose(predict.RatingKNN().scorer(data, 0)(everyone), expected, rtol=1e-5)
    u, s, vt = np.linalg.svd(residuals)
    found = predict.SVD(3, on_residuals=True).scorer(data, 0)(everyone)
    np.testing.assert_allclose(found, baseline + u[:, :3] * s[:3] @ vt[:3], atol=1e-8)


class TestKnownAnswers:
    @pytest.fixture
    def ratings(self, real):
        return real("ml-latest-small").interactions

    @pytest.fixture
    def movies(self, real):
        return explore.movie_table(real("ml-latest-small"))

    def test_counts(self, ratings, movies):
        assert ratings.size() == {"users": 610, "items": 9724, "interactions": 100_836}
        frame, users, items = ratings.to_frame(), ratings.user_counts, ratings.item_counts
        assert (len(movies), round(users.mean(), 1), round(items.mean(), 2)) == (9742, 165.3, 10.37)
        means = frame["rating"].mean(), frame.groupby("user")["rating"].mean().mean()
        assert means == pytest.approx((3.50, 3.66), abs=0.005)
        assert (users.min(), users.max(), items.min(), items.max()) == (20, 2698, 1, 329)
        assert round(len(ratings) / np.prod(ratings.matrix.shape), 3) == 0.017

    def test_best_and_worst(self, ratings):
        """By the tutorial's own cell, which is the only code for a Bayesian average."""
        cells = notebooks.read(notebooks.find("00")).cells
        source = next(cell.source for cell in cells if 'stats["bayesian"] =' in cell.source)
        by_movie = ratings.to_frame().groupby("item")["rating"]
        known = {"by_movie": by_movie, "title": pd.Series("", ratings.items, name="title")}
        exec(source.partition("\n\n")[0], known)
        table = known["stats"]
        assert ((table["mean"] == 5).sum(), (table["mean"] == 0.5).sum()) == (296, 96)
        assert (
            table.loc["53", ["count", "mean"]].tolist() == [2, 5]
            and table.at["3604", "mean"] == 0.5
        )
        best, worst = table["bayesian"].nlargest(5), table["bayesian"].nsmallest(5)
        assert " ".join(best.index) == "318 858 2959 260 50"
        assert " ".join(worst.index) == "1556 3593 1882 1499 2643"
        assert (best.iloc[0], worst.iloc[0]) == pytest.approx((4.392070, 2.190377), abs=1e-6)

    def test_genres_and_years(self, movies):
        genres = movies["genres"].explode().value_counts()
        top = {"Drama": 4361, "Comedy": 3756, "Thriller": 1894, "Action": 1828, "Romance": 1596}
        assert len(genres) == 20 and genres.head().to_dict() == top
        assert (movies["year"].isna().sum(), movies["title"].duplicated().sum()) == (13, 5)

    def test_similar_movies(self, ratings):
        def near(*way):
            return " ".join(similar.similar_movies(ratings, "1", 10, *way).index)

        assert near("cosine", "all") == "3114 78499 2054 788 2355 2018 596 2078 673 661"
        assert near("euclidean", "all") == "2054 788 673 2082 110553 2088 2052 1544 46965 761"
        assert near("cosine", "rated").startswith("3114 6377 588 ")

    def test_cold_start(self, movies):
        assert len(search.search_titles(movies, "Toy Story")) == 3
        assert (similar.genre_similarity(movies, "1") == 1).sum() == 12
        assert search.find_movie(movies, "The Matrix") == "2571"

    def test_factorisation(self, ratings):
        people, factors = predict.factorise(ratings.matrix, 20, seed=0)
        distances = cdist(factors[[ratings.items.get_loc("1")]], factors, "cosine")[0]
        assert " ".join(ratings.items[distances.argsort()[:4]]) == "1 586 480 588"
        top = ratings.items[np.argsort(-factors @ people[ratings.users.get_loc("100")])[:10]]
        assert " ".join(top[:5]) == "356 597 1307 150 1"
        rated = set(ratings.to_frame().query("user == '100'")["item"])
        assert len(rated & set(top)) == 6
        ours = items_for(predict.SVD(20).fit(ratings).recommend(10, ["100"]), "100")
        assert len(ours) == 10 and ours[:4] == [item for item in top if item not in rated]

    def test_a_plain_svd_ranks_well_but_predicts_badly(self, ratings):
        predictors = {"mean": predict.GlobalMean(), "plain": predict.SVD()}
        predictors["residual"] = predict.SVD(on_residuals=True)
        table = predict.compare_predictors(RandomSplit(0.2, 0)(ratings), predictors, 10, 0)
        assert table.sort_values("rmse")["predictor"].tolist() == ["residual", "mean", "plain"]
        assert table.loc[table["precision"].idxmax(), "predictor"] == "plain"
