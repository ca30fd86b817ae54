"""Most Popular, the baseline: the same bestsellers for everyone."""

from dataclasses import dataclass

from recfolio.core.algorithm import Algorithm
from recfolio.core.interactions import Interactions
from recfolio.engine.scores import SameForAll, ScoreBlock


@dataclass(frozen=True)
class Popular(Algorithm):
    """score(u, i) = the number of training users who have item i, whoever user u is.

    In `example`, Cy lacks b, which two users have, and e, which one has. Nobody has f.

    >>> from recfolio.core.example import example
    >>> Popular().fit(example()[1].train).recommend(3, ["Cy"]).to_frame()
      user item  rank  score
    0   Cy    b     1    2.0
    1   Cy    e     2    1.0
    """

    label = "Most Popular"
    full_name = "the same bestsellers for everyone"

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        return SameForAll(train.item_counts)  # an item with a count of 0 is no candidate
