"""Results by kind of user, and exposure by kind of item."""

import numpy as np
import pandas as pd
import scipy

from recfolio.data.categories import UNKNOWN
from recfolio.data.interactions import Interactions
from recfolio.data.topn import TopN
from recfolio.evaluation.significance import ALPHA, DECIMALS, mean_interval

FEWEST_USERS = 30
MOST_GROUPS = 12
OTHER = "(other)"


def _thirds(values: pd.Series, names: list[str]) -> pd.Series:
    """Equal values stay together."""
    place = (values.round(DECIMALS).rank() - 0.5) / len(values)
    return pd.Series(pd.Categorical.from_codes((3 * place).astype(int), names), values.index)


def _grouped(texts: pd.Series) -> pd.Series:
    """Few values are groups. Many numbers fall into quarters, and many texts keep the commonest."""
    known = texts[texts != ""]
    numbers = pd.to_numeric(known, errors="coerce")
    if known.nunique() > MOST_GROUPS and np.isfinite(numbers).all():
        quarters = numbers.groupby(pd.qcut(numbers, 4, labels=False, duplicates="drop").fillna(0))
        known = quarters.transform("min").map("{:g}".format) + quarters.transform("max").map(
            " to {:g}".format
        )
    elif known.nunique() > MOST_GROUPS:  # rare values, such as names, stay out of the report
        sizes = known.value_counts().sort_index().nlargest(MOST_GROUPS - 1)
        known = known.where(known.isin(sizes.index[sizes >= FEWEST_USERS]), OTHER)
    names = pd.DataFrame({"name": pd.unique(known.reindex(texts.index, fill_value=UNKNOWN))})
    names["number"] = names["name"].str.extract(r"^(-?\d+\.?\d*)", expand=False).astype(float)
    order = pd.CategoricalDtype(names.sort_values(["number", "name"])["name"])
    return known.reindex(texts.index, fill_value=UNKNOWN).astype(order)


def user_groups(train: Interactions, attributes: pd.DataFrame) -> pd.DataFrame:
    """Each user's group by activity, by taste, and by every column of ``attributes``.

    Activity is the number of their training items, and taste the mean popularity of those.
    """
    counts = pd.Series(train.user_counts, train.users)[train.user_counts > 0]
    taste = pd.Series(train.binary().matrix @ train.item_counts, train.users)[counts.index] / counts
    own = attributes.reindex(counts.index).fillna("").astype(str)
    groups = {
        "activity": _thirds(counts, ["light", "medium", "heavy"]),
        "taste": _thirds(taste, ["niche", "middle", "mainstream"]),
    }
    given = {f"{name} (given)" if name in groups else name: _grouped(own[name]) for name in own}
    return pd.DataFrame(groups | given)


def by_group(values: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """The mean of users × algorithms in each group, with Student's 95% interval over its users."""
    rows = [
        [grouping, group, name, users[name].count(), *mean_interval(users[name])]
        for grouping, members in groups.reindex(values.index).items()
        for group, users in values.groupby(members, observed=True)
        for name in values
    ]
    columns = ["grouping", "group", "algorithm", "users", "mean", "low", "high"]
    return pd.DataFrame(rows, columns=columns).eval(f"too_small = users < {FEWEST_USERS}")


def exposure(lists: TopN, train: Interactions) -> pd.DataFrame:
    """Each category's mean share of a list, in percent, beside its share of a user's own items.

    ``users`` counts those who have it among their own. The interval is over all who got a list.
    """
    train = train.over(train.users, lists.items)
    mix, served = train.mix, np.flatnonzero(lists.lengths)
    own, offered = (100 * mix.of(matrix[served]) for matrix in (train.matrix, lists.matrix))
    count = max(len(served), 2)
    mean = offered.sum(axis=0) / max(len(served), 1)
    variance = np.maximum(offered.power(2).sum(axis=0) - count * mean**2, 0) / (count - 1)
    half = scipy.special.stdtrit(count - 1, 1 - ALPHA / 2) * np.sqrt(variance / count)
    sizes = {"items": (mix.shares > 0).sum(axis=0), "users": (own > 0).sum(axis=0)}
    shares = {
        "own_pct": own.sum(axis=0) / max(len(served), 1),
        "mean": mean,
        "low": mean - half,
        "high": mean + half,
    }
    table = pd.DataFrame({"category": mix.names, **sizes, **shares}).query("items > 0")
    return table.eval(f"too_small = users < {FEWEST_USERS}")
