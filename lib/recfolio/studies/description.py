"""Table 1: the size and shape of prepared data."""

from collections.abc import Iterable

import pandas as pd

from recfolio.data.preparation import Prepared


def table1(prepared: Iterable[Prepared]) -> pd.DataFrame:
    """A row for each dataset and study."""
    rows = []
    for one in prepared:
        data = one.interactions
        row = {
            "study": one.study,
            **data.size(),
            "per_user_mean": data.user_counts.mean(),
            "per_user_std": data.user_counts.std(ddof=1),
            "per_item_mean": data.item_counts.mean(),
            "per_item_std": data.item_counts.std(ddof=1),
            "sparsity": 1 - len(data) / (len(data.users) * len(data.items)),
        }
        rows.append(one.labelled(pd.DataFrame([row])))
    return pd.concat(rows, ignore_index=True)
