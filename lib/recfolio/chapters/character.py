"""Notebook 06: how far settings of about the same accuracy differ in what they show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recfolio import paper
from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.core.splits import Splitter
from recfolio.evaluation.catalog import REACH_METRICS
from recfolio.evaluation.significance import significance
from recfolio.evaluation.summaries import comparisons, intervals
from recfolio.notebook.page import Page
from recfolio.paper.protocols import StudyData
from recfolio.report.reach import ceilings
from recfolio.report.study import chosen, headline, standings
from recfolio.report.style import (
    dataset_name,
    label_of,
    log_axis,
    look,
    name_of,
    panels,
    shared_legend,
)
from recfolio.tuning.choice import Choices

REACH = "catalog_coverage_pct"
BASELINES = ["popular", "random"]
STRICT_MARGIN = 0.02
LEAST_GROUP = 10  # users


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The study on one dataset."""

    prepared: StudyData
    validation: Sequence[Splitter]
    choices: Choices
    results: Results  # of the settings that tuning chose
    near_best: pd.DataFrame  # on the test set, by algorithm and trial


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    runs: list[Run]
    goal: Metric
    measures: Sequence[Metric]
    added: Sequence[Metric]  # the metrics that the reader asked for
    margin: float
    n: int
    seed: int
    seeds: int

    def gather(self, table_of: Callable[[Run], pd.DataFrame]) -> pd.DataFrame:
        """One table from all the datasets."""
        tables = (run.prepared.labelled(table_of(run)) for run in self.runs)
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.gather(lambda run: paper.table2(run.results))

    @cached_property
    def searched(self) -> pd.DataFrame:
        return self.gather(lambda run: run.choices.curves)

    @cached_property
    def near_best(self) -> pd.DataFrame:
        near = self.gather(lambda run: run.near_best)
        near = near.drop(columns=["split", "cutoff", "short_lists"])
        near[["algorithm", "trial"]] = near["algorithm"].to_list()
        return near.assign(kind=np.where(near["trial"] == 0, "paper", "near the best"))

    def key_figures(self) -> dict[str, float]:
        first = self.runs[0].prepared.name
        figures = {}
        for row in paper.table2(self.runs[0].results).itertuples():
            if row.algorithm not in BASELINES:
                whose = f"{name_of(row.algorithm)} on {dataset_name(first)}"
                figures[f"Catalog coverage of the tuned {whose} (%)"] = row.catalog_coverage_pct
        if len(self.searched):
            for row in self.near_best.query("kind == 'paper' and dataset == @first").itertuples():
                label = f"Catalog coverage of {name_of(row.algorithm)} at the paper's setting (%)"
                figures[label] = row.catalog_coverage_pct
            reach = self.near_best.query("kind != 'paper'").groupby(["dataset", "algorithm"])[REACH]
            label = (
                f"Widest over narrowest coverage among settings within {self.margin:.0%} of one "
                "algorithm's best, at most"
            )
            figures[label] = (reach.max() / reach.min()).max()
        return figures


def show_tuned(page: Page, study: Study) -> None:
    for run in study.runs:
        page.skip(run.choices.skipped, run.prepared.name)
    summary = study.summary
    tests = study.gather(lambda run: comparisons(run.results, study.margin))
    others = [metric.name for metric in study.measures if not metric.is_accuracy]
    page.save("beyond", summary)
    page.save("beyond_accuracy", summary[["dataset", "algorithm", *others, "source"]])
    page.save("beyond_significance", study.gather(lambda run: significance(run.results.per_user)))
    page.save("beyond_tests", tests)
    page.save("beyond_settings", study.gather(lambda run: chosen([run.choices])))

    brief = ["algorithm", "settings", "ndcg", *REACH_METRICS, "long_tail_share", "gini"]
    brief += [metric.name for metric in study.added if metric.name not in brief]
    for run in study.runs:
        name = run.prepared.name
        rows = summary[summary["dataset"] == name]
        caption = f"The tuned algorithms on the test set of {name}. {ceilings({name: run.results})}"
        page.table(f"beyond_{name}", rows, caption, rows[brief])
    standing = standings(study.gather(lambda run: intervals(run.results)), tests, [study.goal])
    page.findings(headline(standing, study.goal, study.n))


def draw_ranges(page: Page, study: Study) -> None:
    if study.searched.empty:
        return
    near, goal = study.near_best, study.goal
    page.save("near_best", near)
    figure, (axes,) = panels(1, len(study.runs), height=2.9, sharex=True)
    for ax, (name, rows) in zip(axes, near.groupby("dataset", sort=False), strict=False):
        tuned = study.summary[study.summary["dataset"] == name].set_index("algorithm")
        labels = []
        for y, (key, points) in enumerate(rows.groupby("algorithm", sort=False)):
            colour, own = look(key)["color"], points.query("kind != 'paper'")[REACH]
            ax.plot([own.min(), own.max()], [y, y], lw=12, alpha=0.3, color=colour)
            ax.plot(own, [y] * len(own), "|", ms=10, color=colour)
            ax.plot(tuned.at[key, REACH], y, "ko", ms=7, label="The setting that tuning chose")
            for value in points.query("kind == 'paper'")[REACH]:
                ax.plot(value, y, "ko", ms=7, mfc="white", label="The paper's setting")
            labels.append(f"{name_of(key)}\n{goal.label} {tuned.at[key, goal.name]:.3f}")
        ax.set_yticks(range(len(labels)), labels)
        ax.set(title=dataset_name(name), xlabel="Catalog coverage (%)")
        ax.set_ylim(len(labels) - 0.5, -0.5)
    axes[0].set_xlim(left=0)
    shared_legend(figure)
    caption = (
        f"Each tick is a setting that came within {study.margin:.0%} of that algorithm's best "
        "during tuning, measured on the test set. The accuracy under a name is that of the chosen "
        "setting."
    )
    page.figure("character", figure, caption, lead=True, tables=["near_best", "beyond"])

    settings = near.query("kind != 'paper'").groupby(["dataset", "algorithm"], sort=False)
    ends = (settings[list(REACH_METRICS)].agg(end).map("{:.1f}".format) for end in ("min", "max"))
    caption = "The range of those settings, by all three measures of notebook 03."
    page.show(next(ends) + " to " + next(ends), caption, tables=["near_best"])


def shortfalls(searched: pd.DataFrame, goal: Metric) -> pd.Series:
    """How far each trial's score is from its algorithm's best, as a share of that."""
    merit = searched["score"] * goal.direction
    best = merit.groupby([searched["dataset"], searched["algorithm"]]).transform("max")
    return (best - merit) / best.abs()


def _ends(close: pd.DataFrame, tested: pd.DataFrame) -> pd.DataFrame:
    """Each algorithm's narrowest and widest setting, as the validation data has them."""
    tested = tested.set_index(["algorithm", "trial"])
    ends = []
    for key, settings in close.groupby("algorithm", sort=False):
        reach = settings.set_index("trial")[REACH]
        strict = settings[REACH][settings["shortfall"] <= STRICT_MARGIN]
        two = tested.loc[[(key, reach.idxmin()), (key, reach.idxmax())]].reset_index()
        two["end"] = "narrowest", "widest"
        two["near_best"] = len(settings)
        two["on_validation"] = reach.min(), reach.max()
        two["within_2_pct"] = strict.min(), strict.max()
        ends.append(two.drop(columns=["trial", "kind", "protocol", "source"]))
    return pd.concat(ends) if ends else pd.DataFrame()


def show_margins(page: Page, study: Study) -> None:
    if study.searched.empty:
        return
    trials = study.searched.assign(shortfall=shortfalls(study.searched, study.goal))
    page.save("character_trials", trials)
    close = trials[trials["shortfall"] <= study.margin]

    def ends_of(run: Run) -> pd.DataFrame:
        tables = close, study.near_best
        return _ends(*(table[table["dataset"] == run.prepared.name] for table in tables))

    character = study.gather(ends_of)
    headers = {"on_validation": "Usual margin", "within_2_pct": "Stricter margin"}
    texts = character[list(headers)].map("{:.1f}".format).rename(columns=headers)
    rows = texts.groupby([character["dataset"], character["algorithm"]], sort=False)
    caption = (
        "The range of catalog coverage in percent, on validation data, within the usual margin of "
        f"{study.margin:.0%} and within a stricter margin of {STRICT_MARGIN:.0%}."
    )
    page.table("character", character, caption, rows.agg(" to ".join))


def _lines(table: pd.DataFrame, x: str, x_label: str, columns: list[str]) -> Figure:
    """A column of panels for each dataset, and a line for each algorithm."""
    datasets = table.groupby("dataset", sort=False)
    figure, axes = panels(len(columns), len(datasets), height=2, sharex=True)
    for stack, (name, rows) in zip(axes.T, datasets, strict=True):
        for ax, column in zip(stack, columns, strict=True):
            for key, line in rows.groupby("algorithm", sort=False):
                ax.plot(line[x], line[column], **look(key))
            ax.set_ylabel(label_of(column))
        stack[0].set_title(dataset_name(name))
        stack[-1].set_xlabel(x_label)
    return figure


def draw_iknn_sweep(page: Page, swept: pd.DataFrame) -> None:
    """``swept`` has a row for each dataset and k, with k in the place of the algorithm."""
    swept = swept.rename(columns={"algorithm": "k"}).drop(columns="settings")
    page.save("iknn_sweep", swept)
    figure = _lines(swept.assign(algorithm="iknn"), "k", "IKNN's neighbours, k", ["f1", REACH])
    log_axis(figure.axes[-1], "x")
    caption = "IKNN's accuracy and coverage against its number of neighbours."
    page.figure("iknn_sweep", figure, caption)


def by_taste(results: Results) -> pd.DataFrame:
    """The means of each third of the users, by the mean popularity of their own items."""
    known = results.split().train
    pairs, share = known.to_frame(), pd.Series(100 * known.item_counts / len(known), known.items)
    own = pairs["item"].map(share).groupby(pairs["user"]).mean().rename("own_popularity_pct")
    third = np.minimum((3 * own.round(12).rank(pct=True)).astype(int), 2)
    group = pd.Categorical.from_codes(third, ["niche", "middle", "mainstream"])
    users = results.per_user.join(own.to_frame().assign(group=group), on="user")
    users["algorithm"] = pd.Categorical(users["algorithm"], results.names)
    cells = users.groupby(["algorithm", "group"], observed=True)
    means = cells[["precision", "recall", "ndcg", "popularity_pct", "own_popularity_pct"]].mean()
    means = means.eval("popularity_lift = popularity_pct / own_popularity_pct")
    return means.assign(users=cells.size()).reset_index().astype({"algorithm": str, "group": str})


def draw_user_groups(page: Page, study: Study) -> None:
    groups = study.gather(lambda run: by_taste(run.results))
    page.save("user_groups", groups)
    drawn = ["ndcg", "recall", "popularity_lift"]
    groups.loc[groups["users"] < LEAST_GROUP, drawn] = np.nan
    if len(personalised := groups[~groups["algorithm"].isin(BASELINES)]):
        figure = _lines(personalised, "group", "Users, by taste", drawn)
        shared_legend(figure)
        caption = (
            "Niche and mainstream users. Popularity lift is how many times as popular a list is as "
            "the user's own choices."
        )
        page.figure("user_groups", figure, caption)
