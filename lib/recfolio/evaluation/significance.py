"""Do two algorithms differ? The paper's tests, and paired ones."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

ALPHA = 0.05
TESTED_METRICS = ("popularity_pct", "user_item_coverage_pct", "diversity", "f1")
PAIR = ["metric", "algorithm_a", "algorithm_b"]
RESAMPLES = 2000
DECIMALS = 12  # so that rounding noise does not break ties


def tukey_kramer(groups: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
    """The Kruskal-Wallis p, and each pair's Tukey-Kramer p on mean ranks, corrected for ties.

    The statistic is √2 times Dunn's z, which scikit-posthocs corrects for ties. Its own
    Tukey-style test does not, and per-user F-1 is mostly ties.
    """
    import scikit_posthocs

    values = np.concatenate(groups).astype(float)
    if np.ptp(values) == 0:
        return 1.0, np.ones((len(groups), len(groups)))
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    table = pd.DataFrame({"value": values, "group": labels})
    dunn = scikit_posthocs.posthoc_dunn(table, val_col="value", group_col="group").to_numpy()
    ranges = np.sqrt(2) * stats.norm.isf(dunn / 2)
    return stats.kruskal(*groups).pvalue, stats.studentized_range.sf(ranges, len(groups), np.inf)


def _by_algorithm(per_user: pd.DataFrame) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Each tested metric, with the values of the algorithms for which it is defined."""
    groups = dict(iter(per_user.groupby("algorithm", sort=False)))
    for metric in TESTED_METRICS:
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
        ranks = stats.rankdata(abs(changed))
        result["paired_p"] = stats.wilcoxon(changed).pvalue
        result["rank_biserial"] = (np.sign(changed) * ranks).sum() / ranks.sum()
    if len(changed) and np.ptp(differences) > 0:
        batch = max(1, 2_000_000 // len(differences))
        result["low"], result["high"] = stats.bootstrap(
            [differences],
            np.mean,
            n_resamples=RESAMPLES,
            batch=batch,
            method="percentile",
            rng=seed,
        ).confidence_interval
        result["cohen_dz"] = mean / differences.std(ddof=1)
    return result


def paired_tests(per_user: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Paired tests beside the paper's, with Holm's correction over each metric's pairs."""
    from statsmodels.stats.multitest import multipletests

    paired = pd.DataFrame(
        dict(zip(PAIR, (metric, a, b), strict=True)) | paired_difference(values[a], values[b], seed)
        for metric, values in _by_algorithm(per_user)
        for a, b in combinations(values, 2)
    )
    table = significance(per_user).merge(paired, on=PAIR)
    holm = table.groupby("metric")["paired_p"].transform(
        lambda p: multipletests(p, method="holm")[1]
    )
    table = table.assign(holm_p=holm, paired_significant=holm < ALPHA)
    return table.assign(conclusion_changes=table["significant"] != table["paired_significant"])
