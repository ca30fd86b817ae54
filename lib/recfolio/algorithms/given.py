"""Lists that another tool made, standing in for an algorithm."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd
from scipy import sparse

from recfolio.core.algorithm import Algorithm, Model
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.engine.ranking import rank_blocks
from recfolio.engine.scores import ScoreBlock, without_items
from recfolio.hyperparameters import LONGEST, require


@dataclass(frozen=True, eq=False, repr=False)
class _GivenModel(Model):
    items: pd.Index

    def recommend(self, n: int = 10, users: Iterable[object] | None = None) -> TopN:
        require("n", n, 1, LONGEST)
        rows = self.rows_of(users)
        nothing = sparse.csr_array((len(self.train.users), len(self.items)))
        scorer = without_items(self.scorer, self.items, self.excluded)
        assert callable(scorer)
        ranked, scores, _ = rank_blocks(scorer, nothing, rows, n, self.seed)
        return TopN(ranked, scores, None, self.train.users[rows], self.items)


@dataclass(frozen=True)
class GivenLists(Algorithm):
    """``table`` has a ``user``, an ``item`` and a ``score`` that orders them, highest first.

    Seen items keep their place. So do unknown items, as misses: dropping them would flatter the
    precision. Their lists then have more ``items`` than the data, with the unknown ones last.
    """

    table: pd.DataFrame = field(repr=False, compare=False)
    offers_seen = True
    fitted_elsewhere = True

    def _scores(self, users: pd.Index, items: pd.Index) -> ScoreBlock:
        best = self.table.sort_values("score", ascending=False).drop_duplicates(["user", "item"])
        rows, columns = users.get_indexer(best["user"]), items.get_indexer(best["item"])
        known = (rows >= 0) & (columns >= 0)
        cells = best["score"].to_numpy(float)[known], (rows[known], columns[known])
        return sparse.csr_array(cells, (len(users), len(items))).__getitem__

    def scorer(self, train: Interactions, seed: int) -> ScoreBlock:
        return self._scores(train.users, train.items)

    def fit(self, train: object, seed: int = 0) -> Model:
        train = Interactions.of(train)
        items = train.items.append(pd.Index(self.table["item"]).difference(train.items))
        return _GivenModel(train, self._scores(train.users, items), seed, items)
