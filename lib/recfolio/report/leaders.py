"""Who is best at what, by the one rule of `decide`."""

import pandas as pd

from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.evaluation.summaries import decide, tested_values
from recfolio.report.study import standing_of
from recfolio.report.style import name_of
from recfolio.report.tables import number
from recfolio.report.words import listed


def best_at(results: Results, metric: Metric) -> pd.DataFrame:
    """The standing of the best algorithm, and then of those that are not clearly worse than it."""
    tests = decide(tested_values(results, metric, results.n), (), metric.direction)
    rows = results.summary[results.summary["cutoff"] == results.n]
    means = rows.groupby("algorithm", sort=False)[metric.name].mean().rename("mean").reset_index()
    # Random wins everything but accuracy, and nobody would choose it.
    means = means[(means["algorithm"] != "random") | (len(means) == 1)].dropna()
    without_random = (tests[["algorithm_a", "algorithm_b"]] != "random").all(axis=1)
    table = standing_of(means, tests[(tests["users"] > 1) & without_random], metric.direction)
    table = table.sort_values(["best", "mean"], ascending=[False, metric.direction < 0])
    return table.set_index("algorithm").query("best or (tested and not differs)")


def leaders(results: Results, metrics: list[Metric]) -> dict[str, str]:
    """For each metric, such as "IKNN (0.191) and WMF (0.188), tied"."""
    found = {}
    for metric in metrics:
        top = best_at(results, metric)
        names = listed(f"{name_of(key)} ({number(mean)})" for key, mean in top["mean"].items())
        how = ", tied" if (top["best"] | top["tied"]).all() else ", with no clear difference"
        found[metric.name] = names + how if len(top) > 1 else names
    return found
