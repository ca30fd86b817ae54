"""Measures of accuracy that the paper does not have. The examples are those of `core.equations`."""

import numpy as np

from recfolio.core.equations import f1, find_hits, hit_counts, precision, ratio, recall
from recfolio.core.example import example  # noqa: F401  (for the worked examples)
from recfolio.core.lists import TopN
from recfolio.core.splits import Split


def f1_shares(lists: TopN, split: Split) -> np.ndarray:
    """Each user's linear share of the harmonic mean. Their mean is exactly that F-1."""
    p, r = (part(lists, split)[split.tested] for part in (precision, recall))
    return 2 * (r.mean() ** 2 * p + p.mean() ** 2 * r) / ((p.mean() + r.mean()) or 1) ** 2


def f1_per_user(lists: TopN, split: Split) -> np.ndarray:
    """The mean of each user's own F-1.

    2 · hits / (N + test items).

    >>> print(f1_per_user(*example())[0])
    0.4
    """
    return f1(lists, split)


def ndcg(lists: TopN, split: Split) -> np.ndarray:
    """Accuracy that counts a hit more the nearer it is to the top; 1 is a perfect list.

    Σ 1 / log₂(1 + rank) over the hits, over its best possible value at this length.

    >>> print(ndcg(*example())[0].round(3))  # 1 / (1 + 0.631)
    0.613
    """
    discount = 1 / np.log2(2 + np.arange(lists.n))
    best = np.concatenate([[0], discount.cumsum()])[np.minimum(split.test.user_counts, lists.n)]
    return ratio((find_hits(lists, split.test) * discount).sum(axis=1), best)


def mrr(lists: TopN, split: Split) -> np.ndarray:
    """How soon the first hit comes: 1 if it is first, 0.5 if second, 0 if never.

    1 / the rank of the first hit.

    >>> print(mrr(*example())[0])
    1.0
    """
    hits = find_hits(lists, split.test)
    return hits.any(axis=1) / (1 + hits.argmax(axis=1))


def hit_rate(lists: TopN, split: Split) -> np.ndarray:
    """The share of users whose list has at least one hit.

    min(1, hits).

    >>> print(hit_rate(*example())[0])
    1.0
    """
    return np.minimum(hit_counts(lists, split), 1.0)


def average_precision(lists: TopN, split: Split) -> np.ndarray:
    """Mean average precision, which rewards finding many of the user's items, and early.

    Σ the precision up to each hit / all the user's test items, as trec_eval's ``map_cut``.

    >>> print(average_precision(*example())[0].round(3))  # (1 / 1) / 3
    0.333
    """
    hits = find_hits(lists, split.test)
    precisions = hits * hits.cumsum(axis=1) / np.arange(1, lists.n + 1)
    return ratio(precisions.sum(axis=1), split.test.user_counts)
