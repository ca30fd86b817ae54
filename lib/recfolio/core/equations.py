"""The paper's Equations 1 to 8 (its Section 3), which measure an algorithm's lists.

    R_u   the list of user u, the paper's I_u^R, which has N places
    T_u   u's items in the test set, the paper's I_u^+
    I     all items, of the training and test sets together. ``split.catalog`` marks them

|S| is the size of a set S. A *hit* is an item that is in both R_u and T_u. A function that
returns an array gives a value for every user, and `metric` says how a table averages those.

The examples are about Ann, who is user 0 of `example`. She has a and b, her list is c, d, and
her test items are c, e and f. So she has one hit. There are six items.
"""

import numpy as np

from recfolio.core.example import example  # noqa: F401  (for the worked examples)
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.core.splits import Split
from recfolio.engine.item_cosines import mean_cosine_of_pairs
from recfolio.engine.ranking import has_entry
from recfolio.errors import RecfolioError


def find_hits(lists: TopN, test: Interactions) -> np.ndarray:
    """Users × N: whether each recommended item is among the user's items in ``test``."""
    if len(lists.users) != len(test.users) or len(lists.items) > len(test.items):
        raise RecfolioError("The lists and the data must have the same users and items.")
    return has_entry(test.matrix, lists.ranked)


def hit_counts(lists: TopN, split: Split) -> np.ndarray:
    """|R_u ∩ T_u| for each user."""
    return find_hits(lists, split.test).sum(axis=1)


def ratio(above: np.ndarray, below: np.ndarray, empty: float = np.nan) -> np.ndarray:
    """above / below, and ``empty`` where that would divide by zero."""
    return np.divide(above, below, out=np.full(len(above), empty), where=below > 0)


def recall(lists: TopN, split: Split) -> np.ndarray:
    """The share of what the user went on to choose that the list had.

    Equation 1:  |R_u ∩ T_u| / |T_u|

    >>> print(recall(*example())[0].round(3))  # 1 / 3
    0.333
    """
    return ratio(hit_counts(lists, split), split.test.user_counts)


def precision(lists: TopN, split: Split) -> np.ndarray:
    """The share of a list's places that hold something the user went on to choose.

    Equation 2:  |R_u ∩ T_u| / N

    The paper divides by |R_u|, which is N for a full list. Here an empty place counts as a miss,
    or else a list of only the surest item would beat the whole list.

    >>> print(precision(*example())[0])  # 1 / 2
    0.5
    """
    return hit_counts(lists, split) / lists.n


def f1(lists: TopN, split: Split) -> np.ndarray:
    """A user's precision and recall in one number: their harmonic mean.

    Equation 3:  2 · precision · recall / (precision + recall)

    For one user that equals 2 · hits / (N + |T_u|), a form in which rounding breaks no tie.
    The paper tests these values, but its Table 2 prints `f1_of_means`.

    >>> print(f1(*example())[0])  # 2 · 1 / (2 + 3)
    0.4
    """
    return 2 * hit_counts(lists, split) / (lists.n + split.test.user_counts)


def f1_of_means(lists: TopN, split: Split) -> float:
    """Precision and recall in one number: the harmonic mean of their means."""
    p = precision(lists, split)[split.tested].mean()
    r = recall(lists, split)[split.tested].mean()
    return float(2 * p * r / (p + r)) if p + r else 0.0


def diversity(lists: TopN, split: Split) -> np.ndarray:
    """How unlike each other a list's items are, from 0 (same audience) to 1 (none shared).

    Equation 4:  the mean of 1 − cos(i, j) over the pairs of different items i and j in R_u

    The cosine is on the training set, with every rating as a 1. A list needs two items.

    >>> print(diversity(*example())[0])  # 1 − cos(c, d)
    0.5
    """
    return 1 - mean_cosine_of_pairs(lists.ranked, split.train)


def popularity_pct(lists: TopN, split: Split) -> np.ndarray:
    """How much a list leans on bestsellers: its average item's share of all training likes.

    Equation 5:  an item's ratings / all ratings, which is averaged over R_u, in percent

    >>> print(popularity_pct(*example())[0])  # c and d each have 2 of the 10 likes
    20.0
    """
    return lists.mean_of(split.train.item_counts) * 100 / len(split.train)


def user_item_coverage_pct(lists: TopN, split: Split) -> np.ndarray:
    """The share of all items that the algorithm is able to score for one user.

    Equation 6:  |C_u| / |I|, in percent

    The candidates C_u are the items that get a score for u. For UKNN they are the items of u's
    neighbours, for IKNN the neighbours of u's items, and for WMF and Most Popular every item of
    the training set. `Model.recommend` counts them before it strikes out u's own items. The
    paper's text leaves that open, but its Table 2 has Most Popular at 99% only if they count.

    These lists are IKNN's with k = 3. The nearest items to Ann's a are b, c and d, and those to
    her b are a and c. So her candidates are a, b, c and d.

    >>> print(user_item_coverage_pct(*example())[0].round(1))  # 4 of 6 items
    66.7
    """
    if lists.candidates is None:  # another tool's lists do not tell
        return np.full(len(lists.users), np.nan)
    all_items = split.catalog.sum()
    return lists.candidates * 100.0 / all_items  # `candidates` holds each user's |C_u|


def catalog_coverage_pct(lists: TopN, split: Split) -> float:
    """The share of all items that are recommended to anybody.

    Equation 7:  |the union of all the lists R_u| / |I|, in percent

    >>> round(catalog_coverage_pct(*example()), 1)  # every item but f is in somebody's list
    83.3
    """
    return float(100 * np.mean(lists.item_counts[split.catalog] > 0))


def uniqueness(lists: TopN, other: TopN) -> np.ndarray:
    """How many items of a user's list are not in their list from another algorithm.

    Equation 8:  |R_u without the items of the other R_u|

    >>> lists, _ = example()
    >>> print(uniqueness(lists, lists.top(1))[0])  # a list of c alone lacks her d
    1
    """
    return lists.missing_from(other).sum(axis=1)
