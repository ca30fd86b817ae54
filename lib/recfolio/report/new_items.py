"""Where repeats count, accuracy on new items beside it: lists also have to help people discover."""

from collections.abc import Mapping

import pandas as pd

from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.evaluation.catalog import METRICS, as_metrics
from recfolio.evaluation.experiment import run_experiment
from recfolio.evaluation.summaries import intervals
from recfolio.report.style import label_of, name_of
from recfolio.report.tables import number
from recfolio.study.tasks import Task


def compared(task: Task, results: Results, goal: Metric, n: int) -> pd.DataFrame:
    """The study's settings, fitted again to offer only what a user has not had.

    Another tool's lists cannot be made again, and an algorithm that offers only seen items has
    nothing to offer. Those get no value.
    """
    finders = {
        key: algorithm
        for key, algorithm in results.algorithms[0].items()
        if not any(part.offers_seen for part in algorithm.parts())
    }
    if task.new_items is None or not finders:
        return pd.DataFrame()
    metrics = as_metrics(
        dict.fromkeys(
            [goal.name if goal.is_accuracy and goal.name in METRICS else "precision", "hit_rate"]
        )
    )
    new = run_experiment(None, [task.new_items], finders, [n], metrics, seed=results.seeds[0])
    keys = ["algorithm", "metric"]
    overall = intervals(results).query("cutoff == @n").set_index(keys)["mean"]
    table = intervals(new).set_index(keys)[["mean", "low", "high"]].add_prefix("new_")
    table = overall.rename("with_repeats").to_frame().join(table).reset_index()
    return table[table["metric"].isin([metric.name for metric in metrics])]


def shown(both: pd.DataFrame, person: str) -> pd.DataFrame:
    columns = {}
    for metric, rows in both.set_index("algorithm").groupby("metric", sort=False):
        for column, case in (("with_repeats", "with repeats"), ("new_mean", "on new items")):
            if metric == "hit_rate":
                per_100 = rows[column].map(lambda rate: f"{100 * rate:.0f}", "ignore")
                columns[f"Of 100 {person}s with a hit, {case}"] = per_100
            else:
                columns[f"{label_of(metric)} {case}"] = rows[column].map(number)
    return pd.DataFrame(columns)


def caption(person: str) -> str:
    return (
        "Accuracy when a list may hold anything, and when it may hold only items that the "
        f"{person} has not had. The settings are the same, and were tuned with repeats. A cell is "
        "empty if we cannot make that recommender offer new items. The saved table has 95% "
        "intervals for the new items, and small gaps may be chance. To make such lists, give "
        "recfolio recommend an --algorithm and -p repeats exclude."
    )


def sentence(both: pd.DataFrame, picked: str, person: str, names: Mapping[str, str]) -> str:
    """``names`` says which recommender stands behind a row that is named for its role."""
    hits = 100 * both.query("metric == 'hit_rate'").set_index("algorithm")["new_mean"].dropna()
    best = hits.idxmax()
    best_name, picked_name = (name_of(names.get(row, row)) for row in (best, picked))
    whom = f"of 100 {person}s"
    opening = "If a list may hold only new items,"
    if picked not in hits:
        has = "the most hits, with one" if len(hits) > 1 else "a hit"
        return (
            f"{opening} {best_name} has {has} for {hits[best]:.0f} {whom}. "
            f"{picked_name} cannot be tested in this way."
        )
    said = f"{opening} {picked_name} has a hit for {hits[picked]:.0f} {whom}"
    if round(hits[best]) == round(hits[picked]):
        return f"{said}."
    return f"{said}, and {best_name} for {hits[best]:.0f}. We have not tested that gap."
