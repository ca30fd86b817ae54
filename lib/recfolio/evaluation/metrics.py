"""The metrics. Each is a pure function of lists and data, and gives one value a user.

Equation numbers are those of Corona Pampín, Jerbi and O'Mahony (2015). ``hits`` is users × N.
NaN means undefined, and is left out of means.
"""

import numpy as np

from recfolio.data.interactions import Interactions
from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.evaluation.overlap import cosine_sums

HEAD_SHARE = 0.2


def ratio(above: np.ndarray, below: np.ndarray, empty: float = np.nan) -> np.ndarray:
    return np.divide(above, below, out=np.full(len(above), empty), where=below > 0)


def list_mean(lists: TopN, by_item: np.ndarray) -> np.ndarray:
    """The mean over each list of a value that each item has."""
    padded = np.append(by_item, 0.0)  # the padding, -1, picks the last entry
    return ratio(padded[lists.ranked].sum(axis=1), lists.lengths)


def find_hits(lists: TopN, test: Interactions) -> np.ndarray:
    """Whether each recommended item is one of the user's test items."""
    rows, places = np.nonzero(lists.filled)
    hits = np.zeros(lists.ranked.shape, bool)
    if len(rows):
        hits[rows, places] = test.binary().matrix[rows, lists.ranked[rows, places]]
    return hits


def recall(hits: np.ndarray, test: Interactions) -> np.ndarray:
    """Equation 1: hits / the user's test items."""
    return ratio(hits.sum(axis=1), test.user_counts)


def precision(hits: np.ndarray, lists: TopN) -> np.ndarray:
    """Equation 2: hits / the length of the list, and 0 for an empty list."""
    return ratio(hits.sum(axis=1), lists.lengths, empty=0.0)


def f1(hits: np.ndarray, lists: TopN, test: Interactions) -> np.ndarray:
    """Equation 3, as 2 · hits / (list length + test items), so that equal values stay equal."""
    return ratio(2 * hits.sum(axis=1), lists.lengths + test.user_counts)


def diversity(ranked: np.ndarray, train: Interactions) -> np.ndarray:
    """Equation 4: the mean of 1 − cosine over a list's pairs. Undefined under two items."""
    lengths = (ranked >= 0).sum(axis=1)
    return 1 - ratio(cosine_sums(ranked, train), lengths * (lengths - 1) / 2)


def popularity_pct(lists: TopN, train: Interactions) -> np.ndarray:
    """Equation 5: the mean over the list of an item's share of all training ratings."""
    return list_mean(lists, train.item_counts) * 100 / len(train)


def catalog(split: Split) -> np.ndarray:
    """Which items count as "all items": those in the training or the test set."""
    return split.train.item_counts + split.test.item_counts > 0


def user_item_coverage_pct(lists: TopN, split: Split) -> np.ndarray:
    """Equation 6: candidates / all items, counted before the user's own items are removed."""
    if lists.candidates is None:
        return np.full(len(lists.users), np.nan)
    return lists.candidates * 100.0 / catalog(split).sum()


def catalog_coverage_pct(lists: TopN, split: Split) -> float:
    """Equation 7: distinct recommended items / all items. One value for all users together."""
    return float(100 * np.mean(lists.item_counts[catalog(split)] > 0))


def unique_to(lists: TopN, other: TopN) -> np.ndarray:
    """Equation 8: whether each item of ``lists`` is missing from the same user's other list."""
    shared = np.zeros(lists.ranked.shape, bool)
    for column in other.ranked.T:
        shared |= lists.ranked == column[:, None]
    return lists.filled & ~shared


def ndcg(hits: np.ndarray, test: Interactions) -> np.ndarray:
    """The sum of 1 / log2(1 + rank) over the hits, over its best possible value at N."""
    discount = 1 / np.log2(2 + np.arange(hits.shape[1]))
    best = np.concatenate([[0], discount.cumsum()])[np.minimum(test.user_counts, len(discount))]
    return ratio((hits * discount).sum(axis=1), best)


def reciprocal_rank(hits: np.ndarray) -> np.ndarray:
    """1 / the rank of the first hit, and 0 without one. Its mean is MRR.

    >>> reciprocal_rank(np.array([[False, True, True], [False, False, False]])).tolist()
    [0.5, 0.0]
    """
    return hit_rate(hits) / (1 + hits.argmax(axis=1))


def hit_rate(hits: np.ndarray) -> np.ndarray:
    """1 if the list has a hit, else 0."""
    return hits.any(axis=1).astype(float)


def novelty(lists: TopN, train: Interactions) -> np.ndarray:
    """The mean of −log2(the share of training users who have the item), in bits.

    An item that nobody has counts as if one user had it.
    """
    users = np.count_nonzero(train.user_counts)
    return list_mean(lists, -np.log2(np.maximum(train.item_counts, 1) / users))


def obvious_from(train: Interactions, n: int) -> np.ndarray:
    """For each user, the training count of the last item that Most Popular would offer them."""
    counts = train.item_counts
    order = np.argsort(-counts)
    place, rows = np.argsort(order)[train.matrix.indices], train.rows
    # The user's own items push the n-th unseen one further down, until no more do.
    near = place < n + train.user_counts[rows]
    place, rows = place[near], rows[near]
    last = np.full(len(train.users), n - 1)
    while (passed := place <= last[rows]).any():
        last += np.bincount(rows[passed], minlength=len(last))
        place, rows = place[~passed], rows[~passed]
    return np.maximum(counts[order[np.minimum(last, len(order) - 1)]], 1)


def serendipity(
    hits: np.ndarray, lists: TopN, train: Interactions, obvious: np.ndarray
) -> np.ndarray:
    """Hits that Most Popular could not have offered / the length of the list (Ge et al., 2010)."""
    return precision(hits & (train.item_counts[lists.ranked] < obvious[:, None]), lists)


def long_tail_share(lists: TopN, train: Interactions) -> np.ndarray:
    """The share of the list outside the most popular fifth of the training items, ties included."""
    counts = np.sort(train.item_counts[train.item_counts > 0])
    return list_mean(lists, train.item_counts < counts[-int(np.ceil(HEAD_SHARE * len(counts)))])


def gini(lists: TopN, split: Split) -> float:
    """Inequality in how often each item is recommended: 0 if equally, near 1 if only a few are."""
    counts = np.sort(lists.item_counts[catalog(split)])
    weights = 2 * np.arange(1, len(counts) + 1) - len(counts) - 1
    return float(weights @ counts / (len(counts) * counts.sum())) if counts.any() else np.nan
