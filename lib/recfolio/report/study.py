"""A study as it goes into a paper: its table, its figure and its paragraph of method."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recfolio.evaluation.metric import Metric
from recfolio.evaluation.significance import DECIMALS
from recfolio.report._sentences import worded
from recfolio.report.style import dataset_name, label_of, look, name_of, panels
from recfolio.report.tables import Bold, _typeset, number, wide
from recfolio.tuning.choice import Choices

MARKS = worded("marks")
KEYS = ["dataset", "cutoff", "metric"]
_MOST_COLUMNS = 6  # of numbers with intervals, across a page


def _standing(means: pd.DataFrame, tests: pd.DataFrame, direction: int) -> pd.DataFrame:
    names, a, b = means["algorithm"], tests["algorithm_a"], tests["algorithm_b"]
    losers = b.where(tests["difference"] * direction > 0, a)[tests["significant"].astype(bool)]
    merit = (means["mean"] * direction).round(DECIMALS).mask(names.isin(losers))
    best = merit == merit.max()
    ours = tests[a.isin(names[best][:1]) | b.isin(names[best][:1])]

    def named_in(rows: pd.DataFrame) -> pd.Series:
        return names.isin([*rows["algorithm_a"], *rows["algorithm_b"]]) & ~best

    tied = named_in(ours[ours["tie"]]) if "tie" in ours else False
    differs = names.isin(losers[losers.index.isin(ours.index)])
    return means.assign(best=best, tested=named_in(ours), differs=differs, tied=tied)


def standings(means: pd.DataFrame, tests: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    """The means, with the ``best`` of those that nothing beats, and how the others stand to it.

    Each other was ``tested`` against it or not, and ``differs``, is ``tied`` with it, or neither.
    """
    directions = {metric.name: metric.direction for metric in metrics}
    means = means[means["metric"].isin(directions)].reset_index(drop=True)
    tests = tests.reset_index(drop=True)
    return pd.concat(
        _standing(rows, tests[(tests[KEYS] == list(key)).all(axis=1)], directions[key[2]])
        for key, rows in means.groupby(KEYS)
    ).sort_index()


def _half(row: Any) -> str:
    return f"{(row.high - row.low) / 2:.{len(number(row.mean).partition('.')[2])}f}"


def marked(standing: pd.DataFrame, cutoff: int, with_intervals: bool = True) -> pd.DataFrame:
    """A row for each algorithm and a column for each metric, with the `MARKS`."""

    def cell(row: Any) -> Any:
        text = number(row.mean) + ("†" if row.differs else "")
        if with_intervals and row.high == row.high:
            text += f" ± {_half(row)}"
        return Bold(text) if row.best else text

    rows = standing[standing["cutoff"] == cutoff]
    cells = pd.Series([cell(row) for row in rows.itertuples()], rows.index, object)
    table = wide(rows, ["dataset", "algorithm"], "metric", cells)
    return table if table["dataset"].nunique() > 1 else table.drop(columns="dataset")


def caption(standing: pd.DataFrame, cutoff: int, metrics: Sequence[Metric]) -> str:
    return worded("study_caption", standing[standing["cutoff"] == cutoff], metrics)


def latex(
    standing: pd.DataFrame, metrics: Sequence[Metric], gains: pd.DataFrame | None = None
) -> str:
    """As few tables as fit a page. They need only booktabs. ``gains`` end each dataset's block."""
    cells = standing.assign(half=list(map(_half, standing.itertuples())), best_baseline=None)
    if gains is not None and len(gains):
        cells = cells.drop(columns="best_baseline").merge(gains, "left", KEYS)
    across = max(1, _MOST_COLUMNS // standing["cutoff"].nunique())
    parts = [metrics[at : at + across] for at in range(0, len(metrics), across)]
    return _typeset("studies", cells, parts, worded)


def headline(standing: pd.DataFrame, goal: Metric, cutoff: int) -> Iterator[str]:
    rows = standing[(standing["metric"] == goal.name) & (standing["cutoff"] == cutoff)]
    for name, part in rows.groupby("dataset", sort=False):
        yield worded("headline", name, goal, cutoff, part)


def draw_means(means: pd.DataFrame, cutoff: int, metrics: Sequence[Metric]) -> Figure:
    """A panel for each dataset and metric, with a point and an interval for each algorithm."""
    datasets = means[means["cutoff"] == cutoff].groupby("dataset", sort=False)
    across = min(2, len(metrics))
    down, keys = -(-len(metrics) // across), list(means["algorithm"].unique())
    figure, axes = panels(down * len(datasets), across, 0.8 + 0.24 * len(keys), sharey=True)
    for block, (name, rows) in zip(axes.reshape(len(datasets), -1), datasets, strict=True):
        for ax, metric in zip(block, metrics, strict=False):
            for row in rows[rows["metric"] == metric.name].itertuples():
                style, at = look(row.algorithm), keys.index(row.algorithm)
                ax.plot([row.low, row.high], [at, at], color=style["color"])
                ax.plot(row.mean, at, **style)
            better = "higher" if metric.higher_is_better else "lower"
            ax.set(title=f"{metric.label}, {dataset_name(name)}", xlabel=f"{better} is better")
        for ax in block[len(metrics) :]:
            ax.set_visible(False)
    axes[0, 0].set_yticks(range(len(keys)), map(name_of, keys))
    axes[0, 0].set_ylim(len(keys) - 0.5, -0.5)
    return figure


def chosen(choices: Sequence[Choices]) -> pd.DataFrame:
    """A row for each split and algorithm, with the hyperparameters that lie ``at_edge``."""

    def edges(choice: Choices) -> list[str]:
        last = {key: stages[-1] for key, stages in choice.tunings.items()}
        return [", ".join(last[key].edges) if key in last else "" for key in choice.algorithms]

    tables = (one.table.assign(split=at, at_edge=edges(one)) for at, one in enumerate(choices))
    return pd.concat(tables)[["split", "algorithm", "settings", "chosen_by", "at_edge"]]


def draw_search(trials: pd.DataFrame, goal: Metric) -> Figure:
    """The best validation score so far against the number of trials, a line for each split."""
    searches = trials.groupby(["dataset", "algorithm"], sort=False)
    figure, axes = panels(-(-len(searches) // 2), 2, height=1.8, sharex=True)
    for ax, ((name, key), rows) in zip(axes.flat, searches, strict=False):
        for _, line in rows.groupby("split"):
            ax.step(line["trial"], line["best_score"], where="post", color=look(key)["color"])
        # The first tries can be very poor, and would flatten all the rest.
        low, high = rows["best_score"].quantile([0.1, 1] if goal.higher_is_better else [0, 0.9])
        if high > low:
            ax.set_ylim(low - (high - low) / 10, high + (high - low) / 10)
        ax.set_title(f"{name_of(key)}, {dataset_name(name)}")
    figure.supxlabel("Trials", fontsize="medium")
    figure.supylabel(f"Best {label_of(goal.name)} on validation data", fontsize="medium")
    return figure


def method(
    task: Any,
    choices: Sequence[Choices],
    goal: Metric,
    cutoff: int,
    trials: int,
    seed: int,
    fits: int = 1,
) -> str:
    """What a reader needs to run the study of one dataset again."""
    return worded("method", task, choices, goal, cutoff, trials, seed, fits)
