"""Close-ups for the lesson on algorithms: one user's lists, and the outcome of tuning."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recfolio.errors import RecfolioError
from recfolio.released.bias import BiasAnalysis
from recfolio.released.choices import Choices
from recfolio.released.metrics import find_hits
from recfolio.released.paper import paper_settings
from recfolio.released.preparation import Prepared


def typical_user(analysis: BiasAnalysis) -> str:
    """Of the users with a test item, the one with the median number of training items."""
    split = analysis.evaluation.split
    tested = np.flatnonzero(split.test.user_counts)
    order = np.argsort(split.train.user_counts[tested], kind="stable")
    return str(split.train.users[tested[order[len(order) // 2]]])


def lists_by_name(analysis: BiasAnalysis, user: str) -> tuple[list[str], pd.DataFrame]:
    """A user's training items, most popular first, and a column of names for each algorithm."""
    split, names = analysis.evaluation.split, analysis.prepared.dataset.item_names
    if user not in split.train.users:
        raise RecfolioError(
            f"The filters remove user {user!r}. Choose another user, or lower min_user_items."
        )
    row = split.train.users.get_loc(user)
    own = split.train.matrix[[row]].indices
    own = own[np.argsort(-split.train.item_counts[own], kind="stable")]
    columns = {}
    for key, lists in analysis.evaluation.lists.items():
        items, hits = lists.ranked[row, lists.filled[row]], find_hits(lists, split.test)[row]
        ticked = [name + " ✓" * int(hits[at]) for at, name in enumerate(names(lists.items[items]))]
        columns[key] = pd.Series(ticked, range(1, len(items) + 1), dtype=str)
    table = pd.DataFrame(columns).rename_axis("rank").reset_index()
    return names(split.train.items[own]), analysis.prepared.labelled(table).drop(columns="protocol")


def tuned_beside_paper(prepared: Prepared, choices: Choices) -> pd.DataFrame:
    """The best settings and the paper's, each with its F-1 on the validation folds."""
    rows = []
    for key, (*_, tuning) in choices.tunings.items():
        printed, curve = paper_settings(prepared.name, key), tuning.curve
        at_paper = (curve[list(printed)] == pd.Series(printed)).all(axis=1) & bool(printed)
        rows.append(
            {
                "algorithm": key,
                "best": tuning.best.describe(),
                "best_f1": curve["f1"].max(),
                "paper": replace(tuning.best, **printed).describe() if printed else "",
                "paper_f1": curve.loc[at_paper, "f1"].max(),
            }
        )
    return prepared.labelled(pd.DataFrame(rows))
