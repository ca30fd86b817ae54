"""Notebook 01: the data under both protocols, beside the paper's sizes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recfolio import paper
from recfolio.notebook.page import Page
from recfolio.paper.protocols import StudyData
from recfolio.report.style import dataset_name, log_axis, panels, shared_legend

BARS = {
    "as_written": "The paper's text (as_written)",
    "the paper": "Published by the authors",
    "as_run": "Our recipe (as_run)",
}


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    prepared: list[StudyData]  # each dataset in its usual way, for each analysis
    both: list[StudyData]  # the same under both protocols
    unlike_paper: list[str]  # why the sizes cannot be set beside the paper's
    min_rating: float | None

    @cached_property
    def sizes(self) -> pd.DataFrame:
        return paper.table1_beside(paper.table1(each for each in self.both if not each.problem))

    @property
    def for_bias(self) -> list[StudyData]:
        return [each for each in self.prepared if each.study == "bias"]

    def key_figures(self) -> dict[str, float]:
        figures: dict[str, float] = {}
        for each in self.prepared:
            name = dataset_name(each.name)
            if each.study == "comparative" and each.dataset.feedback == "stars":
                figures[f"Ratings of 4 stars or more in {name}"] = _high_ratings(each)
            figures[f"Interactions of {name} in {each.purpose}"] = len(each.interactions)
        return figures


def _high_ratings(prepared: StudyData) -> int:
    return int((prepared.dataset.interactions.matrix.data >= 4).sum())


def describe_datasets(page: Page, study: Study) -> None:
    for dataset in {each.name: each.dataset for each in study.prepared}.values():
        size = "{users:,} users, {items:,} items and {interactions:,} interactions"
        page.say(
            f"{dataset.name} has {size.format(**dataset.interactions.size())}. "
            f"{'Source: ' * dataset.named}{' '.join(dataset.notes)}"
        )


def _rows_of(sizes: pd.DataFrame, prepared: StudyData) -> pd.Series:
    return (sizes["dataset"] == prepared.name) & (sizes["study"] == prepared.study)


def _size_bars(sizes: pd.DataFrame, papers: list[StudyData]) -> Figure:
    figure, axes = panels(len(papers), 1, height=1.45)
    for (ax,), each in zip(axes, papers[::-1], strict=True):
        rows = sizes[_rows_of(sizes, each)].set_index("protocol")
        counts = rows["interactions"].reindex(BARS).fillna(0)
        drawn = ax.barh(list(BARS.values()), counts, color=["#D55E00", "#5B6B7A", "#0072B2"])
        ax.bar_label(drawn, fmt="{:,.0f}", label_type="center", color="white")
        title = f"Interactions in {dataset_name(each.name)} after preparation"
        ax.set(title=title, xticks=[], ylim=(2.5, -0.5))
        ax.grid(False)
        if each.dataset.feedback == "stars":
            ceiling = _high_ratings(each)
            ax.axvline(ceiling, color="black", ls="--", lw=1)
            label = f"  all {ceiling:,} ratings\n  of 4 or 5 stars"
            ax.text(ceiling, 0, label, va="center", size=9)
    return figure


def compare_sizes(page: Page, study: Study) -> None:
    failed = (each for each in study.both if each.problem)
    page.skip({f"{each.name} under {each.protocol}": str(each.problem) for each in failed})
    sizes = study.sizes
    papers = [each for each in study.prepared if each.is_paper_data]
    if reasons := list(filter(None, study.unlike_paper)):
        page.save("table1_comparison", sizes[~sizes["protocol"].str.startswith("the paper")])
        page.say(reasons[0])
    elif papers:
        caption = (
            "The size of the data by the paper's text, as published, and by the recipe that we "
            "inferred."
        )
        page.figure("table1", _size_bars(sizes, papers), caption, tables=["table1_comparison"])
        shown = sizes[np.any([_rows_of(sizes, each) for each in papers], axis=0)]
        shown = shown[["dataset", "protocol", "users", "items", "interactions"]]
        shown = shown.replace({"protocol": {"the paper": "published"}})
        page.table("table1_comparison", sizes, "Both protocols, beside the published sizes.", shown)
    else:
        page.save("table1_comparison", sizes)
        page.say("This is not the paper's data, so there is no published row to compare it with.")


def show_table1(page: Page, study: Study) -> None:
    ours = paper.table1(study.prepared)
    caption = (
        "Table 1. The data after preparation. Per user and per item: mean (standard deviation)."
    )
    page.table("table1", ours, caption, paper.table1_shown(ours), latex=True)


def draw_long_tails(page: Page, fans: dict[str, np.ndarray], head_pct: dict[str, float]) -> None:
    """``fans`` has each dataset's numbers of users for its items, the largest first."""
    page.save("long_tail", pd.DataFrame(head_pct.items(), columns=["dataset", "head_pct"]))
    steps = [
        [name, users, items]
        for name, counts in fans.items()
        for users, items in zip(*np.unique(counts, return_counts=True), strict=True)
    ]
    page.save("long_tail_curve", pd.DataFrame(steps, columns=["dataset", "users", "items"]))

    figure, ((left, right),) = panels(1, 2, height=2.9)
    colours = cycle(["#0072B2", "#D55E00", "#009E73", "#CC79A7"])
    for name, counts in fans.items():
        ranks = np.arange(1, len(counts) + 1)
        line = {"label": dataset_name(name), "color": next(colours)}
        left.plot(ranks, counts, **line)
        right.plot(100 * ranks / len(ranks), 100 * counts.cumsum() / counts.sum(), **line)
    log_axis(left, "x")
    log_axis(left, "y")
    left.set(xlabel="Item, by its rank in popularity", ylabel="Users who like it")
    right.plot([0, 100], [0, 100], ":", color="grey", label="If all were equally popular")
    right.axvspan(0, 20, color="#E3E8EC", zorder=0, label="The head")
    right.set(xlabel="Most popular items (%)", ylabel="Their share of all likes (%)")
    shared_legend(figure)
    caption = (
        "The long tail. Left, each item's number of users, on logarithmic axes. Right, the share "
        "of all likes that the most popular items hold."
    )
    page.figure("long_tail", figure, caption, tables=["long_tail_curve", "long_tail"])
    page.findings(
        f"In {name}, the most popular fifth of the items has {share:.0f}% of all likes."
        for name, share in head_pct.items()
    )


def show_steps(page: Page, study: Study) -> None:
    steps = pd.concat(each.labelled(each.steps.assign(study=each.study)) for each in study.prepared)
    order = ["dataset", "study", "protocol", "step", "users", "items", "interactions", "dropped"]
    shown = steps.query("dropped > 0 or step == 'as read'")[order]
    caption = "What is left after each step that drops anything."
    page.table("preparation", steps[[*order, "source"]], caption, shown)
    page.say(dict.fromkeys(note for each in study.prepared for note in each.notes))
