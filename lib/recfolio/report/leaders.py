"""Who is best at what, with ties as ties, and what the choice between them comes down to."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from recfolio.evaluation.metric import Metric
from recfolio.evaluation.results import Results
from recfolio.evaluation.significance import ALPHA, DECIMALS, holm, paired_p, user_means
from recfolio.report.style import name_of
from recfolio.report.tables import number
from recfolio.report.words import listed, metric_name

TOO_DEAR = 0.5  # a loss of accuracy beyond which nothing is advised
TIES = "Algorithms are named together where a paired test over the users cannot tell them apart."


def _means(results: Results) -> pd.DataFrame:
    rows = results.summary[results.summary["cutoff"] == results.n]
    means = rows.groupby("algorithm", sort=False)[[m.name for m in results.metrics]].mean()
    # Random wins everything but accuracy, and nobody would choose it.
    return means.drop(index="random") if "random" in means.index and len(means) > 1 else means


def best_at(results: Results, metric: Metric) -> list[Any]:
    """The best algorithm, and then those that are not significantly different from it."""
    merit = (_means(results)[metric.name] * metric.direction).dropna().round(DECIMALS)
    if merit.empty:
        return []
    best, *others = merit.sort_values(ascending=False, kind="stable").index
    if metric.name not in results.per_user:
        return [best, *(name for name in others if merit[name] == merit[best])]
    users = user_means(results.per_user, metric.name, results.n)
    p = holm(np.array([paired_p(users[best] - users[name]) for name in others]))
    return [best, *(name for name, value in zip(others, p, strict=True) if value >= ALPHA)]


def _value(means: pd.DataFrame, name: Any, metric: Metric) -> str:
    return number(means.at[name, metric.name]) + "%" * metric.name.endswith("_pct")


def leaders(results: Results, metrics: list[Metric]) -> dict[str, str]:
    """For each metric, such as "IKNN (0.191) and WMF (0.188)"."""
    means = _means(results)
    named = {
        m: [f"{name_of(a)} ({_value(means, a, m)})" for a in best_at(results, m)] for m in metrics
    }
    return {
        m.name: listed(names) + ", tied" * (len(names) > 1) for m, names in named.items() if names
    }


def _gain(means: pd.DataFrame, name: Any, rival: Any, aim: Metric) -> str:
    """With the two values, since a significant gain may still be too small to want."""
    words = ("more " if aim.higher_is_better else "less ") + metric_name(aim.name)
    if name == rival:
        return words
    return f"{words} ({_value(means, name, aim)} against {_value(means, rival, aim)})"


def the_choice(results: Results, metrics: list[Metric]) -> Iterator[str]:
    """The most accurate by the first metric, and what the best at each other would cost."""
    means, (accuracy, *aims) = _means(results), metrics
    if len(means) < 2:
        return
    if not means[accuracy.name].any():
        yield "no algorithm has a single hit, so this data cannot choose between them."
        return
    accurate = best_at(results, accuracy)
    offers: dict[Any, list[Metric]] = {}
    for aim in aims:
        if best := best_at(results, aim):
            offers.setdefault(next((a for a in accurate if a in best), best[0]), []).append(aim)
    names = listed(map(name_of, accurate))
    if list(offers) == accurate:
        yield f"{names} is the most accurate, and no other is better on the other counts."
        return
    yield f"{names} {'tie as' if accurate[1:] else 'is'} the most accurate."
    for name, better in offers.items():
        loss = 1 - means.at[name, accuracy.name] / means.at[accurate[0], accuracy.name]
        cost = (
            ""
            if name in accurate
            else f", and give up {loss:.0%} of the {metric_name(accuracy.name)}"
        )
        wanted = listed(_gain(means, name, accurate[0], aim) for aim in better)
        if loss > TOO_DEAR:
            price = f"{loss:.0%} less {metric_name(accuracy.name)}"
            yield f"{name_of(name)} has {wanted}, but at {price}."
        else:
            yield f"For {wanted}, take {name_of(name)}{cost}."
