"""More of what a list is like, beside accuracy. The examples are those of `core.equations`."""

from functools import lru_cache

import numpy as np

from recfolio.algorithms.reranking import SMOOTHING
from recfolio.core.equations import find_hits
from recfolio.core.example import example  # noqa: F401  (for the worked examples)
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.core.splits import Split
from recfolio.data.categories import item_mix

HEAD_SHARE = 0.2


def novelty(lists: TopN, split: Split) -> np.ndarray:
    """How little known a list's items are: one bit more means half as many users.

    The mean of −log₂(the item's users / all training users). An item has at least one user.

    >>> print(novelty(*example())[0])  # c and d each have half of the users
    1.0
    """
    users = np.count_nonzero(split.train.user_counts)
    return lists.mean_of(-np.log2(np.maximum(split.train.item_counts, 1) / users))


@lru_cache(4)
def obvious_from(train: Interactions, n: int) -> np.ndarray:
    """For each user, the training count of the last item that Most Popular would offer them."""
    counts = train.item_counts
    order = np.argsort(-counts)
    place = np.argsort(order)[train.matrix.indices]
    rows = train.rows
    # The user's own items push the n-th unseen one further down, until no more do.
    near = (place < n + train.user_counts[rows]) & (not train.repeatable)
    place, rows = place[near], rows[near]
    last = np.full(len(train.users), n - 1)
    while (passed := place <= last[rows]).any():
        last += np.bincount(rows[passed], minlength=len(last))
        place, rows = place[~passed], rows[~passed]
    return np.maximum(counts[order[np.minimum(last, len(order) - 1)]], 1)


def serendipity(lists: TopN, split: Split) -> np.ndarray:
    """The share of a list that is both a hit and a surprise, which Most Popular would miss.

    Hits that Most Popular could not have offered / N (Ge et al., 2010).

    >>> print(serendipity(*example())[0])  # Most Popular offers c too
    0.0
    """
    surprising = split.train.item_counts[lists.ranked] < obvious_from(split.train, lists.n)[:, None]
    return (find_hits(lists, split.test) & surprising).sum(axis=1) / lists.n


def gini(lists: TopN, split: Split) -> float:
    """How unequally the items are recommended: 0 if equally, near 1 if only a few are.

    Σ (2j − m − 1) cⱼ / (m Σ cⱼ), for the m items' list counts cⱼ in rising order.

    >>> round(gini(*example()), 3)  # the counts are 0 1 1 1 2 2, which gives 13 / (6 · 7)
    0.31
    """
    counts = np.sort(lists.item_counts[split.catalog])
    weights = 2 * np.arange(1, len(counts) + 1) - len(counts) - 1
    return float(weights @ counts / (len(counts) * counts.sum())) if counts.any() else np.nan


def effective_catalog(lists: TopN, split: Split) -> float:
    """How many items would fill the lists as unevenly, if each were shown equally often.

    1 / Σ pᵢ², for each item's share pᵢ of all the places. One stray list hardly moves it.

    >>> round(effective_catalog(*example()), 2)  # the counts are 1 1 1 2 2, which gives 7² / 11
    4.45
    """
    counts = lists.item_counts.astype(float)
    return float(counts.sum() ** 2 / (counts**2).sum()) if counts.any() else np.nan


def found_items(lists: TopN, split: Split) -> np.ndarray:
    """Whether each item is a hit in at least one list."""
    return np.bincount(lists.ranked[find_hits(lists, split.test)], minlength=len(lists.items)) > 0


def hit_coverage_pct(lists: TopN, split: Split) -> float:
    """The share of all items that were recommended to someone who turned out to like them.

    It cannot exceed `hit_ceiling_pct`.

    >>> round(hit_coverage_pct(*example()), 1)  # the only hit is Ann's c, of six items
    16.7
    """
    return float(100 * found_items(lists, split).sum() / split.catalog.sum())


def hit_ceiling_pct(split: Split) -> float:
    """The share of all items that are in the test set, and so could be a hit."""
    return float(100 * np.mean(split.test.item_counts[split.catalog] > 0))


def is_in_tail(train: Interactions) -> np.ndarray:
    """Whether each item is outside the most popular fifth. Ties belong to the head."""
    counts = train.item_counts
    rated = np.sort(counts[counts > 0])
    return counts < rated[-int(np.ceil(HEAD_SHARE * len(rated)))]


def long_tail_share(lists: TopN, split: Split) -> np.ndarray:
    """The share of a list from outside the most popular fifth of the items.

    The mean over the list of 1 for an item that `is_in_tail`.

    >>> print(long_tail_share(*example())[3])  # Di gets c and a, and the head is a alone
    0.5
    """
    return lists.mean_of(is_in_tail(split.train))


def miscalibration(lists: TopN, split: Split) -> np.ndarray:
    """How far a list's mix of categories is from that of the user's own items: 0 if the same.

    Σ p ln(p / (0.99 q + 0.01 p)), for the user's shares p and the list's q (Steck, 2018).
    Without categories, the mix is of head, middle and tail items.

    >>> print(miscalibration(*example())[0].round(3))  # p is ½ head and ½ middle, and q all middle
    1.959
    """
    mix = item_mix(split.train)
    own = mix.of(split.train.matrix).tocoo()
    offered = mix.of(lists.matrix)
    p, q = own.data, offered[own.row, own.col]
    terms = p * np.log(p / ((1 - SMOOTHING) * q + SMOOTHING * p))
    totals = np.maximum(np.bincount(own.row, terms, len(lists.users)), 0)
    return np.where((lists.lengths > 0) & (split.train.user_counts > 0), totals, np.nan)
