"""The first half of notebook 11: what changes when the test respects time."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recfolio import paper
from recfolio.chapters import peaks
from recfolio.chapters.relevance import dense_scores
from recfolio.core.algorithm import Algorithm
from recfolio.core.results import Results
from recfolio.evaluation.summaries import decide, mean_intervals, tested_values
from recfolio.notebook.page import Page
from recfolio.paper.protocols import StudyData
from recfolio.report.ratios import ratio_figure
from recfolio.report.style import dataset_name, name_of, panels, shared_legend
from recfolio.report.tables import by_dataset, interval, wide
from recfolio.report.words import listed

WAYS = {
    "random": {"label": "Random likes hidden", "color": "#0072B2", "marker": "o"},
    "last": {"label": "Each user's last hidden", "color": "#009E73", "marker": "^"},
    "sampled": {"label": "The same, among 100", "color": "#999999", "marker": "v"},
    "time": {"label": "The future hidden", "color": "#D55E00", "marker": "s"},
}
CUTS = {
    at: {"label": f"Cut {at + 1}", "color": shade, "marker": "s"}
    for at, shade in enumerate(["#F6C28B", "#EE9A4D", "#D55E00", "#9C3D00", "#4F1D00"])
}
COLUMNS = ["dataset", "tested_by", "algorithm", "settings", "users", "ndcg", "low", "high"]
LEADS = ["lead", "lead_low", "lead_high"]
SAMPLED = 100
PERIODS, TOP = 12, 20


def parts_of_lead(users: pd.DataFrame, rival: str) -> pd.DataFrame:
    """For each user and algorithm, a value whose mean is the logarithm of the algorithm's lead.

    This is the delta method, which gives a ratio of two means an interval.
    """
    means = mean_intervals(users)["mean"].replace(0, np.nan)
    relative = users / means
    return relative.sub(relative[rival], axis=0) + np.log(means / means[rival])


def leads_of(users: pd.DataFrame, rival: str) -> pd.DataFrame:
    logs = mean_intervals(parts_of_lead(users, rival))[["mean", "low", "high"]]
    return np.exp(logs).set_axis(LEADS, axis=1)


def among_sampled(results: Results, seed: int) -> pd.DataFrame:
    """Each user's nDCG when their one test item competes with 100 that they do not have."""
    (known, test), random = results.split(), np.random.default_rng(seed)
    users = np.flatnonzero(test.user_counts)
    models = {name: one.fit(known, seed) for name, one in results.algorithms[0].items()}
    found: dict[str, list[int]] = {name: [] for name in models}
    for rows in np.array_split(users, 1 + len(users) * len(known.items) // 2_000_000):
        targets = test.matrix.indices[test.matrix.indptr[rows]][:, None]
        lots = random.random((len(rows), len(known.items)))
        lots[known.matrix[rows].nonzero()] = np.inf
        np.put_along_axis(lots, targets, np.inf, 1)
        drawn = np.argpartition(lots, min(SAMPLED, lots.shape[1] - 1), axis=1)[:, :SAMPLED]
        is_rival = np.take_along_axis(lots, drawn, 1) < np.inf
        luck = random.random(len(rows))  # in a tie; one draw, so no model changes the later ones
        for name, model in models.items():
            scores = dense_scores(model, rows)
            rivals, own = (np.take_along_axis(scores, part, 1) for part in (drawn, targets))
            ties = (luck * (1 + (is_rival & (rivals == own)).sum(axis=1))).astype(int)
            found[name].extend(1 + (is_rival & (rivals > own)).sum(axis=1) + ties)
    ranks = pd.DataFrame(found, known.users[users].rename("user"))
    return (1 / np.log2(1 + ranks)).where(ranks <= results.n, 0)


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    prepared: list[StudyData]
    ndcg: dict[tuple[str, str], pd.DataFrame]  # by dataset and way of testing: users × algorithms
    ran_with: dict[tuple[str, str], Mapping[str, Algorithm]]
    windows: dict[StudyData, dict[int, Results]]  # by the number of the cut
    lined_up: dict[str, peaks.LinedUp]  # by dataset
    rival: str  # whose accuracy the leads are multiples of
    seed: int

    def means_of(self, values: Mapping[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
        rows = []
        for (name, way), users in values.items():
            for key, row in mean_intervals(users).join(leads_of(users, self.rival)).iterrows():
                settings = self.ran_with[name, way][key].describe()
                numbers = row[["mean", "low", "high", *LEADS]]
                rows.append([name, way, key, settings, int(row["users"]), *numbers])
        return pd.DataFrame(rows, columns=[*COLUMNS, *LEADS])

    @cached_property
    def tested(self) -> pd.DataFrame:
        return self.means_of(self.ndcg)

    @property
    def winners(self) -> pd.DataFrame:
        """Under a random split and under a cut in time."""
        two = self.tested[self.tested["tested_by"].isin(["random", "time"])]
        return two.loc[two.groupby(["dataset", "tested_by"], sort=False)["ndcg"].idxmax()]

    @cached_property
    def by_cut(self) -> dict[str, dict[int, pd.DataFrame]]:
        """The users' nDCG, by dataset and cut."""
        return {
            each.name: {at: tested_values(one, "ndcg", one.n) for at, one in windows.items()}
            for each, windows in self.windows.items()
            if windows
        }

    @cached_property
    def lateness(self) -> pd.DataFrame:
        return peaks.lateness_table(self.lined_up, self.seed)

    def key_figures(self) -> dict[str, float]:
        figures = {}
        for row in self.winners.itertuples():
            hidden = "the future" if row.tested_by == "time" else "random likes"
            label = (
                f"Lead of the winner, {name_of(row.algorithm)}, over {name_of(self.rival)} on "
                f"{dataset_name(row.dataset)} with {hidden} hidden"
            )
            figures[label] = row.lead
        return figures | peaks.key_figures(self.lateness)


def draw_splits(page: Page) -> None:
    figure, (axes,) = panels(1, 3, height=1.3, sharey=True)
    figure.set_figwidth(7.2)
    days = np.array([[1, 2, 3, 4, 5], [2, 4, 6, 9, 10], [5, 6, 7, 8, 10]])
    person = np.indices(days.shape)[0]
    hidden = {"random": days == [[2], [6], [8]], "last": days == days[:, -1:], "time": days > 8}
    for ax, (way, is_test) in zip(axes, hidden.items(), strict=True):
        ax.plot(days[~is_test], person[~is_test], "o", color="#0072B2", label="Learn from")
        ax.plot(days[is_test], person[is_test], "s", ms=8, color="#E69F00", label="Test on")
        ax.set(title=way, xlabel="Time →", xticks=[], ylim=(2.5, -0.5))
    axes[0].set_yticks(range(3), ["Ann", "Ben", "Cy"])
    axes[2].axvline(8.5, color="black", ls="--", lw=1)
    shared_legend(figure)
    caption = "Three people's likes. Only the cut in time puts every test after all the learning."
    page.draw(figure, caption)


def _leads(
    table: pd.DataFrame, rival: str, by: str, styles: Mapping[Any, dict[str, str]], height: float
) -> Figure | None:
    table = table[table["algorithm"] != rival]
    if table["lead"].isna().all():
        return None
    ratios = table.assign(ratio=table["lead"], low=table["lead_low"], high=table["lead_high"])
    label = f"Accuracy, as a multiple of {name_of(rival)}'s"
    return ratio_figure(ratios, by, styles, label, height)


def draw_random_and_time(page: Page, study: Study) -> None:
    if len(study.tested):
        page.save("ways_of_testing", study.tested)
    same_users = {
        (name, way): users[users.index.isin(study.ndcg[name, "time"].index.unique("user"), "user")]
        for (name, way), users in study.ndcg.items()
        if (name, "time") in study.ndcg
    }
    if len(alike := study.means_of(same_users)):
        page.save("ways_on_the_same_users", alike)
    two = {way: WAYS[way] for way in ("random", "time")}
    if figure := _leads(alike, study.rival, "tested_by", two, 3.1):
        caption = (
            "Each algorithm's lead under a random split and under a cut in time, among the users "
            "whom the cut can test. A line is a 95% interval, and each panel has its own "
            "logarithmic scale."
        )
        sources = ["ways_on_the_same_users"]
        page.figure("ways_of_testing", figure, caption, lead=True, tables=sources)
        both = alike[alike["tested_by"].isin(two)]
        both = both.assign(hidden=both["tested_by"].map({"random": "At random", "time": "Future"}))
        shown = wide(both, ["hidden", "algorithm"], "dataset", interval(both, "ndcg", "{:.3f}"))
        caption = "The nDCG behind those leads, with its 95% interval, by what is hidden."
        page.show(shown.rename(columns=dataset_name), caption, sources)


def note_winners(page: Page, study: Study) -> None:
    for name, rows in study.winners.groupby("dataset", sort=False):
        parts = (
            f"{name_of(row.algorithm)}'s when tested by {row.tested_by}"
            for row in rows.itertuples()
        )
        page.findings(f"On {name}, the highest nDCG is {listed(parts)}.")


def _window_table(results: Results, users: pd.DataFrame, rival: str) -> pd.DataFrame:
    train, test = results.split()
    share = pd.Series(100 * train.item_counts / len(train), train.items)
    next_likes = test.to_frame()
    theirs = next_likes["item"].map(share).groupby(next_likes["user"]).mean().mean()
    cut = pd.Timestamp(np.asarray(train.times).max(), unit="s")
    table = paper.table2(results).assign(cut=cut, chosen_popularity_pct=theirs)
    table = table.join(mean_intervals(users)[["low", "high"]], on="algorithm")
    # How many times as popular the lists are as what the users went on to choose.
    table = table.eval("popularity_lift = popularity_pct / chosen_popularity_pct")
    return table.join(leads_of(users, rival), on="algorithm")


def pooled_leads(by_cut: Mapping[int, pd.DataFrame], rival: str) -> pd.DataFrame:
    """Each algorithm's geometric mean lead over the cuts, with its interval, and its mean nDCG."""
    parts = {at: parts_of_lead(users, rival) for at, users in by_cut.items()}
    logs = mean_intervals(pd.concat(parts, names=["split"]))
    leads = np.exp(logs[["mean", "low", "high"]]).rename(columns={"mean": "lead"})
    leads["ndcg"] = pd.DataFrame([users.mean() for users in by_cut.values()]).mean()
    leads.loc[rival, ["low", "high"]] = np.nan
    return leads.rename_axis("algorithm")


def show_windows(page: Page, study: Study) -> None:
    """Each cut's leads, and then all the cuts pooled."""
    if not study.by_cut:
        return
    rival = study.rival
    over_time = pd.concat(
        each.labelled(_window_table(results, study.by_cut[each.name][at], rival).assign(window=at))
        for each, windows in study.windows.items()
        for at, results in windows.items()
    ).reset_index(drop=True)
    page.save("over_time", over_time)
    if figure := _leads(over_time, rival, "window", CUTS, 4.6):
        caption = "Each algorithm's lead after each of five cuts in time, with 95% intervals."
        page.figure("over_time", figure, caption)

    tests, leads = {}, {}
    for name, by_cut in study.by_cut.items():
        together = pd.concat(by_cut, names=["split"])
        tests[name] = decide(together, [(key, rival) for key in together if key != rival])
        leads[name] = pooled_leads(by_cut, rival).reset_index()
    page.save("over_time_tests", by_dataset(tests))
    overall = by_dataset(leads)
    cells = overall["ndcg"].map("nDCG {:.3f}, lead ".format) + interval(overall, "lead", "{:.2f}")
    shown = wide(overall, ["algorithm"], "dataset", cells).rename(columns=dataset_name)
    caption = (
        f"Over all the cuts, on {listed(map(dataset_name, leads))}: the mean nDCG, and then the "
        "geometric mean of the lead. Its 95% interval allows for the luck of the users and of the "
        "date."
    )
    page.table("over_time_leads", overall, caption, shown)


def show_settings(page: Page, study: Study) -> None:
    rows = [
        [each.name, key, algorithm.describe()]
        for each, windows in study.windows.items()
        for results in list(windows.values())[:1]
        for key, algorithm in results.algorithms[0].items()
        if {"days", "half_life"} & set(vars(algorithm))
    ]
    if rows:
        table = pd.DataFrame(rows, columns=["dataset", "algorithm", "settings"])
        caption = "The settings of the algorithms that know the date. A half-life is in days."
        page.show(table, caption, tables=["over_time"])


def show_pairs(page: Page, study: Study, pairs: list[tuple[str, str]]) -> None:
    """The first of each pair as a multiple of the second, over all the cuts."""
    rows = [
        [name, first, second, *pooled_leads(by_cut, second).loc[first, ["lead", "low", "high"]]]
        for name, by_cut in study.by_cut.items()
        for first, second in pairs
        if all({first, second} <= set(users) for users in by_cut.values())
    ]
    if rows:
        keys = ["algorithm_a", "algorithm_b"]
        table = pd.DataFrame(rows, columns=["dataset", *keys, "lead", "low", "high"])
        shown = wide(table, keys, "dataset", interval(table, "lead", "{:.2f}"))
        caption = (
            "The nDCG of the first algorithm as a multiple of the second's, over all the cuts, on "
            f"{listed(map(dataset_name, study.by_cut))}, with its 95% interval."
        )
        page.table("over_time_pairs", table, caption, shown.rename(columns=dataset_name))


def show_changes_of_winner(page: Page, study: Study) -> None:
    rows = []
    for name, by_cut in study.by_cut.items():
        means = pd.DataFrame([users.mean() for users in by_cut.values()])
        best = means.mean().idxmax()
        against = [(key, best) for key in means if key != best]
        beaten = [decide(users, against)["verdict"].eq("better").any() for users in by_cut.values()]
        rows.append([name, best, len(means), means.idxmax(axis=1).eq(best).sum(), sum(beaten)])
    caption = (
        "The algorithm with the highest mean nDCG over the cuts, the number of those at which it "
        "comes first, and the number at which it is clearly beaten by another, by a paired test."
    )
    columns = ["dataset", "algorithm", "cuts", "comes_first", "clearly_beaten"]
    page.table("over_time_winners", pd.DataFrame(rows, columns=columns), caption)


def draw_all_ways(page: Page, study: Study) -> None:
    if figure := _leads(study.tested, study.rival, "tested_by", WAYS, 4.4):
        caption = "Each algorithm's lead under all four ways of testing, with 95% intervals."
        page.figure("all_ways_of_testing", figure, caption, tables=["ways_of_testing"])


def still_on_top(items: pd.Series, times: Any) -> pd.Series:
    """How many of one period's top 20 are among those of the period that is 1 to 8 later."""
    period = pd.qcut(pd.Series(times).rank(method="first"), PERIODS, labels=False)
    counts = items.groupby(period).value_counts().unstack(fill_value=0)
    tops = [set(row.nlargest(TOP).index) for _, row in counts.iterrows()]
    kept = {}
    for lag in range(1, 9):
        kept[lag] = np.mean([len(a & b) for a, b in zip(tops, tops[lag:], strict=False)])
    return pd.Series(kept)


def draw_turnover(page: Page, study: Study) -> None:
    if not study.prepared:
        return
    turnover = {}
    figure, (axes,) = panels(1, len(study.prepared), height=2.4, sharey=True)
    figure.set_figwidth(max(6.4, 2.6 * len(study.prepared)))
    for ax, each in zip(axes, study.prepared, strict=True):
        likes, random = each.interactions.to_frame(), np.random.default_rng(study.seed)
        person, everyone = pd.factorize(likes["user"])
        orders = (random.permutation(len(everyone))[person] for _ in range(20))
        shuffled = pd.DataFrame([still_on_top(likes["item"], order) for order in orders])
        real = still_on_top(likes["item"], likes["timestamp"])
        kept = pd.DataFrame({"real times": real, "shuffled users": shuffled.mean()})
        turnover[each.name] = kept.rename_axis("periods_later").reset_index()
        ax.fill_between(kept.index, shuffled.min(), shuffled.max(), color="#E3E8EC")
        kept.plot(ax=ax, legend=False, style=["o-", ":"], ylim=(0, TOP))
        ax.set(title=dataset_name(each.name), xlabel="Parts later", ylabel="Still in the top 20")
    page.save("turnover", by_dataset(turnover))
    shared_legend(figure)
    caption = (
        "How many of the top 20 last. The band is the range of the shuffles, so a line below it "
        "is more turnover than chance."
    )
    page.figure("turnover", figure, caption)
