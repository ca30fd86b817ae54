"""Notebook 08: what a re-ranker's coverage costs, the setting to take, and who pays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from recfolio.algorithms.reranking import Reranker
from recfolio.core.algorithm import Algorithm
from recfolio.core.knn import IKNN
from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.evaluation.catalog import as_metrics
from recfolio.evaluation.groups import by_group, exposures, user_groups
from recfolio.evaluation.requirement import Requirement
from recfolio.evaluation.summaries import intervals, tested_values
from recfolio.notebook.page import Page
from recfolio.report.advice import CHOICE, MOST_ACCURATE, PRESENT, Advice
from recfolio.report.groups import draw_exposure, draw_groups, legend_of
from recfolio.report.reach import ceilings, found_bars
from recfolio.report.style import dataset_name, label_of, look, name_of, panels, shared_legend
from recfolio.report.tables import by_dataset, interval, number, wide
from recfolio.study.tasks import Task

REACH = "catalog_coverage_pct"
ITS_BASE = "Its base"
BEST_VALIDATED = "Best on validation data"
Setting = tuple[str, str, float]  # a base, its re-ranker or dial, and the value


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The study on one dataset. Its tables have a row for each setting."""

    task: Task
    bases: dict[str, Algorithm]
    validated: pd.DataFrame
    chosen: Setting
    most_accurate: Setting
    final: Results  # the test of those two, of the chosen one's base and of the present system
    curves: pd.DataFrame  # on the test set
    command: str  # which makes the chosen lists for all users


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    runs: list[Run]
    rerankers: Mapping[str, type[Reranker]]
    strengths: Sequence[float]
    goal: Metric
    requirements: Sequence[Requirement]
    needed: Sequence[Metric]  # the goal, and the metrics of the requirements
    user: str | None  # whose lists to show
    margin: float
    n: int
    seed: int
    title: str | None

    def named(self, name: str) -> Iterator[tuple[str, Run]]:
        """Each run, with the name of its figure."""
        for at, run in enumerate(self.runs):
            yield f"{name}_{run.task.name}" if at else name, run

    def in_words(self, setting: Setting) -> str:
        key, name, value = setting
        if name not in self.rerankers:
            return f"{name_of(key)} at {name} = {value:g}"
        if not value:
            return name_of(key)
        return f"{name_of(key)} with {name_of(name)} at strength {value:g}"

    def key_figures(self) -> dict[str, float]:
        run, goal = self.runs[0], self.goal.name
        curves = run.curves.set_index(["algorithm", "reranker", "strength"])
        figures = {}
        for setting in ((next(iter(run.bases)), "mmr", 0.3), run.chosen):
            start = setting[0], "mmr", 0
            if setting in curves.index and start in curves.index and curves.at[start, goal] > 0:
                name = self.in_words(setting) + " (the choice)" * (setting == run.chosen)
                figures[f"Catalog coverage of {name_of(start[0])} (%)"] = curves.at[start, REACH]
                figures[f"Catalog coverage of {name} (%)"] = curves.at[setting, REACH]
                cost = 100 - 100 * curves.at[setting, goal] / curves.at[start, goal]
                figures[f"{self.goal.label} that {name} gives up (%)"] = cost
        return figures


def _plot_curves(ax: Axes, study: Study, run: Run, aim: str) -> pd.DataFrame:
    """The first base's curves, whose rows are returned."""
    goal, key = study.goal, run.curves["algorithm"].iloc[0]
    own = run.curves[run.curves["algorithm"] == key]
    for name, line in own.groupby("reranker", sort=False):
        style: dict[str, Any]
        if name in study.rerankers:
            style = look(name) | {"marker": "o"}
        else:
            style = look(key) | {"label": f"Its own dial, {name}", "ls": ":"}
        ax.plot(line[aim], line[goal.name], **style)
    start = own.query("reranker == 'mmr' and strength == 0")
    ax.plot(start[aim], start[goal.name], "ko", mfc="none", ms=12, label=f"{name_of(key)} as it is")
    ax.set(xlabel=label_of(aim), ylabel=f"Accuracy ({goal.label})")
    if (peak := own[goal.name].max()) > 0:  # nobody would give up more
        ax.set_ylim(0.7 * peak, 1.04 * peak)
    return own


def draw_curves(page: Page, study: Study) -> None:
    points = by_dataset({run.task.name: run.curves for run in study.runs})
    is_reranked = points["reranker"].isin(study.rerankers)
    dials = points[~is_reranked].rename(columns={"reranker": "dial", "strength": "value"})
    page.save("trade_off_curves", points[is_reranked])
    page.save("trade_off_dials", dials)
    caption = (
        "Accuracy against the share of the catalog that is shown, as each re-ranker's strength "
        "grows. The flatter a curve, the cheaper the coverage. The vertical axis does not start "
        "at zero."
    )
    for name, run in study.named("trade_off_curves"):
        figure, ((ax,),) = panels(1, 1, height=3.6)
        own = _plot_curves(ax, study, run, REACH)
        marks = own.query("reranker == 'mmr' and 0.2 <= strength <= 0.5")
        for strength, x, y in marks[["strength", REACH, study.goal.name]].to_numpy():
            ax.annotate(f"strength {strength}", (x, y), (4, 5), textcoords="offset points", size=9)
        ax.set_title(dataset_name(run.task.name))
        shared_legend(figure)
        page.figure(name, figure, caption, tables=["trade_off_curves", "trade_off_dials"])


def show_stricter_reach(page: Page, runs: dict[str, Results]) -> None:
    table = by_dataset({name: intervals(results) for name, results in runs.items()})
    for name, rows in table.groupby("dataset", sort=False):
        means = rows.pivot(index="algorithm", columns="metric", values="mean")
        means = means.loc[rows["algorithm"].unique()]
        figure, ((ax,),) = panels(1, 1, height=2)
        found_bars(ax, means[REACH], means["hit_coverage_pct"], digits=0)
        ax.set(
            title=dataset_name(name), xlabel="Share of the items (%)", ylim=(len(means) - 0.5, -0.5)
        )
        ax.margins(x=0.2)
        shared_legend(figure)
        caption = (
            "How much of the catalog is found, and how much is shown. The base is an algorithm as "
            "it is, and MMR picks more varied lists from its top 100, at two strengths. The "
            "control pads some of the base's lists with a random item."
        )
        file = "trade_off_control" if name == next(iter(runs)) else f"trade_off_control_{name}"
        page.figure(file, figure, caption, tables=["trade_off_control"])

    is_small = table.groupby("metric")["mean"].transform("max") <= 1
    cells = np.where(is_small, *(interval(table, "mean", form) for form in ("{:.3f}", "{:.1f}")))
    caption = (
        "The first base, MMR at two strengths, and the control, with approximate 95% intervals. "
        + ceilings(runs)
    )
    shown = wide(table, ["dataset", "algorithm"], "metric", cells)
    page.table("trade_off_control", table, caption, shown)


def draw_bases(page: Page, study: Study) -> None:
    for name, run in study.named("trade_off_bases"):
        figure, ((ax,),) = panels(1, 1, height=2.6)
        for key, line in run.curves.query("reranker == 'mmr'").groupby("algorithm", sort=False):
            ax.plot(line[REACH], line[study.goal.name], **look(key))
        ax.set(xlabel="Catalog coverage (%)", ylabel=f"Accuracy ({study.goal.label})")
        shared_legend(figure)
        caption = f"What coverage costs each base on {dataset_name(run.task.name)}, with MMR."
        page.figure(name, figure, caption, tables=["trade_off_curves"])


def _example_user(study: Study) -> str:
    known = study.runs[0].task.splits[0].train
    groups = user_groups(known, pd.DataFrame())
    typical = groups.query("activity == 'medium' and taste == 'middle'").index
    return study.user or [*typical, known.users[known.user_counts.argmax()]][0]


def explore_strength(page: Page, study: Study) -> None:
    task, person = study.runs[0].task, _example_user(study)
    key, base = next(iter(study.runs[0].bases.items()))

    def list_of(algorithm: Algorithm) -> list[str]:
        lists = algorithm.fit(task.splits[0].train, study.seed).recommend(study.n, [person])
        return task.dataset.item_names(lists.to_frame()["item"])

    versions = {key: base} | {name: kind(base, 0.2) for name, kind in study.rerankers.items()}
    lists = {name: list_of(one) for name, one in versions.items()}
    page.save("before_and_after", pd.DataFrame(lists))
    mmr = study.rerankers["mmr"]
    page.explore("Strength", study.strengths, [0, 0.4, 0.7], lambda at: list_of(mmr(base, at)))


def draw_choice(page: Page, study: Study) -> None:
    validated = {run.task.name: run.validated.reset_index() for run in study.runs}
    page.save("trade_off_validation", by_dataset(validated))
    if not study.requirements:
        return
    first, goal = study.requirements[0], study.goal
    place = [first.metric.name, goal.name]
    caption = (
        "Each point is one setting on the validation data, coloured by the recommender that it "
        "starts from. Accuracy is lower there than in the final test, with less to learn from and "
        "less to hit."
    )
    for name, run in study.named("trade_off_choice"):
        figure, ((ax,),) = panels(1, 1, height=3.1)
        for key, rows in run.validated.groupby("algorithm", sort=False):
            ax.plot(*rows[place].to_numpy().T, ls="", alpha=0.5, **look(key))
        ax.axvline(first.bound, color="grey", ls="--", label="The requirement")
        best = run.validated.loc[run.most_accurate, place]
        ax.plot(*best, "ko", ms=12, mfc="none", label=BEST_VALIDATED)
        ax.plot(*run.validated.loc[run.chosen, place], "k*", ms=15, label=CHOICE)
        ax.set(title=dataset_name(run.task.name), xlabel=label_of(first.metric.name))
        ax.set_ylabel(f"Accuracy ({goal.label})")
        shared_legend(figure)
        page.figure(name, figure, caption, lead=3, tables=["trade_off_validation"])


def _on_test(study: Study, run: Run) -> pd.DataFrame:
    table = intervals(run.final).set_index(["algorithm", "metric"])
    ours = table.loc[CHOICE].loc[[metric.name for metric in study.needed], ["mean", "low", "high"]]
    met: dict[str, bool] = {}
    for one in study.requirements:
        met[one.metric.name] = met.get(one.metric.name, True) and bool(one.is_met(ours["mean"]))
    return ours.assign(
        setting=study.in_words(run.chosen),
        on_validation=run.validated.loc[run.chosen, ours.index].astype(float),
        met=pd.Series(met, dtype=object),
        most_accurate=table.loc[MOST_ACCURATE, "mean"],
    ).reset_index()


def show_choice(page: Page, study: Study) -> None:
    final = by_dataset({run.task.name: _on_test(study, run) for run in study.runs})
    with_interval = [
        number(mean) if np.isnan(low) else f"{number(mean)} ({number(low)} to {number(high)})"
        for mean, low, high in final[["mean", "low", "high"]].to_numpy()
    ]
    columns = ["dataset", "setting", "metric", "on_validation", "on_test", "met", "most_accurate"]
    shown = final.assign(on_test=with_interval)[columns]
    caption = (
        "The choice on validation data, and on the test set with its 95% interval. The rival on "
        "test is the test result of the setting that was the most accurate on validation data. "
        "The interval of a coverage is approximate, from leaving out some users at a time."
    )
    shown = shown.rename(columns={"most_accurate": "Rival on test"})
    page.table("trade_off_choice", final, caption, shown)


def draw_who_pays(page: Page, study: Study) -> None:
    """Each group's change, as a share of its accuracy before."""
    judged = study.goal.name if study.goal.name in study.runs[0].final.per_user else "precision"
    against = {"Re-ranking": ITS_BASE, "Change": MOST_ACCURATE}
    served = {}
    for run in study.runs:
        users = tested_values(run.final, judged, study.n, by_split=True).drop(columns=PRESENT)
        for name, rival in against.items():
            users[name] = users[CHOICE] - users[rival]
        kinds = user_groups(run.task.splits[0].train, run.task.dataset.users)
        served[run.task.name] = by_group(users, kinds)
    groups = by_dataset(served)
    page.save("trade_off_groups", groups.assign(metric=judged))

    changes = groups[groups["algorithm"].isin(against)]
    if changes["mean"].any():
        changes = changes.assign(algorithm=changes["algorithm"].map(against))
        keys, values = ["dataset", "grouping", "group", "algorithm"], ["mean", "low", "high"]
        before = changes[keys].merge(groups, "left")["mean"].replace(0, np.nan).to_numpy()
        changes[values] = 100 * changes[values].div(before, axis=0)
        labels = {ITS_BASE: "Against its base", MOST_ACCURATE: "Against the best"}
        changes["algorithm"] = changes["algorithm"].map(labels)
        figure = draw_groups(changes, f"Change in {label_of(judged)} (%)", zero=True)
        caption = (
            "What the choice does to each kind of user, against its own base and against the "
            "setting that was the best on validation data."
        )
    else:
        figure = draw_groups(groups[groups["algorithm"] == CHOICE], label_of(judged))
        caption = (
            "The choice changes nobody's accuracy, so this is how it serves each kind of user."
        )
    lines = legend_of(groups)
    page.figure("trade_off_groups", figure, f"{caption} {lines}")


def draw_aims(page: Page, study: Study) -> None:
    aims = as_metrics(["gini", "popularity_pct", "diversity", "miscalibration"])
    for name, run in study.named("trade_off_aims"):
        figure, axes = panels(2, 2, height=2.5)
        for ax, aim in zip(axes.flat, aims, strict=True):
            _plot_curves(ax, study, run, aim.name)
            ax.set_xlabel(f"{aim.label}, {'higher' if aim.higher_is_better else 'lower'} is better")
        shared_legend(figure)
        caption = (
            f"How much accuracy the first of the recommenders gives up on {run.task.name} when "
            "its lists are re-ranked for each of four other aims."
        )
        page.figure(name, figure, caption, tables=["trade_off_curves", "trade_off_dials"])


def bargains(rows: pd.DataFrame, goal: Metric, aims: Sequence[Metric]) -> pd.DataFrame:
    """For each aim and small k, the best re-ranking that does at least as well on the aim."""
    reranked = rows[rows["reranker"] != "k"]
    found = []
    for aim in aims:
        for few in rows.query("reranker == 'k' and strength in (10, 20, 50)").to_dict("records"):
            as_good = reranked[aim.name] * aim.direction >= few[aim.name] * aim.direction
            accuracies = few[goal.name], reranked[goal.name][as_good].max()
            found.append([aim.label, int(few["strength"]), few[aim.name], *accuracies])
    columns = ["aim", "k", "aim_reached", "accuracy_with_small_k", "accuracy_if_reranked"]
    return pd.DataFrame(found, columns=columns)


def show_small_k(
    page: Page, study: Study, curves: dict[str, pd.DataFrame], aims: Sequence[Metric]
) -> None:
    table = by_dataset({name: bargains(rows, study.goal, aims) for name, rows in curves.items()})
    caption = (
        f"Two ways to reach the same aim, and the {study.goal.label} that each leaves: consulting "
        "only k neighbours, or re-ranking."
    )
    page.table("trade_off_small_k", table, caption)


def draw_kinds_of_item(page: Page, study: Study) -> None:
    exposed = {}
    for run in study.runs:
        lists = {role: run.final.lists(role) for role in (MOST_ACCURATE, CHOICE, ITS_BASE)}
        exposed[run.task.name] = exposures(lists, run.task.splits[0].train)
    shares = by_dataset(exposed)
    page.save("trade_off_exposure", shares)
    lines = legend_of(shares)
    caption = (
        "Each kind of item's share of the lists. A point to the right of its bar is recommended "
        f"more often than users choose it. {lines}"
    )
    shown = shares.replace({"algorithm": {MOST_ACCURATE: BEST_VALIDATED}})
    page.figure("trade_off_exposure", draw_exposure(shown), caption)


def explain_first_item(page: Page, study: Study) -> None:
    run = study.runs[0]
    names_of = run.task.dataset.item_names
    algorithm = next((one for one in run.bases.values() if one.explained_by), IKNN())
    model = algorithm.fit(run.task.splits[0].train, study.seed)
    why = model.explain_lists(model.recommend(1, [_example_user(study)]), top=3)
    why["item"] = names_of(why["item"])
    names = pd.Series(names_of(why["because"]), dtype=object)
    why["because"] = names.where(why["kind"] == "item", "neighbour " + why["because"])
    why["because"] = why["because"].mask(why["kind"] == "rest", "all the rest")
    caption = f"Why {name_of(algorithm.key)} offers this. The contributions add up to the score."
    page.show(why[["item", "score", "because", "contribution"]], caption)


def advise(page: Page, study: Study) -> None:
    advice = Advice(page, study.needed, study.n, study.margin)
    for run in study.runs:
        settings = {CHOICE: run.chosen, MOST_ACCURATE: run.most_accurate}
        names = {role: study.in_words(setting) for role, setting in settings.items()}
        is_reachable = not run.validated.at[run.chosen, "missed"]
        advice.on_trade_off(run.task, run.final, names, study.requirements, is_reachable, run.bases)
        page.say(f"To make the chosen lists for all users: {run.command}")
    advice.show(study.title)
