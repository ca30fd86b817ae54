"""Several algorithms' lists, merged by rank."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from recfolio.core.algorithm import Algorithm, Model
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.engine.ranking import Ranking
from recfolio.engine.scores import ScoreBlock
from recfolio.errors import RecfolioError
from recfolio.hyperparameters import MOST_DEPTH, require


@dataclass(frozen=True)
class Ensemble(Algorithm):
    """Reciprocal rank fusion: score(u, i) = the sum of 1 / (60 + rank) over the members' lists.

    Each member offers its top ``depth`` items, and those are the candidates. A study chooses
    the members on validation data if none are given.
    """

    members: tuple[Algorithm, ...] = ()
    depth: int = 100
    label = "Ensemble"
    full_name = "several algorithms' lists, merged by rank"

    def __post_init__(self) -> None:
        require("depth", self.depth, 1, MOST_DEPTH)

    def describe(self) -> str:
        return "+".join(member.key for member in self.members)

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        if not self.members:
            raise RecfolioError("An ensemble needs members, such as (UKNN(), WMF()).")
        return self._fused(member.fit(train, seed).recommend(self.depth) for member in self.members)

    def newcomer_scorer(self, model: Model, newcomer: Interactions) -> ScoreBlock:
        """It keeps only its members' lists, so they are fitted again."""
        history = newcomer.items[newcomer.matrix.indices].repeat(newcomer.counts)
        models = (member.fit(model.train, model.seed) for member in self.members)
        return self._fused(one.recommend_for(history, self.depth) for one in models)

    def _fused(self, lists: Iterable[TopN]) -> ScoreBlock:
        credit = 1 / (61 + np.arange(self.depth))
        votes = (
            Ranking(top.ranked, top.scores, top.lengths).to_matrix(
                np.broadcast_to(credit, top.ranked.shape), len(top.items)
            )
            for top in lists
        )
        total = sum(votes, next(votes))
        return lambda users: total[users]
