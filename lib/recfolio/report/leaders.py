"""Who is best at what, by the one rule of `decide`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from recfolio.evaluation.metric import Metric
from recfolio.evaluation.results import Results
from recfolio.evaluation.summaries import MARGIN, decide, tested_values
from recfolio.report._sentences import worded
from recfolio.report.study import _standing
from recfolio.report.style import name_of
from recfolio.report.tables import number
from recfolio.report.words import listed

TOO_DEAR = 0.5  # released, and no longer used
TIES = worded("ties", MARGIN)


def _ranked(results: Results, metric: Metric) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The standing of each algorithm, best first, and the tests behind it."""
    tests = decide(tested_values(results, metric, results.n), (), metric.direction)
    rows = results.summary[results.summary["cutoff"] == results.n]
    means = rows.groupby("algorithm", sort=False)[metric.name].mean().rename("mean").reset_index()
    # Random wins everything but accuracy, and nobody would choose it.
    means = means[(means["algorithm"] != "random") | (len(means) == 1)].dropna()
    tests = tests[
        (tests["users"] > 1) & (tests[["algorithm_a", "algorithm_b"]] != "random").all(axis=1)
    ]
    table = _standing(means, tests, metric.direction).set_index("algorithm")
    return table.sort_values(["best", "mean"], ascending=[False, metric.direction < 0]), tests


def best_at(results: Results, metric: Metric) -> list[Any]:
    """The best algorithm, and then those that are not clearly worse than it."""
    return list(_ranked(results, metric)[0].query("best or (tested and not differs)").index)


def leaders(results: Results, metrics: list[Metric]) -> dict[str, str]:
    """For each metric, such as "IKNN (0.191) and WMF (0.188), tied"."""
    found = {}
    for metric in metrics:
        top = _ranked(results, metric)[0].loc[best_at(results, metric)]
        names = listed(f"{name_of(key)} ({number(mean)})" for key, mean in top["mean"].items())
        how = ", tied" if (top["best"] | top["tied"]).all() else ", with no clear difference"
        found[metric.name] = names + how if len(top) > 1 else names
    return found


def the_choice(results: Results, metrics: list[Metric]) -> Iterator[str]:
    """The most accurate by the first metric, and any clear and large gain that another offers."""
    accuracy, *aims = metrics
    if not (accurate := _ranked(results, accuracy)[0]["mean"]).any():
        yield "no algorithm has a single hit, so this data cannot choose between them."
        return
    yield f"the most accurate is {leaders(results, [accuracy])[accuracy.name]}."
    for aim in aims:
        table, tests = _ranked(results, aim)
        pair = [*table.index[:1], accurate.index[0]]
        if tests["matters"][tests[["algorithm_a", "algorithm_b"]].isin(pair).all(axis=1)].any():
            yield worded("other_aim", aim, pair, table["mean"][pair], accuracy, accurate[pair[0]])
