"""The paper's test for every metric and pair of algorithms, and paired tests beside it."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from recfolio.core.significance import ALPHA, tukey_kramer

TESTED_METRICS = ("popularity_pct", "user_item_coverage_pct", "diversity", "f1")
PAIR = ["metric", "algorithm_a", "algorithm_b"]
RESAMPLES = 2000
DECIMALS = 12  # so that rounding noise does not break ties


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's correction: the smallest of m p-values times m, the next times m − 1, and so on.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    p = np.asarray(p, float)
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def _by_algorithm(per_user: pd.DataFrame) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Each tested metric, with the values of the algorithms for which it is defined."""
    groups = dict(iter(per_user.groupby("algorithm", sort=False)))
    for metric in (name for name in TESTED_METRICS if name in per_user):
        values = {name: group[metric].to_numpy() for name, group in groups.items()}
        defined = {name: v for name, v in values.items() if not np.isnan(v).all()}
        if len(defined) > 1:
            yield metric, defined


def significance(per_user: pd.DataFrame) -> pd.DataFrame:
    """The paper's procedure. A pair differs if both tests say so at 0.05."""
    rows = []
    for metric, values in _by_algorithm(per_user):
        overall, pairs = tukey_kramer([v[~np.isnan(v)].round(DECIMALS) for v in values.values()])
        for (i, a), (j, b) in combinations(enumerate(values), 2):
            rows.append([metric, a, b, overall, pairs[i, j], max(overall, pairs[i, j]) < ALPHA])
    table = pd.DataFrame(rows, columns=[*PAIR, "kruskal_p", "p", "significant"])
    return table.astype({"significant": bool})


def _resamples(size: int, seed: int) -> Iterator[np.ndarray]:
    """How often each of ``size`` values is drawn, for one batch of resamples after another."""
    random = np.random.default_rng(seed)
    batch = max(1, 2_000_000 // size)
    for start in range(0, RESAMPLES, batch):
        drawn = random.integers(size, size=(min(batch, RESAMPLES - start), size))
        yield np.array([np.bincount(row, minlength=size) for row in drawn], np.uint8)


@lru_cache(2)
def _remembered_resamples(size: int, seed: int) -> list[np.ndarray]:
    return list(_resamples(size, seed))


def bootstrap_interval(values: np.ndarray, seed: int) -> tuple[float, float]:
    """A 95% percentile interval for the mean. Values of the same users share their resamples."""
    draw = _remembered_resamples if len(values) <= 20_000 else _resamples
    sums = [np.einsum("ij,j->i", counts, values) for counts in draw(len(values), seed)]
    low, high = np.quantile(np.concatenate(sums) / len(values), [0.025, 0.975])
    return low, high


def paired_p(differences: Any) -> float:
    """Wilcoxon's signed-rank p for the users' differences, and 1 if there are none."""
    changed = np.asarray(differences).round(DECIMALS)
    changed = changed[(changed != 0) & ~np.isnan(changed)]
    return float(scipy.stats.wilcoxon(changed).pvalue) if len(changed) else 1.0


def student_half(values: Any) -> float:
    """Half of Student's 95% interval for the mean of independent values. NaN is left out."""
    values = pd.Series(values, dtype=float).dropna()
    return values.sem() * scipy.special.stdtrit(len(values) - 1, 1 - ALPHA / 2)


def paired_difference(a: np.ndarray, b: np.ndarray, seed: int) -> dict[str, float]:
    """Wilcoxon's signed-rank p, the mean of a − b with a 95% bootstrap interval, and effect sizes.

    ``rank_biserial`` runs from −1 to 1. ``cohen_dz`` is the mean difference over its deviation.
    """
    differences = (a - b)[~np.isnan(a - b)].round(DECIMALS)
    changed = differences[differences != 0]
    mean = differences.mean() if len(differences) else np.nan
    result = {"difference": mean, "low": mean, "high": mean, "paired_p": 1.0}
    result |= {"rank_biserial": 0.0, "cohen_dz": np.nan if len(changed) else 0.0}
    if len(changed):
        ranks = scipy.stats.rankdata(abs(changed))
        result["paired_p"] = paired_p(changed)
        result["rank_biserial"] = (np.sign(changed) * ranks).sum() / ranks.sum()
    if len(changed) and np.ptp(differences) > 0:
        result["low"], result["high"] = bootstrap_interval(differences, seed)
        result["cohen_dz"] = mean / differences.std(ddof=1)
    return result


def paired_tests(per_user: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Paired tests beside the paper's, with Holm's correction over each metric's pairs."""
    paired = pd.DataFrame(
        dict(zip(PAIR, (metric, a, b), strict=True)) | paired_difference(values[a], values[b], seed)
        for metric, values in _by_algorithm(per_user)
        for a, b in combinations(values, 2)
    )
    if paired.empty:  # none of the paper's metrics was measured
        return significance(per_user)
    table = significance(per_user).merge(paired, on=PAIR)
    corrected = table.groupby("metric")["paired_p"].transform(holm)
    table = table.assign(holm_p=corrected, paired_significant=corrected < ALPHA)
    return table.assign(conclusion_changes=table["significant"] != table["paired_significant"])


def geometric_mean(ratios: Any) -> tuple[float, float, float]:
    """With Student's 95% interval. It is undefined unless every ratio is a positive number.

    >>> np.round(geometric_mean([1, 2, 4]), 2).tolist()
    [2.0, 0.36, 11.19]
    """
    ratios = np.asarray(ratios, float)
    if not (len(ratios) and np.isfinite(ratios).all() and (ratios > 0).all()):
        return np.nan, np.nan, np.nan
    middle, half = np.log(ratios).mean(), student_half(np.log(ratios))
    return np.exp(middle), np.exp(middle - half), np.exp(middle + half)
