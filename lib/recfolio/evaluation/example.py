"""A case small enough to work by hand, which the metrics' examples use."""

import numpy as np

from recfolio.data.interactions import Interactions
from recfolio.data.splits import Split
from recfolio.data.topn import TopN


def example() -> tuple[TopN, Split]:
    """Ann has a, is offered b, c and d, and then chooses c and e. Nobody else gets a list.

    Bo has a, b and c; Cy has a and b; Di has a and d. Ann's algorithm could score four items.
    """
    train = Interactions.from_pairs(
        ["Ann", "Bo", "Bo", "Bo", "Cy", "Cy", "Di", "Di"], list("aabcabad")
    )
    split = Split.of(train, Interactions.from_pairs(["Ann", "Ann"], ["c", "e"]))
    ranked = np.array([[1, 2, 3], *[[-1] * 3] * 3], np.int32)
    scores, candidates = np.full(ranked.shape, np.nan), np.array([4, 0, 0, 0])
    return TopN(ranked, scores, candidates, split.train.users, split.train.items), split
