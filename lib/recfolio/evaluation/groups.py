"""Results by kind of user, and exposure by kind of item."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy

from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.core.significance import ALPHA
from recfolio.data.categories import UNKNOWN, item_mix
from recfolio.evaluation.bounds import PERCENT, bounds_of, within
from recfolio.evaluation.estimate import Estimator, with_splits
from recfolio.evaluation.significance import DECIMALS

FEWEST_USERS = 30
_FEWEST_SHOWN = 10
MOST_GROUPS = 12
OTHER = "(other)"


def _thirds(values: pd.Series, names: list[str]) -> pd.Series:
    """Equal values stay together."""
    place = (values.round(DECIMALS).rank() - 0.5) / len(values)
    return pd.Series(pd.Categorical.from_codes((3 * place).astype(int), names), values.index)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above ``low``, and at most ``high``."""
    cuts = (round(high // 10.0**power * 10.0**power, -power) for power in range(18, -10, -1))
    return next((cut for cut in cuts if cut > low), high)


def _quarters(numbers: pd.Series, dates: pd.Series | None) -> pd.Series:
    """Cut at round numbers, and open at both ends, so that no name gives one user's value away."""
    around = (numbers.quantile([at - 0.03, at + 0.03], "nearest") for at in (0.25, 0.5, 0.75))
    cuts = sorted({_roundest(*pair) for pair in around} - {numbers.min()}) or [numbers.min() + 1]
    ends = [f"{cut:.15g}" for cut in cuts]
    if dates is not None:  # a month or a day of 00 is the first
        mark = "-" if "-" in dates.iloc[0] else ""
        parts = ([end[:4], max(end[4:6], "01"), max(end[6:], "01")] for end in ends)
        ends = list(map(mark.join, parts))
    between = map("{} to under {}".format, ends, ends[1:])
    names = [f"under {ends[0]}", *between, f"{ends[-1]} or more"]
    return pd.cut(numbers, [-np.inf, *cuts, np.inf], right=False, labels=names)


def _merged(members: pd.Series) -> pd.Series:
    """Groups too small to hide one person in are merged, and left out if they still are."""
    members = members.cat.set_categories(
        [*members.cat.categories.difference([OTHER], False), OTHER]
    )
    for fate in (OTHER, None):
        sizes = members.value_counts()
        members = members.mask(members.isin(sizes.index[sizes < _FEWEST_SHOWN]), fate)
    return members


def _grouped(texts: pd.Series) -> pd.Series:
    """Few values are groups. Many numbers or dates fall into quarters."""
    known = texts[texts != ""]
    is_date = known.str.fullmatch(r"(19|20)\d\d-?[01]\d-?[0-3]\d")
    dates = known[is_date] if is_date.sum() > 0.9 * len(known) else None
    numbers = pd.to_numeric(known if dates is None else dates.str.replace("-", ""), errors="coerce")
    numbers = numbers[np.isfinite(numbers)]
    if numbers.nunique() > MOST_GROUPS and len(numbers) > 0.9 * len(known):
        groups = _quarters(numbers, dates)
    else:  # rare values, such as names, stay out of the report
        common = known.value_counts().sort_index().nlargest(MOST_GROUPS).index
        order = sorted(
            common, key=lambda name: (numbers.get((known == name).idxmax(), np.inf), name)
        )
        groups = known.where(known.isin(common), OTHER).astype(
            pd.CategoricalDtype(pd.Index([*order, OTHER]).unique())
        )
    groups = groups.cat.set_categories(list(dict.fromkeys([*groups.cat.categories, UNKNOWN])))
    return groups.reindex(texts.index, fill_value=UNKNOWN)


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


def in_groups(values: pd.DataFrame, groups: pd.DataFrame) -> Iterator[tuple[str, Any, Any]]:
    """Each grouping and group that is large enough to show, with its users' values."""
    users = (values := with_splits(values)).index.get_level_values("user")
    for grouping, members in groups.reindex(users.unique()).items():
        for group, rows in values.groupby(_merged(members)[users].array, observed=True):
            yield grouping, group, rows


def by_group(values: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """The mean of users × algorithms in each group, with its 95% interval.

    Groups of fewer than ten users are merged, and left out if they are still too few.
    """
    bounds = bounds_of(values)
    rows = [
        [grouping, group, name, estimate.users, *estimate.interval(bounds)]
        for grouping, group, users in in_groups(values, groups)
        for name, estimate in zip(values, map(Estimator(users), values), strict=True)
    ]
    columns = ["grouping", "group", "algorithm", "users", "mean", "low", "high"]
    return pd.DataFrame(rows, columns=columns).eval(f"too_small = users < {FEWEST_USERS}")


def exposure(lists: TopN, train: Interactions) -> pd.DataFrame:
    """Each category's mean share of a list, in percent, beside its share of a user's own items.

    ``users`` counts those who have it among their own. The interval is over all who got a list.
    """
    train = train.over(train.users, lists.items)
    mix = item_mix(train)
    served = np.flatnonzero(lists.lengths)
    own, offered = (100 * mix.of(matrix[served]) for matrix in (train.matrix, lists.matrix))
    count = max(len(served), 2)
    mean = offered.sum(axis=0) / max(len(served), 1)
    variance = np.maximum(offered.power(2).sum(axis=0) - count * mean**2, 0) / (count - 1)
    half = scipy.special.stdtrit(count - 1, 1 - ALPHA / 2) * np.sqrt(variance / count)
    ends = np.array([within(*one, PERCENT) for one in zip(mean, half, strict=True)])
    sizes = {"items": (mix.shares > 0).sum(axis=0), "users": (own > 0).sum(axis=0)}
    shares = {
        "own_pct": own.sum(axis=0) / max(len(served), 1),
        "mean": mean,
        "low": ends[:, 0],
        "high": ends[:, 1],
    }
    table = pd.DataFrame({"category": mix.names, **sizes, **shares}).query("items > 0")
    return table.eval(f"too_small = users < {FEWEST_USERS}")


def exposures(lists: Mapping[Any, TopN], train: Interactions) -> pd.DataFrame:
    """The `exposure` of several algorithms' lists, in one table."""
    tables = {key: exposure(one, train) for key, one in lists.items()}
    return pd.concat(tables, names=["algorithm"]).reset_index("algorithm")
