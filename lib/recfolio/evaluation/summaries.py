"""An experiment's results as a paper states them: means with intervals, and paired tests."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from recfolio.evaluation.metric import Metric
from recfolio.evaluation.results import Results
from recfolio.evaluation.significance import ALPHA, DECIMALS, holm, mean_interval

TEST_COLUMNS = [
    "cutoff",
    "metric",
    "algorithm_a",
    "algorithm_b",
    "users",
    "difference",
    "low",
    "high",
    "p",
]


def _user_parts(users: pd.DataFrame, metric: Metric) -> Any:
    """Values whose mean varies as the metric does, or none if it is no mean over users."""
    if metric.name == "f1" and {"precision", "recall"} <= set(users):  # by the delta method
        p, r = users["precision"], users["recall"]
        total = (p.mean() + r.mean()) or 1
        return 2 * (r.mean() ** 2 * p + p.mean() ** 2 * r) / total**2
    return users[metric.name] if metric.name in users and not metric.overall else [np.nan]


def intervals_over(results: Results) -> str:
    return "splits" if len(results.splitters) > 1 else "users"


def intervals(results: Results) -> pd.DataFrame:
    """A row for each algorithm, cutoff and metric, with Student's 95% interval.

    It is over the splits if there are several, and else over the users. A metric of all the
    lists together, such as catalog coverage, has none over users.
    """
    rows, keys = [], ["algorithm", "cutoff"]
    for key, runs in results.summary.groupby(keys, sort=False):
        settings = " | ".join(runs["settings"].unique())
        for metric in results.metrics:
            mean, low, high = mean_interval(runs[metric.name])
            if intervals_over(results) == "users":
                users = pd.DataFrame(results.measured[0, key[0]].values[key[1]])
                _, low, high = mean_interval(_user_parts(users, metric))
            rows.append([key[0], settings, key[1], metric.name, mean, low, high])
    return pd.DataFrame(
        rows, columns=["algorithm", "settings", "cutoff", "metric", "mean", "low", "high"]
    )


def _t_test(gaps: pd.Series) -> float:
    if not (gaps := gaps.round(DECIMALS)).any() or len(gaps) < 2:
        return 1.0
    error = gaps.sem()
    return 2 * scipy.special.stdtr(len(gaps) - 1, -abs(gaps.mean()) / error) if error else 0.0


def _tests(results: Results) -> Iterator[list[Any]]:
    names = [metric.name for metric in results.metrics if metric.name in results.per_user]
    # A user who recurs in several splits counts once, by their mean.
    means = results.per_user.groupby(["cutoff", "user", "algorithm"], sort=False)[names].mean()
    for cutoff in results.cutoffs:
        for name in names:
            users = means[name].xs(cutoff).unstack()
            for a, b in combinations(results.names, 2):
                if len(gaps := (users[a] - users[b]).dropna()):
                    yield [cutoff, name, a, b, len(gaps), *mean_interval(gaps), _t_test(gaps)]


def comparisons(results: Results) -> pd.DataFrame:
    """The paired t-test over the users for each pair, with Holm's correction over the pairs.

    It tests the very means that a table prints, which a test on ranks does not.
    ``low`` and ``high`` bound the users' mean ``difference``, a less b.
    """
    table = pd.DataFrame(list(_tests(results)), columns=TEST_COLUMNS)
    corrected = table.groupby(["cutoff", "metric"])["p"].transform(holm).astype(float)
    return table.assign(holm_p=corrected, significant=corrected < ALPHA)
