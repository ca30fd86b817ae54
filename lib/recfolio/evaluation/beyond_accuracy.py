"""What else a list is like: popular, varied, wide-reaching. The examples are `example`'s."""

from functools import lru_cache

import numpy as np

from recfolio.algorithms.reranking import SMOOTHING
from recfolio.data.interactions import Interactions
from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.evaluation.accuracy import _hits
from recfolio.evaluation.cosines import mean_distance
from recfolio.evaluation.example import example  # noqa: F401  (for the doctests)
from recfolio.evaluation.metric import metric, ratio

HEAD_SHARE = 0.2


@metric("Popularity (%)", higher_is_better=False)
def popularity_pct(lists: TopN, split: Split) -> np.ndarray:
    """How much a list leans on bestsellers: its average item's share of all training likes.

    100 · the mean over the list of (the item's training count / all training interactions).

    >>> print(popularity_pct(*example())[0].round(1))  # (2 + 1 + 1) / 3 of 8
    16.7
    """
    return lists.mean_of(split.train.item_counts) * 100 / len(split.train)


@metric("Catalog coverage (%)")
def catalog_coverage_pct(lists: TopN, split: Split) -> float:
    """The share of all items that are recommended to anybody.

    100 · distinct recommended items / the items of the training and test sets.

    >>> catalog_coverage_pct(*example())
    60.0
    """
    return float(100 * np.mean(lists.item_counts[split.catalog] > 0))


@metric("Per-user coverage (%)")
def user_item_coverage_pct(lists: TopN, split: Split) -> np.ndarray:
    """The share of all items that the algorithm is able to score for one user.

    100 · candidates / all items, counted before the user's own items are removed.

    >>> print(user_item_coverage_pct(*example())[0])
    80.0
    """
    if lists.candidates is None:
        return np.full(len(lists.users), np.nan)
    return lists.candidates * 100.0 / split.catalog.sum()


@metric("Diversity")
def diversity(lists: TopN, split: Split) -> np.ndarray:
    """How unlike each other a list's items are, from 0 (same audience) to 1 (none shared).

    The mean of 1 − cosine over the list's pairs, on binary training data. It needs two items.

    >>> print(diversity(*example())[0].round(3))  # 1 − (0.707 + 0 + 0) / 3
    0.764
    """
    return mean_distance(lists.ranked, split.train)


@metric("Novelty (bits)")
def novelty(lists: TopN, split: Split) -> np.ndarray:
    """How little known a list's items are: one bit more means half as many users.

    The mean of −log₂(the item's users / all training users). An item has at least one user.

    >>> print(novelty(*example())[0].round(3))  # (1 + 2 + 2) / 3
    1.667
    """
    users = np.count_nonzero(split.train.user_counts)
    return lists.mean_of(-np.log2(np.maximum(split.train.item_counts, 1) / users))


def obvious_from(train: Interactions, n: int) -> np.ndarray:
    """For each user, the training count of the last item that Most Popular would offer them."""
    counts = train.item_counts
    order = np.argsort(-counts)
    place, rows = np.argsort(order)[train.matrix.indices], train.rows
    # The user's own items push the n-th unseen one further down, until no more do.
    near = (place < n + train.user_counts[rows]) & (not train.repeatable)
    place, rows = place[near], rows[near]
    last = np.full(len(train.users), n - 1)
    while (passed := place <= last[rows]).any():
        last += np.bincount(rows[passed], minlength=len(last))
        place, rows = place[~passed], rows[~passed]
    return np.maximum(counts[order[np.minimum(last, len(order) - 1)]], 1)


@lru_cache(4)
def _obvious_from(train: Interactions, n: int) -> np.ndarray:
    return obvious_from(train, n)  # under a name of its own, by which a cluster's workers find it


@metric("Serendipity")
def serendipity(lists: TopN, split: Split) -> np.ndarray:
    """The share of a list that is both a hit and a surprise, which Most Popular would miss.

    Hits that Most Popular could not have offered / the length of the list (Ge et al., 2010).

    >>> print(serendipity(*example())[0])  # Most Popular offers c too
    0.0
    """
    surprising = (
        split.train.item_counts[lists.ranked] < _obvious_from(split.train, lists.n)[:, None]
    )
    return ratio((_hits(lists, split.test) & surprising).sum(axis=1), lists.lengths, empty=0.0)


@metric("Gini", higher_is_better=False)
def gini(lists: TopN, split: Split) -> float:
    """How unequally the items are recommended: 0 if equally, near 1 if only a few are.

    Σ (2j − m − 1) cⱼ / (m Σ cⱼ), for the m items' list counts cⱼ in rising order.

    >>> gini(*example())  # (0 + 2 + 4) / (5 · 3)
    0.4
    """
    counts = np.sort(lists.item_counts[split.catalog])
    weights = 2 * np.arange(1, len(counts) + 1) - len(counts) - 1
    return float(weights @ counts / (len(counts) * counts.sum())) if counts.any() else np.nan


@metric("Long-tail share")
def long_tail_share(lists: TopN, split: Split) -> np.ndarray:
    """The share of a list from outside the most popular fifth of the items.

    The mean over the list of 1 for a tail item. Items that tie with the head belong to it.

    >>> print(long_tail_share(*example())[0])
    1.0
    """
    counts = split.train.item_counts
    rated = np.sort(counts[counts > 0])
    return lists.mean_of(counts < rated[-int(np.ceil(HEAD_SHARE * len(rated)))])


@metric("Miscalibration", higher_is_better=False, usual=False)
def miscalibration(lists: TopN, split: Split) -> np.ndarray:
    """How far a list's mix of categories is from that of the user's own items: 0 if the same.

    Σ p ln(p / (0.99 q + 0.01 p)), for the user's shares p and the list's q (Steck, 2018).
    Without categories, the mix is of head, middle and tail items.

    >>> print(miscalibration(*example())[0].round(3))  # she has only head items, and gets none
    4.605
    """
    mix = split.train.mix
    own, offered = mix.of(split.train.matrix).tocoo(), mix.of(lists.matrix)
    p, q = own.data, offered[own.row, own.col]
    terms = p * np.log(p / ((1 - SMOOTHING) * q + SMOOTHING * p))
    totals = np.maximum(np.bincount(own.row, terms, len(lists.users)), 0)
    return np.where((lists.lengths > 0) & (split.train.user_counts > 0), totals, np.nan)
