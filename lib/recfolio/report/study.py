"""A study as it goes into a paper: its table with its caption, and what tuning chose."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recfolio.core.metric import Metric
from recfolio.evaluation.significance import DECIMALS
from recfolio.report.latex import study_table
from recfolio.report.style import dataset_name, label_of, look, name_of, panels
from recfolio.report.tables import Bold, like_mean, number, wide
from recfolio.report.words import listed, names_of, paragraph
from recfolio.tuning.choice import Choices

KEYS = ["dataset", "cutoff", "metric"]
MOST_COLUMNS = 6  # of numbers with intervals, across a page
STANDINGS = {
    "differs": "It is clearly better than {}.",
    "tied": "It ties with {}: any difference is too small to matter.",
    "tested and not differs and not tied": "The data cannot tell it from {}.",
}


def standing_of(means: pd.DataFrame, tests: pd.DataFrame, direction: int) -> pd.DataFrame:
    names = means["algorithm"]
    a, b = tests["algorithm_a"], tests["algorithm_b"]
    losers = b.where(tests["difference"] * direction > 0, a)[tests["significant"].astype(bool)]
    merit = (means["mean"] * direction).round(DECIMALS).mask(names.isin(losers))
    best = merit == merit.max()
    ours = tests[a.isin(names[best][:1]) | b.isin(names[best][:1])]

    def named_in(rows: pd.DataFrame) -> pd.Series:
        return names.isin([*rows["algorithm_a"], *rows["algorithm_b"]]) & ~best

    tied = named_in(ours[ours["tie"]])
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
        standing_of(rows, tests[(tests[KEYS] == list(key)).all(axis=1)], directions[key[2]])
        for key, rows in means.groupby(KEYS)
    ).sort_index()


def marked(standing: pd.DataFrame, cutoff: int) -> pd.DataFrame:
    """A row for each algorithm and a column for each metric, with the marks of `caption`."""

    def cell(row: Any) -> Any:
        text = number(row.mean) + ("†" if row.differs else "")
        if pd.notna(row.high):
            text += f" ({like_mean(row.low, row.mean)}–{like_mean(row.high, row.mean)})"
        return Bold(text) if row.best else text

    rows = standing[standing["cutoff"] == cutoff]
    cells = pd.Series([cell(row) for row in rows.itertuples()], rows.index, object)
    table = wide(rows, ["dataset", "algorithm"], "metric", cells)
    return table if table["dataset"].nunique() > 1 else table.drop(columns="dataset")


def uncertainty(splits: int, fits: int) -> str:
    """What the intervals and the tests rest on."""
    opening = "Intervals and tests allow for the variation between users"
    if splits > 1:
        return (
            f"{opening}, and for that between the {splits} splits, each with a seed of its own. "
            "Any metric of all the lists together, such as catalog coverage, varies only between "
            "splits, so its interval is approximate."
        )
    seeds = (
        f", and for that between {fits} seeds for each algorithm that depends on its seed."
        if fits > 1
        else ". Each algorithm was fitted once, so a verdict is about these fitted models."
    )
    return (
        f"There is one split. {opening}{seeds} A metric of all the lists together, such as catalog "
        "coverage, is not tested, and its interval is approximate: it comes from leaving out a "
        "twentieth of the users at a time."
    )


def _improvement_note(rows: pd.DataFrame, ablations: pd.DataFrame) -> str:
    gains = rows.dropna(subset="best_baseline")
    tests = [table for table in (gains, ablations) if len(table)]
    if not tests:
        return ""
    ours = name_of(tests[0]["ours"].iloc[0])
    significant = pd.concat(table.dropna(subset="holm_p")["significant"] for table in tests)
    rivals = ["the best baseline, which is underlined"] * bool(len(gains))
    rivals += ["each of its own variants"] * bool(len(ablations))
    return paragraph(
        f"The last rows give the improvement of {ours} over {', and over '.join(rivals)}.",
        "* marks a significant difference." if significant.any() else "",
        "" if significant.all() else "n.s. means not significant.",
    )


def _caption(rows: pd.DataFrame, metrics: Sequence[Metric], paper_note: str | None) -> str:
    for_paper = paper_note is not None
    cases = rows[["splits", "fits"]].drop_duplicates().to_numpy(int)
    splits = cases[:, 0].max()
    tested = set(rows["metric"][rows["tested"]])
    has_dagger = rows["differs"].any()

    lengths = listed(rows["cutoff"].unique())
    datasets = listed(map(dataset_name, rows["dataset"].unique()))
    means = f", as means of {splits} splits" if for_paper and splits > 1 else ""
    marks = ", and nothing is clearly worse than it" if tested else ""
    if has_dagger:
        marks = (
            ", and † marks what is clearly worse than it, by a t-test with Holm's correction "
            "at 0.05"
        )
    said = [f"Results for lists of {lengths} items on {datasets}{means}."]
    said.append(f"The best is in bold{marks}.")
    if rows["high"].notna().any():
        ends = "Small numbers give the distance to each end of" if for_paper else "In brackets is"
        said.append(f"{ends} the 95% interval.")
    if splits > 1 and has_dagger:
        said.append("A large gap can lack a † if it varies much between the splits.")
    said += [paper_note or ""] if for_paper else [uncertainty(*case) for case in cases]
    if untested := [metric.label for metric in metrics if metric.name not in tested]:
        said.append(f"There is no test for {listed(untested)}.")
    if lower := [metric.label for metric in metrics if not metric.higher_is_better]:
        said.append(f"Lower is better for {listed(lower)}.")
    return paragraph(*said)


def caption(standing: pd.DataFrame, cutoff: int, metrics: Sequence[Metric]) -> str:
    return _caption(standing[standing["cutoff"] == cutoff], metrics, paper_note=None)


def latex(
    standing: pd.DataFrame,
    metrics: Sequence[Metric],
    gains: pd.DataFrame | None = None,
    ablations: pd.DataFrame | None = None,
) -> str:
    """As few tables as fit a page. They need only booktabs.

    ``gains`` and ``ablations``, as `improvements` gives them, end each dataset's block.
    """
    cells = standing.assign(best_baseline=None)
    if gains is not None and len(gains):
        cells = standing.merge(gains, "left", KEYS)
    ablations = pd.DataFrame(columns=[*KEYS, "variant"]) if ablations is None else ablations
    across = max(1, MOST_COLUMNS // standing["cutoff"].nunique())
    parts = [metrics[at : at + across] for at in range(0, len(metrics), across)]
    tables = []
    for at, part in enumerate(parts):
        names = [metric.name for metric in part]
        rows, own = (table[table["metric"].isin(names)] for table in (cells, ablations))
        caption = _caption(rows, part, _improvement_note(rows, own))
        tables.append(study_table(rows, own, part, caption, at) + "\n")
    return "".join(tables)


def headline(standing: pd.DataFrame, goal: Metric, cutoff: int) -> Iterator[str]:
    rows = standing[(standing["metric"] == goal.name) & (standing["cutoff"] == cutoff)]
    for name, part in rows.groupby("dataset", sort=False):
        best = part.query("best")
        said = [
            f"On {dataset_name(name)}, the best {goal.label} at {cutoff} is that of",
            f"{names_of(best['algorithm'])}: {number(best['mean'].max())}.",
        ]
        for condition, form in STANDINGS.items():
            if len(others := part.query(condition)):
                said.append(form.format(names_of(others["algorithm"])))
        yield paragraph(*said)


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
