"""Means with intervals, and the one rule that says whether an algorithm beats another."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.core.significance import ALPHA
from recfolio.errors import unknown
from recfolio.evaluation.bounds import Bounds, bounds_of, within
from recfolio.evaluation.estimate import Estimator
from recfolio.evaluation.significance import DECIMALS, holm, student_half

MARGIN = 0.05  # of the smaller mean. A smaller difference is too small to act on
JACKKNIFE_PARTS = 20
TEST_COLUMNS = ["cutoff", "metric", "algorithm_a", "algorithm_b", "users", "difference"]
TEST_COLUMNS += ["low", "high", "p"]


def tested_values(
    results: Results, metric: Metric | str, cutoff: int, by_split: bool = False
) -> pd.DataFrame:
    """The values whose mean a table shows, with a column for each algorithm.

    There is a row for each ``user`` and, if there are several, each ``split``. Several fits on
    one split count as splits. With ``by_split``, the index always starts with the split. A metric
    of all the lists together, such as catalog coverage, has only a row for each ``split``.
    """
    results = results.for_verdicts
    name = metric if isinstance(metric, str) else metric.name
    parts: dict[Hashable, dict[int, Any]] = {}
    if not any(name in run.shares.get(cutoff, {}) for run in results.measured.values()):
        for (split, key), run in results.measured.items():
            parts.setdefault(key, {})[split] = run.means[cutoff][name]
        columns = [pd.Series(own).rename_axis("split") for own in parts.values()]
    else:
        for (split, key), run in results.measured.items():
            for at, fit in enumerate(run.fits or [run] * _fits(results), split):
                users = fit.lists.users[fit.tested].rename("user")
                parts.setdefault(key, {})[at] = pd.Series(fit.shares[cutoff][name], users)
        columns = [pd.concat(own, names=["split"]) for own in parts.values()]
    names = pd.Index(list(parts), dtype=object, tupleize_cols=False)
    table = pd.concat(columns, axis=1).set_axis(names, axis=1)
    if by_split or table.index.nlevels == 1:
        return table
    return table.swaplevel() if len(table.index.unique("split")) > 1 else table.droplevel("split")


def _fits(results: Results) -> int:
    return max(1, *(len(run.fits) for run in results.measured.values()))


def decide(
    values: pd.DataFrame, pairs: Iterable[Any] = (), direction: int = 1, margin: float = MARGIN
) -> pd.DataFrame:
    """Is a ``better`` or ``worse`` than b, or is there ``no clear difference``?

    ``values`` is as `tested_values` gives it. Each of the ``pairs`` of columns, by default all,
    gets a t-test of the difference of its means, with Holm's correction over the pairs. The test
    allows for the luck of the users, and for that of the splits and seeds. It is a ``tie`` only
    if the whole 95% interval lies within the margin. A clear difference ``matters`` if it reaches
    the margin.

    >>> values = pd.DataFrame({"a": [0.3, 0.5, 0.7], "b": [0.2, 0.39, 0.61]})
    >>> decide(values)["verdict"].tolist()
    ['better']
    """
    estimate = Estimator(values)
    rows = []
    sizes = {name: abs(estimate(name).mean) for name in values}
    for a, b in list(pairs) or combinations(values, 2):
        users, gap, half, p = estimate(a, b)
        if users:
            rows.append(
                [a, b, users, gap, gap - half, gap + half, p, margin * min(sizes[a], sizes[b])]
            )
    table = pd.DataFrame(rows, columns=[*TEST_COLUMNS[2:], "margin"])
    least, most = bounds_of(values)
    table[["low", "high"]] = table[["low", "high"]].astype(float).clip(least - most, most - least)
    table["holm_p"] = holm(table["p"])
    table["significant"] = clear = table["holm_p"] < ALPHA
    ahead = np.where(table["difference"] * direction > 0, "better", "worse")
    is_near = (table["low"] >= -table["margin"]) & (table["high"] <= table["margin"])
    return table.assign(
        verdict=np.where(clear, ahead, "no clear difference"),
        tie=~clear & is_near,
        matters=clear & (table["difference"].abs() >= table["margin"]),
    )


def decide_all(
    values: pd.DataFrame, direction: int, margin: float, ours: Hashable | None = None
) -> pd.DataFrame:
    """`decide` for every pair. Those with ``ours`` are corrected only for one another."""
    table = decide(values, (), direction, margin)
    is_ours = [
        ours in pair for pair in zip(table["algorithm_a"], table["algorithm_b"], strict=True)
    ]
    if not any(is_ours):
        return table
    own = table[is_ours]
    pairs = zip(own["algorithm_a"], own["algorithm_b"], strict=True)
    own = decide(values, pairs, direction, margin).set_axis(own.index)
    return pd.concat([table.drop(own.index), own]).sort_index()


def comparisons(
    results: Results, margin: float = MARGIN, ours: Hashable | None = None
) -> pd.DataFrame:
    """`decide_all` for each cutoff and metric. ``over`` says whether it is over users or splits.

    A metric of all the lists together cannot be tested on a single split, and then has no row.
    """
    if ours is not None and ours not in (known := [*results.names, *results.skipped]):
        raise unknown("algorithm for ours:", str(ours), map(str, known))
    tables = []
    for cutoff in results.cutoffs:
        for metric in results.metrics:
            values = tested_values(results, metric, cutoff, by_split=True)
            table = decide_all(values, metric.direction, margin, ours)
            over = f"{values.index.names[-1]}s"
            if over == "splits":
                table = table[table["users"] > 1].assign(users=pd.NA)
            tables.append(table.assign(cutoff=cutoff, metric=metric.name, over=over))
    first = [*TEST_COLUMNS, "holm_p", "significant"]
    tables = [table.astype({"users": "Int64"}) for table in tables]
    table = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    return table[[*first, *table.columns.drop(first)]]


def _whole_list_half(
    results: Results, name: Hashable, metric: Metric, cutoff: int, half: float
) -> float:
    """Half the approximate interval of a metric of whole lists, given that over the splits."""
    run = next(run for (_, key), run in results.measured.items() if key == name)
    if run.lists is None or metric.overall or half > 0:
        return half
    lists = run.lists.top(cutoff)
    split = results.split().widened(run.lists.items)

    def value(ranked: np.ndarray) -> float:
        return metric.measure(replace(lists, ranked=ranked), split)[0]

    if len(results.splitters) == 1:  # a jackknife, which leaves out each part of the users in turn
        part = np.random.default_rng(0).permutation(len(lists.users))[:, None] % JACKKNIFE_PARTS
        without = [value(np.where(part == at, -1, lists.ranked)) for at in range(JACKKNIFE_PARTS)]
        of_seeds = student_half([fit.means[cutoff][metric.name] for fit in run.fits])
        half = np.hypot(student_half(without) * (JACKKNIFE_PARTS - 1), np.nan_to_num(of_seeds))
    # Lists that are alike for everyone hardly vary, and yet one item could be another.
    commonest = lists.item_counts.argmax()
    rarest = np.where(split.catalog, lists.item_counts, np.inf).argmin()
    swapped = lists.ranked.copy()
    swapped.flat[(swapped == commonest).argmax()] = rarest
    return np.fmax(half, abs(value(swapped) - value(lists.ranked)))


def mean_intervals(values: pd.DataFrame, bounds: Bounds | None = None) -> pd.DataFrame:
    """A row for each column of `tested_values`: its ``users``, ``mean``, ``low`` and ``high``."""
    bounds = bounds or bounds_of(values)
    rows = [[one.users, *one.interval(bounds)] for one in map(Estimator(values), values)]
    return pd.DataFrame(rows, values.columns, ["users", "mean", "low", "high"])


def intervals(results: Results) -> pd.DataFrame:
    """A row for each algorithm, cutoff and metric: the mean, with its 95% interval.

    The interval rests on the same users, ``splits`` and ``fits`` as the tests do. That of a metric
    of all the lists together is approximate, and on a single split it is a jackknife.
    """
    results = results.for_verdicts
    values = {
        (at, metric): tested_values(results, metric, at, by_split=True)
        for at in results.cutoffs
        for metric in results.metrics
    }
    estimates = {key: Estimator(table) for key, table in values.items()}
    rows = []
    for (name, cutoff), runs in results.summary.groupby(["algorithm", "cutoff"], sort=False):
        settings = " | ".join(runs["settings"].unique())
        for metric in results.metrics:
            mean = runs[metric.name].mean()
            half = estimates[cutoff, metric](name).half
            if values[cutoff, metric].index.name == "split":
                half = _whole_list_half(results, name, metric, cutoff, half)
            half = half if round(half, DECIMALS) else np.nan
            ends = within(mean, half, metric.bounds or bounds_of(values[cutoff, metric]))
            rows.append([name, settings, cutoff, metric.name, mean, *ends])
    columns = ["algorithm", "settings", "cutoff", "metric", "mean", "low", "high"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(splits=len(results.splitters), fits=_fits(results))
