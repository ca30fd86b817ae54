"""A study as it goes into a paper: its table, its figure and its paragraph of method."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recfolio.algorithms.space import Range, as_text
from recfolio.evaluation.metric import Metric
from recfolio.evaluation.significance import DECIMALS
from recfolio.report._sentences import worded
from recfolio.report.style import label_of, look, name_of, panels
from recfolio.report.tables import Bold, View, number, wide
from recfolio.report.words import counted, listed
from recfolio.tuning.choice import Choices
from recfolio.tuning.search import AT_RANDOM

MARKS = (
    "The best is in bold, and † marks what is clearly worse than it, by a t-test with Holm's "
    "correction at 0.05. ± gives the 95% interval."
)
_SAMPLERS = {
    "": "over a grid",
    "grid": "that covered every setting",
    "random": "drawn at random",
    "tpe": f"by Optuna's tree-structured Parzen estimator, the first {AT_RANDOM} at random",
}
KEYS = ["dataset", "cutoff", "metric"]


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


def marked(standing: pd.DataFrame, cutoff: int, with_intervals: bool = True) -> pd.DataFrame:
    """A row for each algorithm and a column for each metric, with the `MARKS`."""

    def cell(row: Any) -> Any:
        text = number(row.mean) + ("†" if row.differs else "")
        if with_intervals and row.high == row.high:
            text += f" ± {(row.high - row.low) / 2:.{len(number(row.mean).partition('.')[2])}f}"
        return Bold(text) if row.best else text

    rows = standing[standing["cutoff"] == cutoff]
    cells = pd.Series([cell(row) for row in rows.itertuples()], rows.index, object)
    table = wide(rows, ["dataset", "algorithm"], "metric", cells)
    return table if table["dataset"].nunique() > 1 else table.drop(columns="dataset")


def caption(standing: pd.DataFrame, cutoff: int, metrics: Sequence[Metric]) -> str:
    lower = [metric.label for metric in metrics if not metric.higher_is_better]
    tested = set(standing["metric"][standing["tested"]])
    untested = [metric.label for metric in metrics if metric.name not in tested]
    said = [f"Lists of {cutoff} on {listed(standing['dataset'].unique())}. {MARKS}"]
    cases = standing.reindex(columns=["splits", "fits"]).dropna().drop_duplicates()
    said += [worded("uncertainty", *case) for case in cases.to_numpy(int)]
    said += [f"There is no test for {listed(untested)}."] if untested else []
    return " ".join([*said, f"Lower is better for {listed(lower)}."] if lower else said)


def latex(standing: pd.DataFrame, metrics: Sequence[Metric]) -> str:
    """A table for each cutoff, which needs only booktabs."""
    return "\n".join(
        View.of(marked(standing, at), caption(standing, at, metrics)).to_latex(False, f"study-{at}")
        for at in standing["cutoff"].unique()
    )


def headline(standing: pd.DataFrame, goal: Metric, cutoff: int) -> Iterator[str]:
    rows = standing[(standing["metric"] == goal.name) & (standing["cutoff"] == cutoff)]
    for name, part in rows.groupby("dataset", sort=False):
        unclear = part["tested"] & ~part["differs"] & ~part["tied"]
        kinds = (part["algorithm"][part[kind]] for kind in ("best", "differs", "tied"))
        names = [
            listed(map(name_of, keys)) * bool(len(keys))
            for keys in (*kinds, part["algorithm"][unclear])
        ]
        yield worded(
            "headline", name, goal, cutoff, number(part["mean"][part["best"]].max()), *names
        )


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
            ax.set(title=f"{metric.label}, {name}", xlabel=f"{better} is better")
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
        ax.set_title(f"{name_of(key)}, {name_of(name)}")
    figure.supxlabel("Trials", fontsize="medium")
    figure.supylabel(f"Best {label_of(goal.name)} on validation data", fontsize="medium")
    return figure


def _hyperparameters(key: str, choices: Sequence[Choices]) -> list[str]:
    ran = [one.algorithms[key] for one in choices]
    if key not in choices[0].tunings:
        values = "; ".join(dict.fromkeys(one.describe() for one in ran))
        return [f"{name_of(key)} was not tuned, and ran with {values}."] * bool(values)
    tuning = choices[0].tunings[key][-1]
    space, count = tuning.grid, counted(len(tuning.curve), "trial")
    free = [name for name, tried in space.items() if isinstance(tried, Range) or len(tried) > 1]
    choice = {name: " / ".join(str(getattr(one, name)) for one in ran) for name in free}
    parts = [f"{name} {as_text(space[name])}, choosing {choice[name]}" for name in free]
    held = [name for name in ran[0].search_space if name not in free]
    parts += [f"with {name} fixed at {getattr(ran[0], name)}" for name in held]
    return [f"In {count} {_SAMPLERS[tuning.sampler]}, {name_of(key)} searched {'; '.join(parts)}."]


def method(
    task: Any,
    choices: Sequence[Choices],
    goal: Metric,
    cutoff: int,
    trials: int,
    seed: int,
    fits: int = 1,
) -> str:
    """What a reader needs to run the study again."""
    said: list[str] = []
    for key, algorithm in choices[0].algorithms.items():
        said += [f"{key} is an instance of {type(algorithm).__name__}."] * (key != algorithm.key)
        said += _hyperparameters(key, [one for one in choices if key in one.algorithms])
    return worded("method", task, choices, goal, cutoff, trials, seed, fits, said)
