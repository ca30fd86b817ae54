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
from recfolio.report.tables import _p_value, interval

PLAIN_METRICS = ("hit_rate", "precision", "catalog_coverage_pct")
NO_PRESENT = "It was not compared with the system that you use now, if you have one."


def situation(task: Any, compared: str, n: int) -> str:
    """What was ``compared``, on what data, and what counts as a success."""
    train, test, period = task.splits[0].train, task.splits[0].test, ""
    if train.times is not None and test.times is not None:
        span = train.events.times.min(), max(train.times.max(), test.times.max())
        period = ", from {:%Y-%m-%d} to {:%Y-%m-%d}".format(*pd.to_datetime(span, unit="s"))
    return worded("situation", task, compared, n, period)


def threshold(margin: float) -> str:
    return worded("threshold", margin)


def _verdict(test: pd.Series) -> str:
    if test["users"] < 2:
        return "not tested, since it is one number for all users together"
    unsure = "too few splits to tell" if test.get("over") == "split" else "could be chance"
    found = f"clearly {test['verdict']}" if test["significant"] else unsure
    return f"{found} ({_p_value(test['holm_p'], 'p')})"


def _reason(test: pd.Series) -> str:
    size = "by enough" if test["matters"] else "but by too little"
    return f"{_verdict(test)}, {size} to matter" if test["significant"] else _verdict(test)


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
            both = {"ours": mean[pick], "theirs": mean[rival], "reason": _reason(test)}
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
        "reason": [_verdict(test) for _, test in table.iterrows()],
        "may_lose": np.maximum(*(table[end] * metric.direction for end in ("low", "high"))) < 0,
    }
    return table.assign(**rows)


def winners_and_losers(groups: pd.DataFrame, measure: str = "accuracy") -> str:
    def sentence(verdict: str, what: str) -> str:
        rows = groups[groups["verdict"] == verdict]
        if len(rows) in (0, len(groups)):
            return f"{'Every' if len(rows) else 'No'} group of users clearly {what}s in {measure}."
        change = (rows["difference"] / rows["rival_mean"]).map(" ({:+z.0%})".format)
        parts = rows["group"] + change.where(rows["rival_mean"] > 0, "").astype(str)
        return f"These groups of users clearly {what} in {measure}: {'; '.join(parts)}."

    if groups.empty:
        return "There are too few users to say which of them gain or lose."
    unsure = groups.query("may_lose and not significant")["group"]
    maybe = f" These may lose, though it could be chance: {'; '.join(unsure)}." * bool(len(unsure))
    return f"{sentence('worse', 'lose')}{maybe} {sentence('better', 'gain')}"


def show(
    page: Any,
    name: str,
    weighed: pd.DataFrame,
    groups: pd.DataFrame,
    *names: str,
    measure: str = "accuracy",
) -> None:
    """Both tables, under the reader's ``names`` for the pick and its rival."""
    ours, theirs = (f"“{name_of(name)}”" for name in names)
    weighed, groups = (
        t.assign(algorithm_a=names[0], algorithm_b=names[1]) for t in (weighed, groups)
    )
    shown = weighed[["ours", "theirs", "reason"]].set_axis([ours, theirs, "Verdict"], axis=1)
    caption = worded("pair_caption", ours, theirs)
    page.table(f"{name}_decision", weighed.reset_index(), caption, shown, lead=2)
    caption = worded("groups_caption", measure, ours, theirs)
    shown = groups[["group", "users", "gap", "reason"]].rename(columns={"reason": "Verdict"})
    page.table(f"{name}_decision_groups", groups.drop(columns="gap"), caption, shown, lead=2)
