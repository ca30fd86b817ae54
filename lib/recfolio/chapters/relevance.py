"""Notebook 09: lists judged on items that people did not choose themselves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from recfolio.core.algorithm import Model
from recfolio.evaluation.summaries import decide, mean_intervals
from recfolio.notebook.page import Page
from recfolio.report.style import look, name_of, panels, shared_legend
from recfolio.report.tables import interval, wide

TEST_SETS = {"observed": "The usual test (observed)", "true": "With unknown tracks too (true)"}
# The nDCG of Cañamares and Castells (2018) on each of those, for comparison only.
PUBLISHED = {
    "random": (0.003, 0.0147),
    "popular": (0.0398, 0.0178),
    "average": (0.023, 0.0251),
    "uknn": (0.0275, 0.0179),
}
NAMES = {"uknn": "UKNN, all neighbours", "average": "Average rating"}


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Either list is empty if its data could not be had."""

    music: list[pd.DataFrame]  # each user's values, for each algorithm and fold
    coats: list[pd.DataFrame]  # each person's nDCG, with a column for each algorithm

    @cached_property
    def by_user(self) -> pd.DataFrame:
        return pd.concat(self.music).set_index(["algorithm", "split"], append=True)

    @property
    def contestants(self) -> list[str]:
        return list(self.by_user.index.unique("algorithm"))

    def key_figures(self) -> dict[str, float]:
        figures = {}
        for one in TEST_SETS if self.music else ():
            means = mean_intervals(self.by_user[one].unstack("algorithm"))["mean"]
            for key in means.index.intersection(["popular", "average", "random"]):
                figures[f"nDCG of {NAMES.get(key, name_of(key))} on the {one} test"] = means[key]
        return figures


def dense_scores(model: Model, rows: np.ndarray) -> np.ndarray:
    """A fitted model's scores for some users, with −∞ for an item that it cannot score."""
    scorer = model.scorer
    block = scorer(rows) if callable(scorer) else scorer.left[rows] @ scorer.right
    if sparse.issparse(block):
        block = np.where(block.toarray() == 0, np.nan, block.toarray())
    return np.nan_to_num(block, nan=-np.inf)


def top_ten(scores: np.ndarray, is_seen: np.ndarray, seed: int) -> np.ndarray:
    """The columns of each row's best unseen items. Ties fall at random, and −1 is an empty place.

    >>> top_ten(np.array([[3.0, 9.0, -np.inf, 5.0]]), np.array([[False, True, False, False]]), 0)
    array([[ 3,  0, -1, -1]])
    """
    scores = np.where(is_seen, -np.inf, scores)
    shuffled = np.random.default_rng(seed).permuted(np.indices(scores.shape)[1], axis=1)
    order = np.argsort(-np.take_along_axis(scores, shuffled, 1), axis=1, kind="stable")[:, :10]
    offered = np.take_along_axis(shuffled, order, 1)
    return np.where(np.take_along_axis(scores, offered, 1) > -np.inf, offered, -1)


def of_listed(matrix: np.ndarray, offered: np.ndarray) -> np.ndarray:
    """Each listed item's cell, and 0 for a place that is empty."""
    return np.take_along_axis(matrix, offered, 1) * (offered >= 0)


def draw_sets(page: Page) -> None:
    figure, ((ax,),) = panels(1, 1, height=1.3)
    parts = [("Known: four folds", 0.0, 4), ("Fifth", 4.0, 1), ("Not known before", 5.1, 5)]
    uses = {"Learn from": [0], "Observed test": [1], "True test": [1, 2]}
    for use, taken in uses.items():
        for at, (_, start, width) in enumerate(parts):
            colour = "#EEF1F4" if at not in taken else "#F5C56B" if at else "#BBDCF0"
            ax.barh(use, width, left=start, color=colour, ec="white")
    ax.set_xticks([start + width / 2 for _, start, width in parts], [part[0] for part in parts])
    ax.set(ylim=(2.5, -0.5), frame_on=False)
    ax.tick_params(labeltop=True, labelbottom=False, length=0)
    ax.grid(False)
    page.draw(figure, "How one person's ratings are used. The widths are not to scale.")


def draw_judgements(page: Page, study: Study) -> None:
    if not study.music:
        return
    contestants = study.contestants
    means = {one: mean_intervals(study.by_user[one].unstack("algorithm")) for one in TEST_SETS}
    rows = []
    for name in contestants:
        for one, published in zip(TEST_SETS, PUBLISHED.get(name, [np.nan] * 2), strict=True):
            rows.append([name, one, *means[one].loc[name, ["mean", "low", "high"]], published])
    columns = ["algorithm", "judged_by", "ndcg", "low", "high", "published"]
    relevance = pd.DataFrame(rows, columns=columns)
    page.save("relevance", relevance)

    figure, (axes,) = panels(1, 2, height=3, sharex=True, sharey=True)
    for ax, (one, points) in zip(axes, relevance.groupby("judged_by"), strict=True):
        for at, row in enumerate(points.itertuples()):
            style = look("uknn" if row.algorithm.startswith("UKNN") else row.algorithm)
            sides = [[row.ndcg - row.low], [row.high - row.ndcg]]
            ax.errorbar(row.ndcg, at, xerr=sides, **style | {"label": None, "marker": "o"})
        label = "Published by Cañamares and Castells"
        ax.plot(points["published"], range(len(points)), "|", ms=14, color="crimson", label=label)
        ax.set(title=TEST_SETS[one], xlabel="Accuracy (nDCG)")
        ax.set_xlim(0, 1.05 * relevance["high"].max())
    labels = [NAMES.get(key, name_of(key)) for key in contestants]
    axes[0].set_yticks(range(len(labels)), labels)
    axes[0].invert_yaxis()
    shared_legend(figure)
    caption = "The same lists of music, judged in two ways, with 95% intervals."
    page.figure("relevance", figure, caption, lead=True)


def show_likes_among_rated(page: Page, study: Study) -> None:
    if not study.music:
        return
    means = study.by_user.groupby("algorithm", sort=False)[["rated", "liked", "fans"]].mean()
    means["liked"] /= means["rated"]
    caption = (
        "In the true test set: a list's rated tracks out of ten, and the share liked among those. "
        "Fans is a listed track's number of training likes."
    )
    headings = {"rated": "Rated tracks out of ten", "liked": "Share liked"}
    shown = means.rename(index=NAMES, columns=headings).reset_index()
    page.table("relevance_among_rated", means.reset_index(), caption, shown)


def show_coats(page: Page, study: Study) -> None:
    for by_person in study.coats:
        coats = mean_intervals(by_person).rename_axis("algorithm").reset_index()
        against = decide(by_person, [(key, "popular") for key in by_person if key != "popular"])
        coats["verdict"] = coats["algorithm"].map(against.set_index("algorithm_a")["verdict"])
        shown = coats.assign(ndcg=interval(coats, "mean", "{:.3f}"))
        shown = shown[["algorithm", "users", "ndcg", "verdict"]]
        caption = (
            "Coat: nDCG among each person's random coats, with its 95% interval, and the verdict "
            "of a paired test against Most Popular."
        )
        page.table("relevance_coat", coats.rename(columns={"mean": "ndcg"}), caption, shown)


def show_tests(page: Page, study: Study, pairs: list[tuple[str, str]]) -> None:
    """All the ``pairs`` are tested and saved, and the first two are shown."""
    if not study.music:
        return
    by_set = {one: decide(study.by_user[one].unstack("algorithm"), pairs) for one in TEST_SETS}
    tests = pd.concat(by_set, names=["judged_by"]).reset_index("judged_by")
    cells = [f"{a}: {b}" for a, b in zip(tests["verdict"], interval(tests), strict=True)]
    shown = wide(tests, ["algorithm_a", "algorithm_b"], "judged_by", cells).head(2)
    caption = (
        "The first algorithm against the second, on the observed and on the true test set: the "
        "verdict, and the difference in nDCG with its 95% interval. The verdicts allow for the "
        "number of pairs and the intervals do not, so an interval can miss zero without a verdict."
    )
    page.table("relevance_tests", tests, caption, shown.replace({"average": NAMES["average"]}))
