"""Notebook 07: a fair contest of tuned algorithms, from its table to its advice."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recfolio.algorithms.space import as_text
from recfolio.chapters import ranks
from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.evaluation.groups import by_group, exposures, user_groups
from recfolio.evaluation.summaries import comparisons, intervals, tested_values
from recfolio.hyperparameters import Range
from recfolio.notebook.page import Page
from recfolio.report import study as tables
from recfolio.report.advice import Advice, require_row
from recfolio.report.groups import draw_exposure, draw_groups, legend_of
from recfolio.report.improvement import improvements
from recfolio.report.method import write_method
from recfolio.report.reach import ceilings
from recfolio.report.style import dataset_name, label_of, look, name_of, panels
from recfolio.report.tables import by_dataset
from recfolio.report.words import listed
from recfolio.study.experiment import experiment
from recfolio.study.tasks import Task
from recfolio.tuning.choice import Choices, Entrant

STAGES = {
    "1. Try each setting": {"Learn": 64, "Validate": 16, "Locked away": 20},
    "2. Take the best": {"Learn": 80, "Test": 20},
}
FILLS = {"Learn": "#BBDCF0", "Validate": "#A8DCCB", "Locked away": "#E3E8EC", "Test": "#F5C56B"}


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    runs: dict[Task, Results]
    choices: dict[Task, list[Choices]]  # for each split
    asked_for: Collection[str]  # the rows that did not join by themselves
    ours: str | None
    baseline: str | None
    goal: Metric
    cutoff: int
    reported: Sequence[Metric]
    margin: float
    trials: int
    seed: int
    per_user: bool
    title: str | None

    @cached_property
    def means(self) -> pd.DataFrame:
        return by_dataset({task.name: intervals(one) for task, one in self.runs.items()})

    @cached_property
    def tests(self) -> pd.DataFrame:
        return by_dataset(
            {task.name: comparisons(one, self.margin, self.ours) for task, one in self.runs.items()}
        )

    @cached_property
    def standing(self) -> pd.DataFrame:
        return tables.standings(self.means, self.tests, self.reported)

    def on_goal(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["metric"] == self.goal.name) & (table["cutoff"] == self.cutoff)]

    def key_figures(self) -> dict[str, float]:
        first = next(iter(self.runs)).name
        means = self.on_goal(self.means).set_index(["dataset", "algorithm"])["mean"][first]
        figures = {
            f"{self.goal.label} of {name_of(key)} on {dataset_name(first)}": mean
            for key, mean in means.items()
        }
        if self.ours in means and self.goal.higher_is_better and (means > 0).all():
            ours = name_of(self.ours)
            if "popular" in means:
                figures[f"{ours} as a multiple of Most Popular"] = (
                    means[self.ours] / means["popular"]
                )
            figures[f"Shortfall of {ours} from the best (%)"] = (
                100 - 100 * means[self.ours] / means.max()
            )
        return figures


def name_rows(
    page: Page, entered: dict[Task, dict[str, Entrant]], ours: str | None, labels: object
) -> None:
    """Check that ``ours`` and the ``labels`` name rows of the study, and apply the labels."""
    rows = list(dict.fromkeys(key for task, own in entered.items() for key in (*own, *task.lists)))
    require_row("ours", ours, rows)
    page.label(labels, [*rows, "purchases"], list(entered))


def draw_stages(page: Page) -> None:
    figure, ((ax,),) = panels(1, 1, height=1.1)
    for stage, parts in STAGES.items():
        ends = np.cumsum(list(parts.values()))
        for (part, share), end in zip(parts.items(), ends, strict=True):
            bar = ax.barh(stage, share, left=end - share, color=FILLS[part], ec="white")
            ax.bar_label(bar, [part], label_type="center")
    ax.set(xticks=[], ylim=(1.5, -0.5), frame_on=False)
    ax.grid(False)
    page.draw(figure, "What each part of the likes is used for, in every split.")


def draw_differences(page: Page, study: Study) -> None:
    """Each algorithm's difference from ours or the example, or else from the best."""
    for task, (first, *_) in study.choices.items():
        page.skip(first.skipped, task.name)
    goal, standing = study.goal, study.on_goal(study.standing)
    figure, axes = panels(len(study.runs), 1, height=0.7 + 0.3 * standing["algorithm"].nunique())
    for (ax,), (name, rows) in zip(axes, standing.groupby("dataset", sort=False), strict=True):
        rows = rows.sort_values(["best", "mean"], ascending=[False, not goal.higher_is_better])
        own_row = rows[rows["algorithm"] == (study.ours or "second_look")]
        anchor = (own_row if len(own_row) else rows).iloc[0]
        pairs = study.on_goal(study.tests[study.tests["dataset"] == name])
        for at, row in enumerate(rows.itertuples()):
            both = {row.algorithm, anchor["algorithm"]}
            test = pairs[pairs[["algorithm_a", "algorithm_b"]].isin(both).all(axis=1)]
            half = ((test["high"] - test["low"]) / 2).fillna(0).sum()
            colour = look(row.algorithm)["color"]
            fill = colour if test["significant"].any() else "white"
            gap = row.mean - anchor["mean"]
            ax.errorbar(gap, at, xerr=half, marker="o", ms=6, color=colour, mfc=fill)
        ax.axvline(0, color="grey", lw=1)
        ax.set_yticks(range(len(rows)), map(name_of, rows["algorithm"]))
        ax.set(title=dataset_name(name), ylim=(len(rows) - 0.5, -0.5))
        ax.set_xlabel(f"Difference in {goal.label} from {name_of(anchor['algorithm'])}")
    caption = (
        "Each algorithm against one, with the 95% interval of the difference. A filled point is a "
        "clear difference. That verdict allows for the number of comparisons, so it is stricter "
        "than the interval."
    )
    page.figure("study_differences", figure, caption, lead=True, tables=["study_tests"])


def show_tables(page: Page, study: Study) -> None:
    """Show the table, and save it with the tests, the splits and the lists."""
    means, standing, reported = study.means, study.standing, study.reported
    wanted = [metric.name for metric in reported]
    for task, results in study.runs.items():
        page.export(f"{task.name}-study", results, task.validations)  # for other tools to train on
    page.save("study_tests", study.tests[study.tests["metric"].isin(wanted)])
    if study.per_user:
        users = {task.name: results.per_user for task, results in study.runs.items()}
        page.save("study_per_user", by_dataset(users))

    every = {key: one for run in study.runs.values() for key, one in run.algorithms[0].items()}
    gains, ablations = improvements(study.ours, every, means, study.tests, reported)
    shown = tables.marked(standing, study.cutoff)
    latex = tables.latex(standing, reported, gains, ablations)
    caption = tables.caption(standing, study.cutoff, reported)
    if "hit_coverage_pct" in wanted:
        caption += " " + ceilings({task.name: results for task, results in study.runs.items()})
    page.table("study", means[means["metric"].isin(wanted)], caption, shown, latex, lead=True)
    page.findings(tables.headline(standing, study.goal, study.cutoff))

    ours = name_of(study.ours)
    if len(gains):
        shown = gains.drop(columns=["ours", "has_variants"])
        shown["best_baseline"] = shown["best_baseline"].map(name_of)
        caption = f"The improvement of {ours} over the best baseline, as a share of it."
        page.table("study_improvement", gains, caption, shown)
    if len(ablations):
        shown = ablations.drop(columns="ours").assign(variant=ablations["variant"].map(name_of))
        caption = f"The ablation: the improvement of {ours} over each of its variants."
        page.table("study_ablation", ablations, caption, shown)


def advise(page: Page, study: Study) -> None:
    advice = Advice(page, [study.goal, *study.reported], study.cutoff, study.margin, study.ours)
    for task, results in study.runs.items():
        advice.on_study(task, results, study.standing, study.baseline)
    advice.show(study.title)


def _searches(choices: list[Choices]) -> Iterator[tuple[tuple[str, str, str], str]]:
    """Each algorithm, hyperparameter and search space, with the values that the splits chose."""
    first = choices[0]
    for key, algorithm in first.algorithms.items():
        space = first.tunings[key][-1].grid if key in first.tunings else {}
        for name in dict.fromkeys([*space, *algorithm.search_space]):
            ran = [str(getattr(one.algorithms[key], name)) for one in choices]
            tried = space.get(name, ())
            if isinstance(tried, Range) or len(tried) > 1:
                yield (key, name, as_text(tried).removeprefix("in ")), " / ".join(ran)
            else:
                yield (key, name, "not tuned"), " / ".join(ran) if len(set(ran)) > 1 else ran[0]


def describe_method(page: Page, study: Study) -> None:
    found = {dataset_name(task.name): dict(_searches(own)) for task, own in study.choices.items()}
    rows = dict.fromkeys(row for values in found.values() for row in values)
    spaces = pd.DataFrame(
        [[*row, *(values.get(row, "") for values in found.values())] for row in rows],
        columns=["algorithm", "hyperparameter", "search_space", *found],
    )
    write_method(
        page,
        study.choices,
        spaces,
        goal=study.goal,
        cutoff=study.cutoff,
        trials=study.trials,
        seed=study.seed,
        fits=study.means["fits"].max(),
        ours=study.ours,
    )


def show_searches(page: Page, study: Study) -> None:
    searched = by_dataset(
        {
            task.name: pd.concat(one.curves.assign(split=at) for at, one in enumerate(own))
            for task, own in study.choices.items()
        }
    )
    page.save("study_trials", searched)
    if len(searched):
        caption = "The best validation score so far, in each search. Each panel has its own scale."
        figure = tables.draw_search(searched, study.goal)
        page.figure("study_search", figure, caption, tables=["study_trials"])

    chosen = by_dataset({task.name: tables.chosen(own) for task, own in study.choices.items()})
    shown = chosen.query("settings != '' and split == 0").drop(columns=["split", "chosen_by"])
    page.table("study_settings", chosen, "The hyperparameters chosen in the first split.", shown)
    if len(at_edge := chosen.query("at_edge != ''")):
        cases = listed((at_edge["algorithm"].map(name_of) + "'s " + at_edge["at_edge"]).unique())
        page.findings(
            f"Chosen at the edge of its range in some split, so perhaps too weak: {cases}."
        )


def draw_users_and_items(page: Page, study: Study) -> None:
    by_user = next(iter(study.runs.values())).per_user
    judged = study.goal.name if study.goal.name in by_user else "precision"
    served, exposed = {}, {}
    for task, results in study.runs.items():
        known = task.splits[0].train
        users = tested_values(results, judged, study.cutoff)
        served[task.name] = by_group(users, user_groups(known, task.dataset.users))
        lists = {key: results.lists(key).top(study.cutoff) for key in results.algorithms[0]}
        exposed[task.name] = exposures(lists, known)
    groups, shares = by_dataset(served), by_dataset(exposed)
    page.save("study_groups", groups.assign(metric=judged))
    page.save("study_exposure", shares)

    lines = legend_of(groups)
    caption = f"Accuracy by kind of user. Compare the algorithms within a row. {lines}"
    page.figure("study_groups", draw_groups(groups, label_of(judged)), caption)
    caption = (
        "Each kind of item's share of the lists in the first split. A point to the right of its "
        f"bar is recommended more than users choose it. {lines}"
    )
    page.figure("study_exposure", draw_exposure(shares), caption)


def _times(study: Study, task: Task) -> pd.DataFrame:
    rows = []
    for at, choice in enumerate(study.choices[task]):
        for key, algorithm in choice.algorithms.items():
            seconds = study.runs[task].measured[at, key].seconds
            if seconds is None:  # it shared its fit with a variant, so it is timed alone
                lengths = study.runs[task].cutoffs
                alone = experiment(
                    None, [task.splits[at]], [algorithm], lengths, ["ndcg"], study.seed
                )
                seconds = alone.measured[0, algorithm.key].seconds
            rows.append([key, at, *(seconds or ())])
    return pd.DataFrame(rows, columns=["algorithm", "split", "fit_seconds", "recommend_seconds"])


def show_times(page: Page, study: Study) -> None:
    times = by_dataset({task.name: _times(study, task) for task in study.runs})
    typical = times.drop(columns="split").groupby(["dataset", "algorithm"], sort=False).median()
    caption = "Fit seconds and recommend seconds, for all users: the median over the splits."
    page.table("study_times", times, caption, typical)


def draw_ranks(page: Page, study: Study) -> None:
    across = study.on_goal(study.means).pivot(index="dataset", columns="algorithm", values="mean")
    if "purchases" not in study.asked_for:  # as a near copy of Most Popular, it would move p
        across = across.drop(columns="purchases", errors="ignore")
    across = across.dropna(axis=1)
    if ranks.can_be_ranked(across):
        table = ranks.mean_ranks(across, study.goal.higher_is_better)
        page.save("study_friedman", table)
        name = "study_critical_difference"
        ranks.draw_ranks(page, name, across, table, "study_friedman", study.goal.label)
