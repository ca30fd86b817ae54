"""A mean of the splits' means, or a difference of two, with its uncertainty."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from recfolio.core.significance import ALPHA
from recfolio.evaluation.bounds import Bounds, within
from recfolio.evaluation.significance import DECIMALS


class Estimate(NamedTuple):
    """``half`` is half of Student's 95% interval, and ``p`` tests the mean against zero."""

    users: int
    mean: float
    half: float
    p: float

    def interval(self, bounds: Bounds) -> tuple[float, float, float]:
        """The mean and its two ends. Values that never vary say nothing about those."""
        return self.mean, *within(self.mean, self.half or np.nan, bounds)


def with_splits(values: pd.DataFrame) -> pd.DataFrame:
    """Indexed by ``split`` and ``user``. If the index has no splits, a user counts once."""
    names = list(values.index.names)
    if names.count("split") > 1 and "user" in names:  # tables of several fits, stacked as splits
        return values.groupby(level=[names.index("split"), names.index("user")]).mean()
    if len(names) == 2 and set(names) == {"split", "user"}:
        return values.reorder_levels(["split", "user"])
    if not values.index.is_unique:
        values = values.groupby(level=0).mean()
    levels = [np.zeros(len(values), int), values.index.to_flat_index()]
    return values.set_axis(pd.MultiIndex.from_arrays(levels, names=["split", "user"]))


class Estimator:
    """For the columns of a table of users' values.

    The variance has two parts. One comes from the users, and adds up what each contributes over
    all splits. The other comes from what moves all users at once: the split, and the model's seed.
    """

    def __init__(self, values: pd.DataFrame) -> None:
        values = with_splits(values).astype(float)
        self._places = {name: at for at, name in enumerate(values)}
        values = values.set_axis(range(values.shape[1]), axis=1)
        splits = values.groupby(level="split")
        self._means = splits.mean()
        weights = splits.transform("count") * self._means.count()
        contributions = (values - splits.transform("mean")) / weights
        self._totals = contributions.groupby(level="user").sum(min_count=1).to_numpy()

    def __call__(self, *names: Hashable) -> Estimate:
        """The mean of one column, or that of the first less that of the second."""
        places = [self._places[name] for name in names]
        signs = np.array([1, -1][: len(names)])
        totals = self._totals[:, places]
        means = self._means[places]
        users = int((~np.isnan(totals)).sum(axis=0).min())
        mean = means.mean().to_numpy() @ signs
        if users < 2:
            return Estimate(users, mean, np.nan, 1.0)
        # With this factor, a single split gives exactly the paired t-test.
        parts = [(((np.nan_to_num(totals) @ signs) ** 2).sum() * users / (users - 1), users - 1)]
        if len(by_split := means.dropna().to_numpy() @ signs) > 1:
            parts.append((by_split.var(ddof=1) / len(by_split), len(by_split) - 1))
        variance = sum(part for part, _ in parts)
        if not round(error := variance**0.5, DECIMALS):
            return Estimate(users, mean, 0.0, 0.0 if round(mean, DECIMALS) else 1.0)
        freedom = variance**2 / sum(part**2 / own for part, own in parts)  # Satterthwaite's
        half = error * scipy.special.stdtrit(freedom, 1 - ALPHA / 2)
        return Estimate(users, mean, half, 2 * scipy.special.stdtr(freedom, -abs(mean) / error))
