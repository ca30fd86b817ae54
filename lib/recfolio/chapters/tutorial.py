"""Notebook 00: the ratings, and predicting stars against making lists."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recfolio.core.algorithm import Algorithm
from recfolio.core.filters import Dataset
from recfolio.core.popular import Popular
from recfolio.core.splits import Split
from recfolio.notebook.page import Page
from recfolio.report.style import log_axis, panels

ON_MENU = 300


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    dataset: Dataset
    split: Split
    predictors: dict[str, Algorithm]
    results: pd.DataFrame  # a row for each predictor
    popular: tuple[float, float]  # Most Popular's precision and recall
    n: int
    seed: int

    @cached_property
    def table(self) -> pd.DataFrame:
        """The results with Most Popular's, and how well known the listed movies are."""
        table = self.results.copy()
        table.loc[len(table)] = ["Most Popular", np.nan, *self.popular]
        train = self.split.train
        times_rated = (train.matrix > 0).sum(axis=0)
        models = (one.fit(train, self.seed) for one in [*self.predictors.values(), Popular()])
        made = (model.recommend(self.n) for model in models)
        table["fame"] = [int(np.median(times_rated[one.ranked[one.filled]])) for one in made]
        return table

    def key_figures(self) -> dict[str, float]:
        figures = {}
        for row in self.table.itertuples():
            figures[f"Hits in 100 listed movies, for {row.predictor}"] = 100 * row.precision
        for row in self.results.itertuples():
            figures[f"Error in stars (RMSE), for {row.predictor}"] = row.rmse
        return figures


def describe_ratings(page: Page, dataset: Dataset, movies: pd.DataFrame) -> None:
    ratings = dataset.interactions.to_frame()
    by_user, by_movie = ratings.groupby("user")["rating"], ratings.groupby("item")["rating"]
    page.say(
        f"{dataset.name} has {len(ratings):,} ratings, by {by_user.ngroups:,} users, of "
        f"{by_movie.ngroups:,} movies ({len(movies):,} are listed). That is "
        f"{by_user.size().mean():.1f} ratings a user and {by_movie.size().mean():.2f} a movie. "
        f"The mean rating is {ratings['rating'].mean():.2f}, and the mean of the users' own means "
        f"is {by_user.mean().mean():.2f}."
    )
    given = ratings["rating"].value_counts().sort_index()
    page.save("tutorial_stars", given.rename_axis("stars").reset_index(name="ratings"))
    shares = [
        [count, (by_user.size() > count).mean(), (by_movie.size() > count).mean()]
        for count in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
    ]
    columns = ["ratings", "share_of_users_with_more", "share_of_movies_with_more"]
    page.save("tutorial_activity", pd.DataFrame(shares, columns=columns))

    figure, ((left, right),) = panels(1, 2, height=2.5)
    left.bar(given.index, given, width=0.4)
    left.set(xlabel="Stars", ylabel="Ratings")
    for who, groups, colour in (("Users", by_user, "#0072B2"), ("Movies", by_movie, "#D55E00")):
        right.ecdf(groups.size(), complementary=True, label=who, color=colour)
    log_axis(right, "x")
    right.set(xlabel="Number of ratings (log scale)", ylabel="Share that has more")
    right.legend()
    caption = "Left, how often each rating is given. Right, how many ratings users and movies have."
    page.draw(figure, caption, tables=["tutorial_stars", "tutorial_activity"])


def menu_of_movies(
    page: Page, ratings: pd.DataFrame, title: pd.Series, first: str
) -> dict[str, str]:
    """The ids of the most rated movies by title, less those that are all zeros once centred."""
    by_movie = ratings.groupby("item")["rating"]
    varies = by_movie.nunique() > 1
    comparable = by_movie.size()[varies].nlargest(ON_MENU).index
    if varies.get(first, False):
        comparable = comparable.insert(0, first)
    else:
        why = "Its ratings are all equal" if first in varies else "Nobody has rated it"
        page.say(
            f"{title[first]} cannot be compared in this way. {why}, so other movies are shown "
            "here. The next section finds its neighbours by genre."
        )
    return {title[item]: item for item in comparable}


def draw_evaluation(page: Page, study: Study) -> None:
    results, name = study.results, study.dataset.name
    figure, ((ax,),) = panels(1, 1, height=3.5)
    middle = (results["rmse"].min() + results["rmse"].max()) / 2
    for row in results.itertuples():
        point = row.rmse, row.precision
        shift, side = (-8, "right") if row.rmse > middle else (8, "left")
        ax.plot(*point, "o", ms=7, color="#0072B2")
        placing = {"textcoords": "offset points", "ha": side, "va": "center"}
        ax.annotate(row.predictor, point, (shift, 0), size=9, **placing)
    label = "Most Popular, which predicts no stars"
    ax.axhline(study.popular[0], color="black", ls="--", lw=1, label=label)
    ax.set_xlabel("Error in stars (RMSE), lower is better")
    ax.set_ylabel("Precision of the lists, higher is better")
    ax.legend(loc="upper left")
    caption = f"How well five methods predict stars, against how good their lists are, on {name}."
    page.figure("tutorial_evaluation", figure, caption)

    caption = (
        f"Tested on a masked fifth of {name}, with lists of {study.n}. Fame is the median number "
        "of known ratings of a listed movie."
    )
    saved = study.table.assign(dataset=name, source="not the paper's data")
    page.table("tutorial_evaluation", saved, caption, shown=study.table)
    ranked = study.table.set_index("predictor")
    page.findings(
        f"On {name}, {ranked['rmse'].idxmin()} predicts ratings best, and "
        f"{ranked['precision'].idxmax()} makes the best lists."
    )


def draw_catalog(page: Page, name: str, movies: pd.DataFrame) -> None:
    genres = movies["genres"].explode().value_counts()
    years = movies["year"].dropna().astype(int).value_counts().sort_index()
    page.save("tutorial_genres", genres.rename_axis("genre").reset_index(name="movies"))
    page.save("tutorial_years", years.rename_axis("year").reset_index(name="movies"))

    figure, ((left, right),) = panels(1, 2, height=3.4)
    left.barh(genres.index[::-1], genres.to_numpy()[::-1])
    left.set(xlabel="Movies")
    right.bar(years.index, years, width=1, linewidth=0)
    right.set(xlabel="Year of release", ylabel="Movies")
    caption = f"The movies of {name} by genre and by year."
    page.draw(figure, caption, tables=["tutorial_genres", "tutorial_years"])
