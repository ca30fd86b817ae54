"""Means with intervals, and the one rule that says whether an algorithm beats another."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from recfolio.evaluation.metric import Metric
from recfolio.evaluation.results import Results
from recfolio.evaluation.significance import ALPHA, DECIMALS, holm, mean_interval

MARGIN = 0.05  # of the smaller mean. A smaller difference is too small to act on
TEST_COLUMNS = ["cutoff", "metric", "algorithm_a", "algorithm_b", "users", "difference"]
TEST_COLUMNS += ["low", "high", "p"]


def tested_values(results: Results, metric: Metric, cutoff: int) -> pd.DataFrame:
    """The values whose mean a table shows, with a column for each algorithm.

    There is a row for each ``user`` in each split, or for each ``split`` if the metric is one
    of all the lists together, such as catalog coverage.
    """
    splits: dict[int, dict[Any, pd.Series]] = {}
    for (split, name), run in results.measured.items():
        if (shares := run.shares.get(cutoff, {}).get(metric.name)) is None:
            values = pd.Series(run.means[cutoff][metric.name], pd.Index([split], name="split"))
        else:
            values = pd.Series(shares, run.lists.users[run.tested].rename("user"))
        splits.setdefault(split, {})[name] = values
    tables = (pd.concat(list(split.values()), axis=1) for split in splits.values())
    names = (pd.Index(list(split), dtype=object, tupleize_cols=False) for split in splits.values())
    return pd.concat(table.set_axis(own, axis=1) for table, own in zip(tables, names, strict=True))


def _once_each(values: pd.Series) -> pd.Series:
    """A user who is in several splits counts once, by their mean."""
    return (values if values.index.is_unique else values.groupby(level=0).mean()).dropna()


def _t_test(gaps: pd.Series) -> float:
    if not (gaps := gaps.round(DECIMALS)).any() or len(gaps) < 2:
        return 1.0
    error = gaps.sem()
    return 2 * scipy.special.stdtr(len(gaps) - 1, -abs(gaps.mean()) / error) if error else 0.0


def decide(
    values: pd.DataFrame, pairs: Iterable[Any] = (), direction: int = 1, margin: float = MARGIN
) -> pd.DataFrame:
    """Is a ``better`` or ``worse`` than b, or is there ``no clear difference``?

    ``values`` is as `tested_values` gives it. Each of the ``pairs`` of columns, by default all,
    gets a paired t-test, with Holm's correction over them. It is a ``tie`` only if the whole 95%
    interval lies within the margin. A clear difference ``matters`` if it reaches the margin.

    >>> values = pd.DataFrame({"a": [0.3, 0.5, 0.7], "b": [0.2, 0.39, 0.61]})
    >>> decide(values)["verdict"].tolist()
    ['better']
    """
    rows = []
    for a, b in list(pairs) or combinations(values, 2):
        if len(gaps := _once_each(values[a] - values[b])):
            least = margin * min(abs(values[a].mean()), abs(values[b].mean()))
            rows.append([a, b, len(gaps), *mean_interval(gaps), _t_test(gaps), least])
    table = pd.DataFrame(rows, columns=[*TEST_COLUMNS[2:], "margin"])
    table["holm_p"] = holm(table["p"])
    table["significant"] = clear = table["holm_p"] < ALPHA
    ahead = np.where(table["difference"] * direction > 0, "better", "worse")
    within = (table["low"] >= -table["margin"]) & (table["high"] <= table["margin"])
    return table.assign(
        verdict=np.where(clear, ahead, "no clear difference"),
        tie=~clear & within,
        matters=clear & (table["difference"].abs() >= table["margin"]),
    )


def comparisons(results: Results, margin: float = MARGIN) -> pd.DataFrame:
    """`decide` for each cutoff and metric. ``over`` says whether it is over users or splits.

    A metric of all the lists together cannot be tested on a single split, and then has no row.
    """
    tables = []
    for cutoff in results.cutoffs:
        for metric in results.metrics:
            values = tested_values(results, metric, cutoff)
            table, over = decide(values, (), metric.direction, margin), f"{values.index.name}s"
            if over == "splits":
                table = table[table["users"] > 1].assign(users=pd.NA)
            tables.append(table.assign(cutoff=cutoff, metric=metric.name, over=over))
    first = [*TEST_COLUMNS, "holm_p", "significant"]
    tables = [table.astype({"users": "Int64"}) for table in tables]
    table = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    return table[[*first, *table.columns.drop(first)]]


def intervals_over(results: Results) -> str:
    """What the intervals of the means over users rest on."""
    return "users" if any(run.shares for run in results.measured.values()) else "splits"


def _jackknife(results: Results, name: Any, metric: Metric, cutoff: int, parts: int = 20) -> float:
    """Half the interval of a metric of whole lists, from leaving out each part of the users."""
    if (lists := results.measured[0, name].lists) is None or metric.overall:
        return np.nan
    lists, split = lists.top(cutoff), results.split().widened(lists.items)
    part = np.random.default_rng(0).permutation(len(lists.users))[:, None] % parts
    without = (replace(lists, ranked=np.where(part == at, -1, lists.ranked)) for at in range(parts))
    centre, _, high = mean_interval([metric.measure(rest, split)[0] for rest in without])
    return (high - centre) * (parts - 1)


def intervals(results: Results) -> pd.DataFrame:
    """A row for each algorithm, cutoff and metric: the mean, with Student's 95% interval.

    The interval rests on the same users, or splits, as the tests do. On a single split, that of a
    metric of all the lists together is a jackknife over the users.
    """
    values = {
        (at, m): tested_values(results, m, at) for at in results.cutoffs for m in results.metrics
    }
    rows = []
    for (name, cutoff), runs in results.summary.groupby(["algorithm", "cutoff"], sort=False):
        settings = " | ".join(runs["settings"].unique())
        for metric in results.metrics:
            centre, _, high = mean_interval(_once_each(values[cutoff, metric][name]))
            mean, half = runs[metric.name].mean(), high - centre
            if len(values[cutoff, metric]) == len(results.splitters) == 1:
                half = _jackknife(results, name, metric, cutoff)
            rows.append([name, settings, cutoff, metric.name, mean, mean - half, mean + half])
    columns = ["algorithm", "settings", "cutoff", "metric", "mean", "low", "high"]
    return pd.DataFrame(rows, columns=columns)
