"""Lists for use: a full one for every user, whatever the algorithm can say about them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recfolio.algorithms.baselines import RecentPopular
from recfolio.core.algorithm import Model
from recfolio.core.interactions import Interactions
from recfolio.engine.scores import SameForAll

LEAST_HISTORY = 3  # items. A user with fewer gets the bestsellers


def bestsellers(likes: Interactions, seed: int) -> Model:
    """By their users in the last 30 days, and then by their users of all time."""
    scores = likes.item_counts / (1 + likes.item_counts.max())
    if likes.times is not None:
        recent = RecentPopular().scorer(likes, seed)
        assert isinstance(recent, SameForAll)
        scores = scores + recent.scores
    return Model(likes, SameForAll(scores), seed)


def full_lists(
    model: Model, likes: Interactions, n: int, users: Sequence[str] = ()
) -> pd.DataFrame:
    """The model's lists, filled up from the bestsellers among all the ``likes``.

    ``users`` may be unknown, and are by default all. A score is given only where the column
    ``source`` is "model".
    """
    wanted = pd.Index(list(users), dtype=str).unique() if users else likes.users
    known = model.train.users[model.train.user_counts >= LEAST_HISTORY]
    own = model.recommend(n, wanted.intersection(known)).to_frame().assign(source="model")
    everyone = likes.over(likes.users.union(wanted), likes.items)
    usual = replace(bestsellers(everyone, model.seed), excluded=model.excluded)
    spare = usual.recommend(n, wanted).to_frame().assign(score=np.nan, source="bestsellers")
    rows = pd.concat([own, spare]).drop_duplicates(["user", "item"])
    rows = rows.assign(rank=rows.groupby("user").cumcount() + 1)
    rows = rows[rows["rank"] <= n]
    return rows.iloc[np.lexsort((rows["rank"], wanted.get_indexer(rows["user"])))].reset_index(
        drop=True
    )
