"""Notebook 04: what UKNN's number of neighbours costs, and the paper's Figure 2."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recfolio import paper
from recfolio.core.filters import Dataset
from recfolio.core.results import Results
from recfolio.notebook.page import Page
from recfolio.paper.protocols import StudyData
from recfolio.report.style import dataset_name, panels

# Each protocol's label, its colour, and how far above a point its k is written.
READINGS = {
    "as_written": ("The paper's description (as_written)", "#D55E00", 6),
    "as_run": ("The recipe that gives its numbers (as_run)", "#0072B2", -13),
}
BRIEF = ["k", "uknn_precision", "iknn_precision", "uknn_popularity_pct", "uknn_diversity"]
OVERLAP = ["common_items", "common_hit_share", "unique_hit_share"]


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """UKNN at every k, on one dataset under one protocol."""

    prepared: StudyData
    results: Results
    unlike_paper: str  # why the paper's values do not apply, although this is its data

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.prepared.labelled(paper.figure2(self.results))


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    sweeps: list[Sweep]
    under_other_protocol: list[Sweep]
    on_smaller_data: list[Sweep]
    k_values: list[int]
    test_items: int
    n: int
    seed: int

    @property
    def rated_datasets(self) -> list[Dataset]:
        datasets = (sweep.prepared.dataset for sweep in self.sweeps)
        return [dataset for dataset in datasets if dataset.feedback == "stars"]

    def nearest_k(self, wanted: int) -> int:
        return min(self.k_values, key=lambda k: abs(k - wanted))

    def key_figures(self) -> dict[str, float]:
        many, some, few = map(self.nearest_k, (100, 50, 30))
        figures = {}
        for sweep in (*self.sweeps, *self.under_other_protocol):
            where = f"on {dataset_name(sweep.prepared.name)} under {sweep.prepared.protocol}"
            precision = sweep.table.set_index("k")["uknn_precision"].replace(0, np.nan)
            figures[f"UKNN's best precision {where}"] = precision.max()
            short = 100 * (1 - precision[some] / precision.max())
            figures[f"Shortfall from it with {some} neighbours, {where} (%)"] = short
            cost = 100 - 100 * precision[few] / precision[many]
            figures[f"Cost of going from {many} neighbours to {few}, {where} (%)"] = cost
        return figures


def draw_cost_of_k(page: Page, study: Study) -> None:
    start = study.nearest_k(100)
    datasets = [sweep.prepared.dataset for sweep in study.sweeps]
    figure, axes = panels(len(datasets), 1, height=3.2)
    for sweep in (*study.sweeps, *study.under_other_protocol):
        ax = axes[datasets.index(sweep.prepared.dataset), 0]
        label, colour, lift = READINGS[sweep.prepared.protocol]
        curve = sweep.table.set_index("k")[["uknn_popularity_pct", "uknn_precision"]]
        change = 100 * (curve / curve.loc[start].replace(0, np.nan) - 1)
        ax.plot(*change.to_numpy().T, "o-", ms=4, color=colour, label=label)
        for k in change.index.intersection([10, 20, 30, 50, 100, 200]):
            shift = 0, lift if k < 200 else -7 - lift
            placing = {"textcoords": "offset points", "ha": "center"}
            ax.annotate(k, change.loc[k], shift, color=colour, **placing)
        ax.set(title=dataset_name(sweep.prepared.name), ymargin=0.12)
        ax.set_xlabel(f"Popularity, against k = {start} (%)")
        ax.set_ylabel(f"Precision, against k = {start} (%)")
        ax.legend(loc="lower right")
    caption = (
        "What less popular lists cost user-based nearest neighbours (UKNN). Each point is a "
        "number of neighbours, k, and some are labelled."
    )
    source = "figure2_protocols" if study.under_other_protocol else "figure2"
    page.figure("cost_of_k", figure, caption, tables=[source])

    for sweep in study.sweeps:
        best = sweep.table.loc[sweep.table["uknn_precision"].idxmax()]
        page.findings(
            f"On {best['dataset']} under {best['protocol']}, UKNN is most precise with "
            f"{best['k']} neighbours: {best['uknn_precision']:.3f}, against IKNN's "
            f"{best['iknn_precision']:.3f}."
        )


def explore_k(page: Page, study: Study) -> None:
    """The list of a user of middling activity."""
    sweep, ks = study.sweeps[0], study.k_values
    train, test = sweep.results.split()
    activity = pd.Series(train.user_counts, train.users)
    person = activity.sort_values(kind="stable").index[len(activity) // 2]
    hidden = set(test.to_frame().loc[lambda likes: likes["user"] == person, "item"])
    fame = pd.Series(train.item_counts, train.items).rank(method="min", ascending=False)

    def list_at(k: int) -> list[str]:
        lists = sweep.results.lists(k).to_frame()
        items = lists["item"][lists["user"] == person]
        named = zip(items, sweep.prepared.dataset.item_names(items), strict=True)
        return [f"{name} [{fame[item]:.0f}]" + " ✓" * (item in hidden) for item, name in named]

    page.explore("k", ks, [ks[0], ks[len(ks) // 5], ks[-1]], list_at)


def show_figure2(page: Page, study: Study) -> None:
    caption = (
        "Figure 2. User-based nearest neighbours (UKNN) against its number of neighbours, beside "
        "the item-based IKNN. The right column divides UKNN's list into the items that are unique "
        "to it and those that IKNN offers too. A hit is a listed item among the user's hidden "
        "likes, and any crosses are the paper's values."
    )
    for at, sweep in enumerate(study.sweeps):
        figure = paper.draw_figure2(sweep.table, not sweep.unlike_paper)
        name = f"figure2_{sweep.prepared.name}" if at else "figure2"
        page.figure(name, figure, caption, tables=["figure2"])

    curves = pd.concat(sweep.table for sweep in study.sweeps)
    shown = paper.three_ks(curves)[["dataset", *BRIEF, *OVERLAP]]
    page.table("figure2", curves, "Figure 2 at three values of k.", shown)

    if reasons := [sweep.unlike_paper for sweep in study.sweeps if sweep.unlike_paper]:
        page.findings(reasons)
    elif len(beside := paper.figure2_beside(curves)):
        page.save("figure2_comparison", beside)
        page.findings(
            f"Under {beside['protocol'].iloc[0]}, no point of our Figure 2 is further than "
            f"{beside['difference_pct'].abs().max():.1f}% from the paper's. Mind that as_run was "
            "fitted to those very curves."
        )
    else:
        page.say("This is not the paper's data and range of k, so there is nothing to compare.")


def show_steps(page: Page, rows: list[list[object]]) -> None:
    columns = ["dataset", "change", "precision", "popular_precision", "cost_pct"]
    caption = (
        "From one protocol to the other: UKNN's precision, Most Popular precision, and as cost (%) "
        "the share of UKNN's precision that is lost by going from 100 neighbours to 30."
    )
    if rows:
        page.table("protocol_steps", pd.DataFrame(rows, columns=columns), caption)


def show_striking_out(page: Page, precisions: dict[str, float]) -> None:
    for name, precision in precisions.items():
        page.say(f"On {name}, this variant has a precision of {precision:.3f}.")
    if precisions:
        table = pd.DataFrame(precisions.items(), columns=["dataset", "precision"])
        page.save("striking_out", table)


def draw_other_protocol(page: Page, study: Study) -> None:
    for sweep in study.under_other_protocol:
        name, protocol = sweep.prepared.name, sweep.prepared.protocol
        figure = paper.draw_figure2(sweep.table, not sweep.unlike_paper)
        caption = f"Figure 2 under {protocol}. Any crosses are the paper's values."
        page.figure(f"figure2_{name}_{protocol}", figure, caption, tables=["figure2_protocols"])
    if study.under_other_protocol:
        both = (*study.sweeps, *study.under_other_protocol)
        page.save("figure2_protocols", pd.concat(sweep.table for sweep in both))


def show_smaller_data(page: Page, study: Study) -> None:
    for sweep in study.on_smaller_data:
        shown = paper.three_ks(sweep.table)[["dataset", "protocol", *BRIEF]]
        caption = "The same analysis on MovieLens 100K, at three values of k."
        page.table("figure2_smaller", sweep.table, caption, shown)
