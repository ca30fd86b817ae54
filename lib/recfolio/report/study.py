"""A study as it goes into a paper: its table, its figure and its paragraph of method."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recfolio.algorithms.space import Range, as_text
from recfolio.data.splits import Fold
from recfolio.evaluation.metric import Metric
from recfolio.evaluation.significance import DECIMALS
from recfolio.report.style import label_of, look, name_of, panels, shared_legend
from recfolio.report.tables import Bold, View, number, wide
from recfolio.report.words import counted, listed
from recfolio.tuning import Choices

MARKS = (
    "The best is in bold. † marks a significant difference from it (paired t-test over the "
    "users, with Holm's correction, at 0.05)."
)
KEYS = ["dataset", "cutoff", "metric"]


def standings(means: pd.DataFrame, tests: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    """The means, with whether each is the ``best``, was ``tested`` against it, and ``differs``."""
    means = means[means["metric"].isin([metric.name for metric in metrics])].reset_index(drop=True)
    merit = (means["mean"] * means["metric"].map({m.name: m.direction for m in metrics})).round(
        DECIMALS
    )
    best = merit == merit.groupby([means[key] for key in KEYS]).transform("max")
    leaders = means[best].groupby(KEYS)["algorithm"].first().to_dict()
    verdicts = {
        (*key, frozenset((a, b))): significant
        for *key, a, b, significant in tests[
            [*KEYS, "algorithm_a", "algorithm_b", "significant"]
        ].to_numpy()
    }
    found = [
        verdicts.get((*key, frozenset((name, leaders.get(tuple(key))))))
        for *key, name in means[[*KEYS, "algorithm"]].to_numpy()
    ]
    tested, differs = [one is not None for one in found], [bool(one) for one in found]
    return means.assign(best=best, tested=tested, differs=pd.Series(differs) & ~best)


def marked(standing: pd.DataFrame, cutoff: int, with_intervals: bool = True) -> pd.DataFrame:
    """A row for each algorithm and a column for each metric, with the `MARKS`."""

    def cell(row: Any) -> Any:
        text = number(row.mean) + "†" * row.differs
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
    return (
        f"Lists of {cutoff} on {listed(standing['dataset'].unique())}. {MARKS}"
        + f" Not tested: {listed(untested)}." * bool(untested)
        + f" Lower is better for {listed(lower)}." * bool(lower)
    )


def latex(standing: pd.DataFrame, metrics: Sequence[Metric]) -> str:
    """A table for each cutoff, which needs only booktabs."""
    return "\n".join(
        View.of(marked(standing, at, False), caption(standing, at, metrics)).to_latex(fit=False)
        for at in standing["cutoff"].unique()
    )


def headline(standing: pd.DataFrame, goal: Metric, cutoff: int) -> Iterator[str]:
    rows = standing[(standing["metric"] == goal.name) & (standing["cutoff"] == cutoff)]
    for name, part in rows.groupby("dataset", sort=False):
        best, close = part[part["best"]], part[part["tested"] & ~part["differs"] & ~part["best"]]
        winners, value = listed(map(name_of, best["algorithm"])), number(best["mean"].max())
        said = f"On {name}, the best {goal.label} at {cutoff} is that of {winners}: {value}."
        if len(close):
            said += (
                f" Not significantly different from it: {listed(map(name_of, close['algorithm']))}."
            )
        elif len(best) == 1 and part["differs"].sum() == len(part) - 1 > 0:
            said += " Every other algorithm differs from it significantly."
        yield said


def draw_means(means: pd.DataFrame, cutoff: int, metrics: Sequence[Metric]) -> Figure:
    """A panel for each dataset and metric, with a point and an interval for each algorithm."""
    datasets, across = (
        means[means["cutoff"] == cutoff].groupby("dataset", sort=False),
        min(3, len(metrics)),
    )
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
    datasets = trials.groupby("dataset", sort=False)
    figure, (axes,) = panels(1, len(datasets), height=3.6)
    for ax, (name, rows) in zip(axes, datasets, strict=False):
        for (key, _), line in rows.groupby(["algorithm", "split"], sort=False):
            style = look(key) | {"markevery": [-1], "lw": 1.2, "drawstyle": "steps-post"}
            ax.plot(line["trial"], line["best_score"], **style)
        # The first tries can be very poor, and would flatten all the rest.
        low, high = rows["best_score"].quantile([0.06, 1] if goal.higher_is_better else [0, 0.94])
        if high > low:
            ax.set_ylim(low - (high - low) / 10, high + (high - low) / 10)
        ax.locator_params("x", integer=True)
        ax.set(title=name, xlabel="Trials", ylabel=f"Best {label_of(goal.name)} on validation data")
    shared_legend(figure)
    return figure


def _hyperparameters(key: str, choices: Sequence[Choices]) -> list[str]:
    ran = [one.algorithms[key] for one in choices]
    if key not in choices[0].tunings:
        values = "; ".join(dict.fromkeys(one.describe() for one in ran))
        return [f"{name_of(key)} was not tuned, and ran with {values}."] * bool(values)
    space: Mapping[str, Any] = choices[0].tunings[key][-1].grid
    free = [name for name, tried in space.items() if isinstance(tried, Range) or len(tried) > 1]
    choice = {name: " / ".join(str(getattr(one, name)) for one in ran) for name in free}
    parts = (f"{name} {as_text(space[name])}, choosing {choice[name]}" for name in free)
    fixed = [
        f"{name}={value}"
        for name, value in vars(ran[0]).items()
        if name in ran[0].search_space and name not in free
    ]
    return [f"{name_of(key)} searched {'; '.join(parts)}{f', with {listed(fixed)}' * bool(fixed)}."]


def method(
    task: Any, choices: Sequence[Choices], goal: Metric, cutoff: int, trials: int, seed: int
) -> str:
    """What a reader needs to run the study again."""
    ranked = "items" if task.splits[0].train.repeatable else "unseen items"
    said = [task.method, f"The seed is {seed}. All {ranked} are ranked."]
    if choices[0].tunings:
        inner = task.validations[0]
        held = f"a random 1/{inner.folds} of it" if isinstance(inner, Fold) else "its latest part"
        said.append(
            f"Hyperparameters were tuned inside each training set, for {goal.label} at {cutoff} on "
            f"{held}, by Optuna's tree-structured Parzen estimator "
            f"with {counted(trials, 'trial')} for each algorithm, or fewer "
            "where those cover its whole space."
            + " A slash parts the splits' choices."
            * (len(choices) > 1)
        )
    for key in choices[0].algorithms:
        said += _hyperparameters(key, [one for one in choices if key in one.algorithms])
    if task.lists:
        said.append(f"The lists of {listed(task.lists)} were made elsewhere.")
    over = "splits" if task.splits[1:] else "users"
    said.append(
        f"Intervals are Student's at 95%, over the {over}. Pairs are compared by paired "
        "t-tests over the users, each counted once, with Holm's correction for each "
        "metric and cutoff."
    )
    return " ".join(said)
