"""What may be amiss in the lists of another tool: flaws that are reported, and fatal ones."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

from recfolio.algorithms.given import GivenLists
from recfolio.core.equations import find_hits
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.core.splits import Split
from recfolio.errors import RecfolioError, RecfolioWarning

STRAYS = 4  # so few seen items may be slips
SEEN_SHARE = 0.02
FEW_PAIRS = 10  # in a toy, fewer may be the test's own by chance
BEYOND_LUCK = 30  # no recommender gets so many items right without a miss
DUE_HITS = 10  # if luck gives so many on average, it gives none once in 22,000 times

PROBLEMS = {
    "seen_items": "recommendation(s) already in the user's training set: kept in place",
    "duplicates": "repeated recommendation(s): each counts once, at its best place",
    "unknown_items": "item id(s) in neither the training nor the test set: kept in place as misses",
    "unknown_users": "user id(s) in neither the training nor the test set: ignored",
    "users_without_list": "test user(s) with no list: they score zero accuracy",
}


def count_flaws(table: pd.DataFrame, lists: TopN, split: Split) -> dict[str, int]:
    split = split.widened(lists.items)
    return {
        "seen_items": find_hits(lists, split.train).sum(),
        "duplicates": table.duplicated(["user", "item"]).sum(),
        "unknown_items": table["item"][~table["item"].isin(lists.items[split.catalog])].nunique(),
        "unknown_users": table["user"][~table["user"].isin(lists.users)].nunique(),
        "users_without_list": ((lists.lengths == 0) & split.tested).sum(),
    }


def flaws_as_text(counts: pd.DataFrame, split: Split) -> list[str]:
    return [
        f"{row['algorithm']}: {row[problem]:,} {meaning}."
        for row in counts.to_dict("records")
        for problem, meaning in PROBLEMS.items()
        if row[problem] and not (problem == "seen_items" and split.train.repeatable)
    ]


def _refuse_predictions(name: str, table: pd.DataFrame, split: Split, judged: Interactions) -> None:
    """A tool that was told which items to score has been given the answer."""
    listed = pd.MultiIndex.from_frame(table[["user", "item"]]).unique()
    rated = pd.MultiIndex.from_frame(judged.to_frame()[["user", "item"]])
    common = listed.isin(rated).sum()
    catalog = split.catalog.sum()
    is_sparse = 2 * len(rated) < np.count_nonzero(judged.user_counts) * catalog
    has_dislikes = len(rated) > len(split.test)
    is_unlikely = common >= BEYOND_LUCK or (common == len(rated) >= FEW_PAIRS and has_dislikes)
    remedy = "Have the tool rank all the items that a user has not had, and give the top of that."
    if common == len(listed) and is_sparse and is_unlikely:
        raise RecfolioError(
            f"The lists {name!r} hold only pairs of the test set, so they are predictions for "
            f"those pairs, and not recommendations. {remedy}"
        )
    length = len(listed) / table["user"].nunique()
    if common == len(rated) >= 3 * BEYOND_LUCK and 10 * length < catalog:
        raise RecfolioError(
            f"The lists {name!r} hold every test item, among only {length:,.0f} of the {catalog:,} "
            f"items for a user, so they rank the test items among a sample. {remedy}"
        )


def _refuse_other_split(name: str, lists: TopN, split: Split) -> None:
    warn = partial(warnings.warn, category=RecfolioWarning, stacklevel=2)
    split = split.widened(lists.items)
    places = lists.filled.sum()
    seen = find_hits(lists, split.train).sum()
    hits = find_hits(lists, split.test).sum()
    # On another split, most of what a tool gets right lies in our training set.
    tolerated = min(places / 2, max(STRAYS, min(SEEN_SHARE * places, hits)))
    if seen > tolerated and split.train.repeatable and not split.test.among(split.train).any():
        warn(
            f"The lists {name!r} offer {seen:,} items from the user's training set, and no test "
            "pair is a repeat. So those are all misses, and the lists may be from another split."
        )
    if seen > tolerated and not split.train.repeatable:
        raise RecfolioError(
            f"The lists {name!r} seem to be from another split: {seen:,} of their {places:,} items "
            "are in the user's training set. Make them from this training set, and leave out each "
            "user's own items. If a list may offer those again, set repeats to allow. A random "
            "split does not have that choice."
        )
    by_luck = lists.item_counts @ split.test.item_counts / len(lists.users)
    if seen or hits or by_luck < DUE_HITS / 2:
        return
    said = (
        f"The lists {name!r} seem to be made from all the data: they avoid every test item, where "
        f"the same lists handed to users at random would hit about {by_luck:,.0f}. Make them from "
        "the training set alone."
    )
    if by_luck >= DUE_HITS:
        raise RecfolioError(said)
    warn(said)


def refuse_misfits(
    name: str, given: GivenLists, split: Split, n: int, judged: Interactions | None = None
) -> None:
    """Refuse lists whose scores on this split would mean nothing.

    ``judged`` has every pair of the test file, if that holds more than the likes.
    """
    if len(given.table):
        _refuse_predictions(name, given.table, split, split.test if judged is None else judged)
        _refuse_other_split(name, given.fit(split.train).recommend(n), split)
