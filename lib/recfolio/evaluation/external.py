"""Evaluating the lists of any tool."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from recfolio.algorithms.ranking import rank_blocks
from recfolio.data.interactions import Interactions
from recfolio.data.reading.lists import read_lists, read_pairs
from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError
from recfolio.evaluation.metrics import catalog, find_hits
from recfolio.evaluation.summary import Evaluation
from recfolio.settings import Settings, combine

PROBLEMS = {
    "seen_items": "recommendation(s) already in the user's training set: kept in place",
    "duplicates": "repeated recommendation(s): each counts once, at its best place",
    "unknown_items": "item id(s) in neither the training nor the test set: kept in place as misses",
    "unknown_users": "user id(s) in neither the training nor the test set: ignored",
    "users_without_list": "test user(s) with no list: they score zero accuracy",
}


@dataclass(frozen=True, eq=False, repr=False)
class CheckedEvaluation(Evaluation):
    """An `Evaluation` with ``checks``: a count of each kind of flaw in each set of lists."""

    checks: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{row['algorithm']}: {row[problem]:,} {meaning}."
            for row in self.checks.to_dict("records")
            for problem, meaning in PROBLEMS.items()
            if row[problem]
        ]
        train, test = self.split.train.binary().matrix, self.split.test.binary().matrix
        if shared := train.multiply(test).nnz:
            notes.append(f"{shared:,} test pair(s) are also in the training set.")
        return notes


def _top_n(table: pd.DataFrame, split: Split, settings: Settings) -> tuple[TopN, dict[str, int]]:
    users, items = split.train.users, split.train.items
    distinct = table.sort_values(["first", "then"]).drop_duplicates(["user", "item"])
    rows, columns = users.get_indexer(distinct["user"]), items.get_indexer(distinct["item"])
    merit = -1.0 - distinct.groupby(["first", "then"]).ngroup().to_numpy()
    known = rows >= 0
    shape = split.train.matrix.shape
    scores = sparse.csr_array((merit[known], (rows[known], columns[known])), shape)
    everyone, nothing_seen = np.arange(len(users)), sparse.csr_array(shape)
    ranking = rank_blocks(scores.__getitem__, nothing_seen, everyone, settings.n, settings.seed)
    lists = TopN(ranking.ranked, np.full(ranking.scores.shape, np.nan), None, users, items)
    return lists, {
        "seen_items": find_hits(lists, split.train).sum(),
        "duplicates": len(table) - len(distinct),
        "unknown_items": len(np.unique(columns[~catalog(split)[columns]])),
        "unknown_users": distinct["user"][~known].nunique(),
        "users_without_list": ((lists.lengths == 0) & (split.test.user_counts > 0)).sum(),
    }


def evaluate(
    train: Any,
    test: Any,
    lists: Mapping[str, Any],
    settings: Settings | None = None,
    **parameters: Any,
) -> CheckedEvaluation:
    """Score each named set of lists, cut to the top ``n``. No filter is applied to anything.

    ``train`` and ``test`` are files, DataFrames or `Interactions`. Lists are files, DataFrames
    or `TopN`, with a user, an item, and a rank or a score.
    """
    settings = combine(settings, parameters)
    if not lists:
        raise RecfolioError("There are no lists to evaluate.")
    split = Split.of(
        *(p if isinstance(p, Interactions) else read_pairs(p, settings) for p in (train, test))
    )
    if not len(split.train) or not len(split.test):
        raise RecfolioError("The training set and the test set must each have an interaction.")
    tables = {
        name: read_lists(given.to_frame() if isinstance(given, TopN) else given, settings)
        for name, given in lists.items()
    }
    users, items = split.train.users, split.train.items
    for name, table in tables.items():
        for role, ids in (("user", users), ("item", items)):
            if not table[role].isin(ids).any():
                raise RecfolioError(
                    f"No {role} id in the lists {name!r} (such as {table[role].iloc[0]!r}) is in "
                    f"the training or test set (such as {ids[0]!r}). Ids are compared as text."
                )
    # Unknown items get columns of their own: dropping them would flatter the precision.
    for table in tables.values():
        items = items.union(pd.Index(table["item"].unique()))
    split = Split(split.train.over(users, items), split.test.over(users, items))
    made = {name: _top_n(table, split, settings) for name, table in tables.items()}
    checks = pd.DataFrame({"algorithm": name, **flaws} for name, (_, flaws) in made.items())
    return CheckedEvaluation(split, {name: top for name, (top, _) in made.items()}, checks=checks)
