"""Notebook 03: the paper's Table 2 and Figure 1, and what lies behind the coverage."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from recfolio import paper
from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.engine.own_code import is_ours
from recfolio.errors import unknown
from recfolio.evaluation.catalog import METRICS, REACH_METRICS
from recfolio.evaluation.significance import significance
from recfolio.evaluation.summaries import decide, tested_values
from recfolio.notebook.page import Page
from recfolio.paper.protocols import StudyData
from recfolio.report.glossary import meaning_of
from recfolio.report.leaders import leaders
from recfolio.report.reach import ceilings
from recfolio.report.style import dataset_name, log_axis, look, name_of, panels, shared_legend
from recfolio.report.tables import View, number, wide
from recfolio.report.words import listed, preparation
from recfolio.tuning.choice import Choices

REACH = "catalog_coverage_pct"


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    runs: dict[StudyData, Results]
    choices: dict[StudyData, Choices]
    unlike_paper: dict[tuple[str, str], str]  # by dataset and algorithm, why it is not comparable
    added: Sequence[Metric]  # the metrics that the reader asked for
    n: int
    seed: int

    def gather(self, table_of: Callable[[Results], pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(each.labelled(table_of(results)) for each, results in self.runs.items())

    @cached_property
    def table2(self) -> pd.DataFrame:
        return self.gather(paper.table2)

    @cached_property
    def overlaps(self) -> pd.DataFrame:
        return self.gather(Results.uniqueness)

    @cached_property
    def beside_paper(self) -> pd.DataFrame:
        """Empty, unless this is the paper's data."""
        rows = self.table2[["dataset", "algorithm"]].itertuples(False, None)
        return paper.table2_beside(self.table2[[not self.unlike_paper.get(row) for row in rows]])

    def key_figures(self) -> dict[str, float]:
        first, results = next(iter(self.runs.items()))
        where = f"on {dataset_name(first.name)}"
        figures = {}
        for row in paper.table2(results).itertuples():
            figures[f"Accuracy (F-1) of {name_of(row.algorithm)} {where}"] = row.f1
            reach = f"Catalog coverage of {name_of(row.algorithm)} {where} (%)"
            figures[reach] = row.catalog_coverage_pct
        if {"iknn", "wmf"} <= set(results.names):
            common = results.uniqueness().set_index(["algorithm_a", "algorithm_b"])["common_items"]
            figures[f"Items that IKNN's and WMF's lists share {where}"] = common["iknn", "wmf"]
        if len(gaps := self.beside_paper.query("metric in ('precision', 'recall', 'f1')")):
            largest = gaps["difference_pct"].abs().max()
            figures["Largest gap to the paper's accuracy (%)"] = largest
        return figures


def describe_run(page: Page, study: Study) -> None:
    """Say what the filters did, and save the hyperparameters, the split and the lists."""
    page.say(map(preparation, study.runs))
    for each, results in study.runs.items():
        page.skip(study.choices[each].skipped, each.name)
        page.findings(filter(None, [results.split().note]))  # who is new, in a split by time
        page.export(each.name, results)
    chosen = pd.concat(each.labelled(choice.table) for each, choice in study.choices.items())
    shown = chosen.query("settings != ''").drop(columns="protocol")
    page.table("settings", chosen, "The hyperparameters, and where they come from.", shown)


def draw_accuracy_and_coverage(page: Page, study: Study) -> None:
    table2, beside = study.table2, study.beside_paper
    figure, (axes,) = panels(1, len(study.runs), height=3.1, sharex=True, sharey=True)
    for ax, (name, rows) in zip(axes, table2.groupby("dataset", sort=False), strict=True):
        for row in rows.itertuples():
            point = row.catalog_coverage_pct, row.f1
            ax.plot(*point, ls="", ms=10, **look(row.algorithm) | {"label": None})
            shift = (-12, 10) if row.f1 > rows["f1"].median() else (-6, -18)
            ax.annotate(name_of(row.algorithm), point, shift, textcoords="offset points")
        if len(theirs := beside[beside["dataset"] == name]):
            theirs = theirs.pivot(index="algorithm", columns="metric", values="paper")
            label = "The value in the paper"
            ax.plot(theirs[REACH], theirs["f1"], "x", ms=7, color="crimson", label=label)
        ax.set(title=dataset_name(name), xlabel="Catalog coverage (%)")
    axes[0].set(ylabel="Accuracy (F-1)", ylim=(0, 1.15 * table2["f1"].max() or 1))
    axes[0].margins(x=0.1)
    shared_legend(figure)
    caption = (
        "How accurate each algorithm is, against how much of the catalog its lists show. Higher "
        "and further right is better."
    )
    page.figure("table2", figure, caption, lead=True)


def show_table2(page: Page, study: Study) -> None:
    tests = study.gather(lambda results: significance(results.per_user))
    page.save("significance", tests)
    page.save("table2_paired", study.gather(lambda one: decide(tested_values(one, "f1", one.n))))
    page.save("uniqueness", study.overlaps)

    added = [metric.name for metric in study.added if metric.name not in paper.METRICS]
    caption = (
        f"Table 2. Lists of {study.n}. Each row gives the setting that it ran at. Cells that "
        "share a letter are not significantly different by the paper's test, which covers "
        "popularity, per-user coverage, diversity and F-1."
    )
    shown = paper.marked(study.table2, tests.query("not significant"), [*paper.METRICS, *added])
    latex = View.of(shown, caption).to_latex()
    shown.insert(2, "f1", shown.pop("f1"))  # the column that the rest is read against
    shown["setting"] = shown.pop("settings")
    page.table("table2", study.table2, caption, shown, latex)


def lists_for_tastes(
    prepared: StudyData, results: Results, tastes: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """The list of each of the paper's algorithms for a newcomer who has only the named items."""
    train = results.split().train
    names = pd.Series(prepared.dataset.item_names(train.items), train.items)
    fans = pd.Series(train.item_counts, train.items)
    for name in {name for own in tastes.values() for name in own} - set(names):
        raise unknown("item", name, names[fans.nlargest(1000).index])
    rows = []
    for key, algorithm in results.algorithms[0].items():
        if key in paper.ALGORITHMS and is_ours(algorithm):
            model = algorithm.fit(train, results.seeds[0])
            for taste, own in tastes.items():
                offered = model.recommend_for(names.index[names.isin(own)], results.n).to_frame()
                for rank, item in enumerate(offered["item"], 1):
                    rows.append([taste, "; ".join(own), key, rank, names[item], fans[item]])
    return pd.DataFrame(rows, columns=["taste", "history", "algorithm", "rank", "name", "fans"])


def show_tastes(page: Page, study: Study, tastes: Mapping[str, Sequence[str]]) -> None:
    music = next((each for each in study.runs if each.dataset.source == "lastfm"), None)
    if music is None:
        page.say("These tastes are of artists on Last.fm, which is not part of this run.")
        return
    page.save("tastes", lists := lists_for_tastes(music, study.runs[music], tastes))
    for taste, own in list(lists.groupby("taste", sort=False))[:2]:
        cells = own["name"] + own["fans"].map(" [{}]".format)
        caption = (
            f"The lists for someone who has only {listed(tastes[taste])}. The number after an "
            "artist is how many listeners it has in the training set."
        )
        page.show(wide(own, ["rank"], "algorithm", cells), caption, tables=["tastes"])


def show_overlap(page: Page, study: Study) -> None:
    if study.overlaps.empty:
        return
    pairs = study.overlaps.query("algorithm_a < algorithm_b")
    names = pairs["algorithm_a"].map(name_of) + " and " + pairs["algorithm_b"].map(name_of)
    common = pairs["common_items"].map("{:.1f}".format)
    shown = wide(pairs.assign(pair=names), ["pair"], "dataset", common).rename(columns=dataset_name)
    caption = f"How many of their {study.n} items two lists share, for the average user."
    page.show(shown, caption, tables=["uniqueness"])


def draw_reach(page: Page, study: Study, reached: list[list[object]]) -> None:
    columns = ["dataset", "algorithm"]
    page.save("reach", pd.DataFrame(reached, columns=[*columns, "in_one", "in_five"]))
    steps = []
    figure, (axes,) = panels(1, len(study.runs), height=3, sharex=True, sharey=True)
    for ax, (each, results) in zip(axes, study.runs.items(), strict=True):
        for key in results.names:
            shown_in = np.sort(results.lists(key).item_counts)[::-1]
            shown_in = shown_in[shown_in > 0]
            ax.plot(np.arange(len(shown_in)) + 1, shown_in, **look(key) | {"marker": ""})
            # Doubling steps, so that one list more or less does not change the table's rows.
            for least in 2 ** np.arange(13):
                steps.append([each.name, key, least, (shown_in >= least).sum()])
        ax.axhline(5, color="grey", ls=":", label="Five lists")
        log_axis(ax, "x")
        log_axis(ax, "y")
        ax.set(title=dataset_name(each.name), xlabel="Items, from the most shown to the least")
    axes[0].set_ylabel("Lists that hold the item")
    shared_legend(figure)
    page.save("reach_curve", pd.DataFrame(steps, columns=[*columns, "least_lists", "items"]))
    caption = (
        "How often each item is recommended, on logarithmic axes. A curve ends at the last item "
        "that anybody is shown, so its width is the catalog coverage."
    )
    page.figure("reach", figure, caption, tables=["reach_curve", "reach"])


def show_stricter_reach(page: Page, study: Study) -> None:
    runs = {each.name: results for each, results in study.runs.items()}
    caption = f"Three measures of how much of the catalog is reached. {ceilings(runs)}"
    page.show(study.table2[["dataset", "algorithm", *REACH_METRICS]], caption, tables=["table2"])


def plot_frequencies(ax: Axes, frequencies: pd.DataFrame) -> None:
    """One panel of the paper's Figure 1."""
    for key, points in frequencies.groupby("algorithm", sort=False):
        x, y = points["rank"], points["frequency"]
        if key != "popular" and len(x) > 6:
            ax.plot(x, y, ".", alpha=0.25, color=look(key)["color"])
            y = np.polynomial.Polynomial.fit(x, y, 5)(x)
        ax.plot(x, y, markevery=1 if key == "popular" else 6, markersize=4, **look(key))


def draw_figure1(page: Page, study: Study) -> None:
    figure, (axes,) = panels(1, len(study.runs), height=3.2, sharey=True)
    frequencies = []
    for ax, (each, results) in zip(axes, study.runs.items(), strict=True):
        table = paper.figure1(results)
        table["name"] = each.dataset.item_names(table["item"])
        frequencies.append(each.labelled(table))
        plot_frequencies(ax, table)
        ax.set_xlabel(f"Item rank by popularity\n(1 is “{table.at[0, 'name'][:30]}”)")
        ax.set(title=dataset_name(each.name), ylim=(-0.02, 1.02))
    axes[0].set_ylabel("Share of users whose list has it")
    shared_legend(figure)
    page.save("figure1", pd.concat(frequencies))
    caption = (
        "Figure 1. How often each of the most popular items is recommended. As in the paper, the "
        "personalised algorithms' lines are polynomials of degree 5, fitted to the faint points."
    )
    page.figure("figure1", figure, caption)


def compare_with_paper(page: Page, study: Study) -> None:
    page.findings(dict.fromkeys(filter(None, study.unlike_paper.values())))
    if len(beside := study.beside_paper):
        gaps = beside["paper"].map(number) + beside["difference_pct"].map(" ({:+z.1f}%)".format)
        shown = wide(beside, ["dataset", "metric"], "algorithm", gaps)
        caption = "The paper's Table 2, and how far ours is from it."
        page.table("table2_comparison", beside, caption, shown)
    elif not study.unlike_paper:
        page.say("This is not the paper's data, so there is nothing to compare.")


def _introduced(prepared: StudyData) -> str:
    name, size = dataset_name(prepared.name), prepared.interactions.size()
    short = f"{prepared.name} for short, with " if name != prepared.name else ""
    return f"{name} ({short}{size['users']:,} users and {size['items']:,} items)"


def _agreement(study: Study) -> str:
    if (beside := study.beside_paper).empty:
        return (
            "The method, and the numbering of tables and figures, follow a study by Corona Pampín, "
            "Jerbi and O'Mahony, called the paper below."
        )
    off_by = beside["difference_pct"].abs()
    return (
        "This repeats a study by Corona Pampín, Jerbi and O'Mahony (2015). We reran "
        f"{beside.groupby(['dataset', 'algorithm']).ngroups} of the 12 rows of its main table: "
        f"{(off_by <= 5).sum()} of their {len(off_by)} values are within 5% of the published "
        f"ones, and the worst is off by {off_by.max():.0f}%. A protocol is a way of filtering and "
        "splitting the data. The protocol as_written follows the paper's description, and as_run "
        "is our reconstruction of what its authors ran. We found as_run by matching the paper's "
        "numbers, so agreement under it shows only that they can be had again, and does not "
        "confirm them. These numbers are under "
        f"{listed(dict.fromkeys(each.protocol for each in study.runs))}."
    )


def open_report(page: Page, study: Study) -> None:
    keys = [key for results in study.runs.values() for key in results.names]
    meanings = {name_of(key): meaning for key in keys if (meaning := meaning_of(key))}
    opening = [
        f"We had each recommender make a list of {study.n} items for every user, and checked the "
        f"lists against likes that we had hidden. The data is "
        f"{listed(map(_introduced, study.runs))}.",
        "These are the recommenders. "
        + " ".join(f"{name}: {meaning}" for name, meaning in meanings.items()),
    ]
    for each, results in study.runs.items():
        opening.append(
            f"On {dataset_name(each.name)}, at the one setting of each that Table 2 has, the "
            f"highest F-1 is that of {leaders(results, [METRICS['f1']])['f1']}. F-1 grows with "
            "the hidden likes that a list finds."
        )
    opening.append(
        "That is no ranking of the algorithms. IKNN is not tuned here, and another number of "
        "neighbours can change the order. To choose among them, run notebook 07, which tunes all."
    )
    title = "Recommenders beyond accuracy: a reproduction" if len(study.beside_paper) else None
    page.summary(opening, _agreement(study), title=title)


def draw_thinning(page: Page, data: StudyData, shares: list[float], results: Results) -> None:
    """``results`` has a split for each of the ``shares`` of the training set that were kept."""
    thinning = results.summary.copy()
    thinning["kept_pct"] = [round(100 * shares[at]) for at in thinning["split"]]
    thinning["density_pct"] = [100 * results.split(at).train.density for at in thinning["split"]]
    page.save("thinning", data.labelled(thinning))

    figure, (axes,) = panels(1, 2, height=2.6)
    labels = {REACH: "Catalog coverage (%)", "f1": "Accuracy (F-1)"}
    for ax, (column, label) in zip(axes, labels.items(), strict=True):
        drawn = set()
        for name, line in thinning.groupby("algorithm", sort=False):
            key = results.algorithms[0][name].key
            style = look(key) | {"label": name, "ls": ":" if key in drawn else "-"}
            ax.plot(line["kept_pct"], line[column], **style)
            drawn.add(key)
        ax.set(xlabel="Training likes kept (%)", ylabel=label)
        ax.set(xlim=(105, 5), ylim=(0, None), xticks=thinning["kept_pct"].unique())
    shared_legend(figure)
    caption = f"Coverage and accuracy as the training set of {data.name} is thinned."
    page.figure("thinning", figure, caption)


def show_popularity_guess(page: Page, study: Study) -> None:
    """Popularity with the raw file's listeners, over the interactions whose artist has a tag."""
    guess = study.beside_paper.query("dataset == 'lastfm' and metric == 'popularity_pct'")
    if guess.empty:
        return
    music = next(each for each in study.runs if each.name == "lastfm")
    raw = music.dataset.interactions
    listeners = pd.Series(raw.item_counts, raw.items)
    tagged = listeners[music.dataset.items["tags"].reindex(raw.items) > 0].sum()
    share = (100 * listeners / tagged)[music.interactions.items].to_numpy()
    lists = map(study.runs[music].lists, guess["algorithm"])
    guess = guess[["algorithm", "ours", "paper"]]
    guess = guess.assign(guess=[np.nanmean(one.mean_of(share)) for one in lists])
    caption = (
        f"Popularity in percent: ours, the paper's, and the guess, which divides by {tagged:,}."
    )
    page.table("popularity_guess", guess.assign(denominator=tagged), caption, guess)
