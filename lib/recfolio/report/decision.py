"""The first screen of a report, for a reader who has to decide and has never seen a notebook."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from recfolio.evaluation.groups import _in_groups, user_groups
from recfolio.evaluation.metric import Metric, as_metrics
from recfolio.evaluation.results import Results
from recfolio.evaluation.summaries import MARGIN, decide, mean_intervals, tested_values
from recfolio.report._sentences import worded
from recfolio.report.style import label_of, name_of
from recfolio.report.tables import interval

PLAIN_METRICS = ("hit_rate", "precision", "catalog_coverage_pct")
NO_PRESENT = "It was not compared with the system that you use now, if you have one."


def _period(task: Any) -> str:
    train, test = task.splits[0].train, task.splits[0].test
    if train.times is None or test.times is None:
        return ""
    span = train.events.times.min(), max(train.times.max(), test.times.max())
    return ", from {:%Y-%m-%d} to {:%Y-%m-%d}".format(*pd.to_datetime(span, unit="s"))


def situation(task: Any, compared: str, n: int) -> str:
    """What was ``compared``, on what data, and what counts as a success."""
    return worded("situation", task, compared, n, _period(task))


def threshold(margin: float) -> str:
    return worded("threshold", margin)


def weigh(
    results: Results, pick: Any, rival: Any, metrics: Sequence[Metric], n: int, margin: float
) -> pd.DataFrame:
    """A row for each metric, with both means and the verdict that the main table also has."""
    others = [pair for pair in combinations(results.names, 2) if set(pair) != {pick, rival}]
    means, rows = results.summary.query("cutoff == @n").groupby("algorithm"), {}
    for metric in as_metrics([*metrics[:1], *PLAIN_METRICS, *metrics]):
        values, mean = tested_values(results, metric, n), means[metric.name].mean()
        if (values[pick] - values[rival]).notna().any():
            test = decide(values, [(pick, rival), *others], metric.direction, margin).iloc[0]
            test["over"] = values.index.name
            both = {"ours": mean[pick], "theirs": mean[rival], "reason": worded("reason", test)}
            rows[metric.name] = {**test, **both}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")


def gains_and_costs(weighed: pd.DataFrame) -> str:
    worse = list(weighed.query("verdict == 'worse' and matters").index)
    return worded("gains_and_costs", *(weighed.loc[name] for name in PLAIN_METRICS), worse)


def weigh_groups(
    task: Any,
    results: Results,
    pick: Any,
    rival: Any,
    metric: Metric,
    n: int,
    margin: float = MARGIN,
) -> pd.DataFrame:
    """The same comparison inside each group of users, with Holm's correction over the groups."""
    values, columns = tested_values(results, metric, n, by_split=True), dict[Any, pd.Series]()
    groups = user_groups(task.splits[0].train, task.dataset.users)
    for grouping, group, users in _in_groups(values, groups):
        name = f"{label_of(grouping).lower()} “{group}”"
        columns |= {(name, key): users[key] for key in (pick, rival)}
    wide = pd.DataFrame(columns)
    pairs = zip(wide.columns[::2], wide.columns[1::2], strict=True)
    table, means = decide(wide, pairs, metric.direction, margin), mean_intervals(wide)["mean"]
    rows = {
        "group": [name for name, _ in table["algorithm_a"]],
        "rival_mean": [means[column] for column in table["algorithm_b"]],
        "gap": interval(table, form="{:+z.3f}"),
        "reason": [worded("verdict", test) for _, test in table.iterrows()],
        "may_lose": np.maximum(*(table[end] * metric.direction for end in ("low", "high"))) < 0,
    }
    return table.assign(**rows)


def winners_and_losers(groups: pd.DataFrame, measure: str = "accuracy") -> str:
    return worded("winners_and_losers", groups, measure)


def show(
    page: Any,
    name: str,
    weighed: pd.DataFrame,
    groups: pd.DataFrame,
    *names: str,
    measure: str = "accuracy",
) -> None:
    """Both tables, under the reader's ``names`` for the pick and its rival."""
    ours, theirs = (f"“{name_of(one)}”" for one in names)
    weighed, groups = (
        t.assign(algorithm_a=names[0], algorithm_b=names[1]) for t in (weighed, groups)
    )
    shown = weighed[["ours", "theirs", "reason"]].set_axis([ours, theirs, "Verdict"], axis=1)
    caption = worded("pair_caption", ours, theirs)
    page.table(f"{name}_decision", weighed.reset_index(), caption, shown, lead=2)
    caption = worded("groups_caption", measure, ours, theirs)
    change = groups["difference"] / groups["rival_mean"].replace(0, np.nan)
    shown = groups[["group", "users", "gap"]].assign(
        change=change.map("{:+z.0%}".format, "ignore"), Verdict=groups["reason"]
    )
    page.table(f"{name}_decision_groups", groups.drop(columns="gap"), caption, shown, lead=2)
