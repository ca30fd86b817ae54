"""The first half of notebook 12: how much of what the lists show is ever a hit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from recfolio.core.lists import TopN
from recfolio.core.results import Results
from recfolio.core.splits import Split
from recfolio.evaluation.beyond_accuracy import found_items, hit_ceiling_pct, is_in_tail
from recfolio.evaluation.catalog import REACH_METRICS
from recfolio.evaluation.significance import geometric_mean
from recfolio.evaluation.summaries import mean_intervals
from recfolio.notebook.page import Page
from recfolio.report.reach import found_bars
from recfolio.report.style import dataset_name, log_axis, look, name_of, panels, shared_legend
from recfolio.report.tables import by_dataset, interval

SHOWN, EFFECTIVE, FOUND = REACH_METRICS
BASELINES = ["popular", "random"]
MEASURES = {
    "ndcg": "Accuracy (nDCG)",
    SHOWN: "Items shown at all",
    "in_five_lists_pct": "Items in five lists or more",
    EFFECTIVE: "Effective catalog",
    FOUND: "Items found",
    "tail_coverage_pct": "Items of the long tail shown",
    "tail_hit_coverage_pct": "Items of the long tail found",
}


def _further_counts(lists: TopN, split: Split) -> dict[str, float]:
    tail = is_in_tail(split.train) & split.catalog
    in_tail = pd.DataFrame(
        {
            "tail_coverage_pct": lists.item_counts > 0,
            "tail_hit_coverage_pct": found_items(lists, split),
            "tail_ceiling_pct": split.test.item_counts > 0,
        }
    )[tail]
    return {
        "in_five_lists_pct": 100 * np.mean(lists.item_counts[split.catalog] >= 5),
        "hit_ceiling_pct": hit_ceiling_pct(split),
        **100 * in_tail.mean(),
    }


def shown_and_found(results: Results) -> pd.DataFrame:
    """Means over the splits. ``low`` and ``high`` are the 95% interval of the hit coverage."""
    splits = [results.split(at) for at in range(len(results.splitters))]
    summary = results.summary
    places = zip(summary["algorithm"], summary["split"], strict=True)
    further = pd.DataFrame(_further_counts(results.lists(k, at), splits[at]) for k, at in places)
    rows = summary[["algorithm", "ndcg", *REACH_METRICS]].join(further)
    by_split = summary.pivot(index="split", columns="algorithm", values=FOUND)
    ends = mean_intervals(by_split, (0, 100))[["low", "high"]]
    return rows.groupby("algorithm", sort=False).mean().join(ends).reset_index()


def table_of(runs: Mapping[str, Results]) -> pd.DataFrame:
    return by_dataset({name: shown_and_found(results) for name, results in runs.items()})


def share_found(table: pd.DataFrame) -> pd.DataFrame:
    """For each algorithm, means over the datasets, and how much of what it shows is found."""
    table = table.assign(found_of_shown=100 * table[FOUND] / table[SHOWN])
    by_algorithm = table.pivot(index="dataset", columns="algorithm", values="found_of_shown")
    means = table.drop(columns=["dataset", "low", "high"]).groupby("algorithm", sort=False).mean()
    return means.join(mean_intervals(by_algorithm, (0, 100))[["low", "high"]]).reset_index()


def ratios(table: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """One algorithm over another in each measure, as a geometric mean over the datasets."""
    rows = []
    for measure in MEASURES if {first, second} <= set(table["algorithm"]) else ():
        values = table.pivot(index="dataset", columns="algorithm", values=measure)
        both = values[[first, second]].where(lambda one: one > 0).dropna()
        times = both[first] / both[second]
        rows.append([measure, *geometric_mean(times), (times > 1).sum(), len(times)])
    return pd.DataFrame(rows, columns=["measure", "ratio", "low", "high", "ahead_on", "datasets"])


def predictions(table: pd.DataFrame) -> pd.DataFrame:
    """How well each measure puts a dataset's personalised algorithms in order of hit coverage."""
    personalised = table[~table["algorithm"].isin(BASELINES)]
    measures = ["ndcg", SHOWN, "in_five_lists_pct", EFFECTIVE]
    correlations = [
        rows[[*measures, FOUND]].corr("spearman")[FOUND][measures]
        for _, rows in personalised.groupby("dataset")
        if len(rows) >= 3
    ]
    found = mean_intervals(
        pd.DataFrame(np.reshape(correlations, (-1, 4)), columns=measures), (-1, 1)
    )
    found = found.rename(columns={"users": "datasets", "mean": "correlation"})
    return found.reset_index(names="measure")


def draw_shown_and_found(page: Page, table: pd.DataFrame) -> None:
    page.save("shown_and_found", table)
    means = share_found(table)
    parts = {
        "All items": (SHOWN, FOUND, "hit_ceiling_pct"),
        "The long tail alone": ("tail_coverage_pct", "tail_hit_coverage_pct", "tail_ceiling_pct"),
    }
    figure, (axes,) = panels(1, 2, height=1 + 0.3 * len(means), sharex=True, sharey=True)
    y = np.arange(len(means))
    for ax, (title, (shown, found, ceiling)) in zip(axes, parts.items(), strict=True):
        found_bars(ax, means[shown], means[found], digits=1)
        label = "The most that could be found"
        ax.axvline(means[ceiling].mean(), color="black", ls=":", lw=1, label=label)
        ax.set(
            title=title, xlabel="Share of the items (%)", xlim=(0, 135), xticks=range(0, 101, 25)
        )
    axes[0].set_yticks(y, map(name_of, means["algorithm"]))
    axes[0].invert_yaxis()
    shared_legend(figure)
    caption = (
        "How much of the catalog each algorithm gets found, and how much its lists show, as "
        "means over the datasets. An item is found if it is listed for someone who turns out to "
        "like it, so it has to be in the test set."
    )
    sources = ["shown_and_found_means", "shown_and_found"]
    page.figure("shown_and_found", figure, caption, lead=2, tables=sources)


def draw_each_dataset(page: Page, table: pd.DataFrame) -> None:
    datasets = table.groupby("dataset", sort=False)
    across = min(5, len(datasets))
    figure, axes = panels(-(-len(datasets) // across), across, 2.3, sharex=True, sharey=True)
    figure.set_figwidth(max(6.4, 1.75 * across))
    for ax, (name, rows) in zip(axes.flat, datasets, strict=False):
        ax.plot([0.1, 100], [0.1, 100], color="#AAB3BB", lw=1, label="If all were found")
        ceiling = rows["hit_ceiling_pct"].iloc[0]
        ax.axhline(ceiling, color="black", ls=":", lw=1, label="The ceiling")
        for row in rows.itertuples():
            point = row.catalog_coverage_pct, row.hit_coverage_pct
            ax.plot(*point, ls="", ms=5, **look(row.algorithm))
        ax.set_title(dataset_name(name), size=9)
        log_axis(ax, "x")
        log_axis(ax, "y")
    axes[0, 0].set(xticks=[1, 10, 100], yticks=[0.1, 1, 10, 100])
    for ax in axes.flat[len(datasets) :]:
        ax.set_visible(False)
    axes[-1, across // 2].set_xlabel("Items shown (% of the catalog)")
    for ax in axes[:, 0]:
        ax.set_ylabel("Items found (%)")
    shared_legend(figure)
    caption = (
        "How much of the catalog each algorithm shows, and how much of it is found, on logarithmic "
        "axes. The further a point lies below the grey diagonal, the more of what it shows is "
        "never a hit. The ceiling is the share of the items that are in the test set at all."
    )
    page.figure("shown_and_found_datasets", figure, caption, tables=["shown_and_found"])


def show_share_found(page: Page, table: pd.DataFrame) -> None:
    means = share_found(table)
    shown = means[["algorithm", EFFECTIVE]].assign(
        in_five_lists_pct=means["in_five_lists_pct"],
        found_among_the_shown_pct=interval(means, "found_of_shown", "{:.0f}"),
    )
    caption = (
        "Means over the datasets: the effective catalog, the items in five lists (%) or more, and "
        "the items found among the shown (%), which has its 95% interval over the datasets."
    )
    page.table("shown_and_found_means", means, caption, shown)


def show_ratios(page: Page, table: pd.DataFrame, first: str, second: str) -> None:
    found = ratios(table, first, second)
    shown = found.assign(measure=found["measure"].map(MEASURES))[
        ["measure", "ahead_on", "datasets"]
    ]
    shown.insert(1, "multiple", interval(found, "ratio", "{:.2f}"))
    caption = (
        f"Each measure of {name_of(first)} as a multiple of {name_of(second)}'s: the geometric "
        "mean over the datasets on which both are above zero, with its 95% interval, and how many "
        f"of those {name_of(first)} is ahead on."
    )
    page.table("shown_and_found_ratios", found, caption, shown)


def show_predictions(page: Page, table: pd.DataFrame) -> None:
    found = predictions(table).dropna(subset="correlation")
    shown = pd.DataFrame({"measure": found["measure"].map(MEASURES)})
    shown["correlation"] = interval(found, "correlation", "{:.2f}")
    caption = (
        "The rank correlation of each measure with the items found, among a dataset's personalised "
        "algorithms. It is the mean over the datasets, with its 95% interval."
    )
    page.table("shown_and_found_correlations", found, caption, shown)
