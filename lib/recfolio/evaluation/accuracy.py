"""Did the lists hold what the users went on to choose? The examples are about `example`'s Ann.

A hit is a recommended item that is one of the user's test items.
"""

from functools import lru_cache

import numpy as np

from recfolio.algorithms.kernel import Array, Sparse, compiled
from recfolio.algorithms.ranking import unpack
from recfolio.data.interactions import Interactions
from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError
from recfolio.evaluation.example import example  # noqa: F401  (for the doctests)
from recfolio.evaluation.metric import mean, metric, ratio


@compiled
def _look_up(ranked: Array, test: Sparse, marked: Array, hits: Array) -> None:
    starts, columns, _ = test
    for row in range(len(ranked)):
        for at in range(starts[row], starts[row + 1]):
            marked[columns[at]] = row
        for place in range(ranked.shape[1]):
            hits[row, place] = marked[ranked[row, place]] == row


def find_hits(lists: TopN, test: Interactions) -> np.ndarray:
    """Users × N: whether each recommended item is among the user's items in ``test``."""
    if len(lists.users) != len(test.users) or len(lists.items) > len(test.items):
        raise RecfolioError("The lists and the data must have the same users and items.")
    hits, marked = np.empty(lists.ranked.shape, bool), np.full(len(test.items) + 1, -1)
    _look_up(np.array(lists.ranked, np.int32, order="C"), unpack(test.matrix), marked, hits)
    return hits


_remembered_hits = lru_cache(8)(find_hits)


def _hits(lists: TopN, test: Interactions) -> np.ndarray:
    """Most metrics ask for the same hits. They are kept for lists that cannot change."""
    return (find_hits if lists.ranked.flags.writeable else _remembered_hits)(lists, test)


def _hit_counts(lists: TopN, split: Split) -> np.ndarray:
    return np.einsum("ij->i", _hits(lists, split.test), dtype=np.int64)


@metric("Precision", is_accuracy=True)
def precision(lists: TopN, split: Split) -> np.ndarray:
    """The share of a list that the user went on to choose.

    hits / the length of the list, and 0 for an empty list. trec_eval divides by the cutoff
    instead, so it gives a short list less.

    >>> print(precision(*example())[0].round(3))
    0.333
    """
    return ratio(_hit_counts(lists, split), lists.lengths, empty=0.0)


@metric("Recall", is_accuracy=True)
def recall(lists: TopN, split: Split) -> np.ndarray:
    """The share of what the user went on to choose that the list had.

    hits / the user's test items.

    >>> print(recall(*example())[0])
    0.5
    """
    return ratio(_hit_counts(lists, split), split.test.user_counts)


def harmonic(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _f1_of_means(lists: TopN, split: Split) -> float:
    return harmonic(*(mean(part(lists, split)[split.tested]) for part in (precision, recall)))


def _f1_shares(lists: TopN, split: Split) -> np.ndarray:
    """Each user's linear share of the harmonic mean. Their mean is exactly that F-1."""
    p, r = (part(lists, split)[split.tested] for part in (precision, recall))
    return 2 * (r.mean() ** 2 * p + p.mean() ** 2 * r) / ((p.mean() + r.mean()) or 1) ** 2


@metric("F-1", is_accuracy=True, overall=_f1_of_means, shares=_f1_shares)
def f1(lists: TopN, split: Split) -> np.ndarray:
    """Precision and recall in one number: the harmonic mean of their means.

    For one user, 2 · hits / (list length + test items), a form in which equal values stay equal.

    >>> print(f1(*example())[0])
    0.4
    """
    return ratio(2 * _hit_counts(lists, split), lists.lengths + split.test.user_counts)


@metric("Per-user F-1", is_accuracy=True)
def f1_per_user(lists: TopN, split: Split) -> np.ndarray:
    """The mean of each user's own F-1.

    2 · hits / (list length + test items).

    >>> print(f1_per_user(*example())[0])
    0.4
    """
    return f1(lists, split)


def normalised_gain(hits: np.ndarray, test: Interactions) -> np.ndarray:
    discount = 1 / np.log2(2 + np.arange(hits.shape[1]))
    best = np.concatenate([[0], discount.cumsum()])[np.minimum(test.user_counts, len(discount))]
    return ratio((hits * discount).sum(axis=1), best)


@metric("nDCG", is_accuracy=True)
def ndcg(lists: TopN, split: Split) -> np.ndarray:
    """Accuracy that counts a hit more the nearer it is to the top; 1 is a perfect list.

    Σ 1 / log₂(1 + rank) over the hits, over its best possible value at this length.

    >>> print(ndcg(*example())[0].round(3))  # 0.631 / (1 + 0.631)
    0.387
    """
    return normalised_gain(_hits(lists, split.test), split.test)


@metric("MRR", is_accuracy=True)
def mrr(lists: TopN, split: Split) -> np.ndarray:
    """How soon the first hit comes: 1 if it is first, 0.5 if second, 0 if never.

    1 / the rank of the first hit.

    >>> print(mrr(*example())[0])
    0.5
    """
    hits = _hits(lists, split.test)
    return hits.any(axis=1) / (1 + hits.argmax(axis=1))


@metric("Hit rate", is_accuracy=True)
def hit_rate(lists: TopN, split: Split) -> np.ndarray:
    """The share of users whose list has at least one hit.

    min(1, hits).

    >>> print(hit_rate(*example())[0])
    1.0
    """
    return np.minimum(_hit_counts(lists, split), 1.0)


@metric("MAP", is_accuracy=True, usual=False)
def map(lists: TopN, split: Split) -> np.ndarray:
    """Mean average precision, which rewards finding many of the user's items, and early.

    Σ the precision up to each hit / all the user's test items, as trec_eval's ``map_cut``.

    >>> print(map(*example())[0])  # (1 / 2) / 2
    0.25
    """
    hits = _hits(lists, split.test)
    precisions = hits * hits.cumsum(axis=1) / np.arange(1, lists.n + 1)
    return ratio(precisions.sum(axis=1), split.test.user_counts)
