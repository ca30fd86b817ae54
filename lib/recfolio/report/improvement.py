"""How the row that ``ours`` names stands to the best baseline, and to its own ablations."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recfolio.core.algorithm import Algorithm
from recfolio.core.metric import Metric
from recfolio.engine.own_code import is_ours
from recfolio.report.study import KEYS

TEST = ["improvement_pct", "holm_p", "significant"]


def variants_of(ours: str, algorithms: Mapping[str, Algorithm]) -> list[str]:
    """The other rows of the same class of one's own. They are ablations, and not baselines."""
    # A file is loaded once for each row, so its class is known by its name and its file.
    kinds = {
        key: (type(one).__name__, inspect.getfile(one.scorer))
        for key, one in algorithms.items()
        if not is_ours(type(one))
    }
    return [key for key, kind in kinds.items() if kind == kinds.get(ours) and key != ours]


def _test(ours: str, rival: str, means: pd.Series, tests: pd.DataFrame, sign: int) -> Iterator[Any]:
    yield 100 * sign * (means[ours] - means[rival]) / (abs(means[rival]) or np.nan)
    pair = tests[tests[["algorithm_a", "algorithm_b"]].isin([ours, rival]).all(axis=1)]
    yield pair["holm_p"].max()
    yield pair["significant"].any()


def improvements(
    ours: str | None,
    algorithms: Mapping[str, Algorithm],
    means: pd.DataFrame,
    tests: pd.DataFrame,
    metrics: Sequence[Metric],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of the improvement over the best baseline, and one of that over each variant.

    ``means`` and ``tests`` are those of `intervals` and `comparisons`, with a column ``dataset``.
    """
    signs = {metric.name: metric.direction for metric in metrics}
    gains, ablations = [], []
    for case, rows in means[means["metric"].isin(signs)].groupby(KEYS, sort=False):
        mean = rows.set_index("algorithm")["mean"].dropna()
        if ours is None or ours not in mean:
            continue
        sign = signs[case[-1]]
        own_tests = tests[(tests[KEYS] == list(case)).all(axis=1)]
        variants = [key for key in variants_of(ours, algorithms) if key in mean]
        ablations += [[*case, ours, v, *_test(ours, v, mean, own_tests, sign)] for v in variants]
        if len(rivals := mean.drop([ours, *variants])):
            best = (rivals * sign).idxmax()
            test = _test(ours, best, mean, own_tests, sign)
            gains.append([*case, ours, best, *test, bool(variants)])
    return (
        pd.DataFrame(gains, columns=[*KEYS, "ours", "best_baseline", *TEST, "has_variants"]),
        pd.DataFrame(ablations, columns=[*KEYS, "ours", "variant", *TEST]),
    )
