"""A case small enough to work by hand. The examples of the algorithms and equations use it.

A 1 is in the training set, and a t is in the test set.

             a  b  c  d  e  f
        Ann  1  1  t  .  t  t
        Bo   1  1  1  .  .  .
        Cy   1  .  1  1  .  .
        Di   .  .  .  1  1  .

The cosine of two items is the number of users who have both, over the square root of the product
of their numbers of users. So cos(a, b) = 2 / √(3 · 2). These are all that are above zero:

        cos(a, b) = 0.816    cos(a, c) = 0.816    cos(a, d) = 0.408
        cos(b, c) = 0.5      cos(c, d) = 0.5      cos(d, e) = 0.707
"""

from recfolio.core.interactions import Interactions
from recfolio.core.knn import IKNN
from recfolio.core.lists import TopN
from recfolio.core.splits import Split


def example() -> tuple[TopN, Split]:
    """The split above, after some lists to measure: two items each, as `knn.IKNN` makes them.

    >>> lists, split = example()
    >>> lists.to_frame().groupby("user")["item"].agg(list).to_dict()
    {'Ann': ['c', 'd'], 'Bo': ['d'], 'Cy': ['b', 'e'], 'Di': ['c', 'a']}
    """
    users = ["Ann"] * 2 + ["Bo"] * 3 + ["Cy"] * 3 + ["Di"] * 2
    train = Interactions.from_pairs(users, list("ab" + "abc" + "acd" + "de"))
    split = Split.of(train, Interactions.from_pairs(["Ann"] * 3, list("cef")))
    return IKNN(k=3).fit(split.train).recommend(2), split
