"""Notebook 12: whether a wide list sells the long tail. Its first half is in `found`."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from recfolio.chapters import found
from recfolio.core.results import Results
from recfolio.evaluation.feedback import loop_effects
from recfolio.notebook.page import Page
from recfolio.report.ratios import ratio_axis, ratio_figure
from recfolio.report.style import dataset_name, look, name_of, panels, shared_legend
from recfolio.report.tables import by_dataset, interval, wide

MODELS = {
    "taste": {"label": "Choosing by taste", "color": "#0072B2", "marker": "o"},
    "blind": {"label": "Choosing blindly", "color": "#D55E00", "marker": "s"},
}
VARIETY = "effective_new_likes"


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    offline: dict[str, Results]  # by dataset
    loops: dict[str, pd.DataFrame]

    @cached_property
    def shown_and_found(self) -> pd.DataFrame:
        return found.table_of(self.offline)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Of the loops, over the seeds."""
        cells = by_dataset(self.loops).drop(columns="seed")
        cells = cells.groupby(["dataset", "algorithm", "choice", "round"], sort=False)
        return cells.mean().reset_index()

    @cached_property
    def effects(self) -> pd.DataFrame:
        return by_dataset({name: loop_effects(loop) for name, loop in self.loops.items()})

    def at_the_end(self, metric: str) -> pd.DataFrame:
        is_last = self.effects["round"] == self.effects["round"].max()
        return self.effects[is_last & (self.effects["metric"] == metric)]

    def key_figures(self) -> dict[str, float]:
        figures = {}
        for row in found.ratios(self.shown_and_found, "iknn", "wmf").itertuples():
            figures[f"{found.MEASURES[row.measure]}, IKNN as a multiple of WMF"] = row.ratio
        for row in found.share_found(self.shown_and_found).itertuples():
            label = f"Share of the items that {name_of(row.algorithm)} shows that are found (%)"
            figures[label] = row.found_of_shown
        personalised = self.at_the_end(VARIETY).query("algorithm != 'popular'")
        for choice, rows in personalised.groupby("choice", sort=False):
            label = f"Variety of the new likes, {MODELS[choice]['label'].lower()}"
            figures[f"{label}, at least (% of the control's)"] = 100 * rows["ratio"].min()
            figures[f"{label}, at most (% of the control's)"] = 100 * rows["ratio"].max()
        return figures


def draw_variety(page: Page, study: Study) -> None:
    page.save("feedback_loop", study.means)
    page.save("feedback_loop_effects", study.effects)
    if (last := study.at_the_end(VARIETY).dropna(subset="ratio")).empty:
        return
    label = "Variety of the new likes, as a multiple of that without lists"
    figure = ratio_figure(last, "choice", MODELS, label, 2.7, sharex=True)
    caption = (
        f"A simulation of {last['round'].max()} rounds. Variety says how evenly everybody's "
        "added likes are spread over how many items. Left of the line, the lists have made those "
        "likes less varied than people would have made them alone. Choosing by taste means taking "
        "a listed item only if one really likes it, and choosing blindly means taking any. The "
        "scale is logarithmic, and each point has a 95% interval, which may be too short to see."
    )
    page.figure("feedback_loop", figure, caption, lead=2, tables=["feedback_loop_effects"])


def draw_lists_by_round(page: Page, study: Study) -> None:
    rows = study.effects.query("metric == 'effective_catalog'").dropna(subset="ratio")
    if rows.empty:
        return
    datasets = rows.groupby("dataset", sort=False)
    figure, axes = panels(len(MODELS), len(datasets), height=2.2, sharex=True, sharey="row")
    figure.set_figwidth(max(6.4, 2.7 * len(datasets)))
    for column, (name, own) in zip(axes.T, datasets, strict=True):
        for ax, choice in zip(column, MODELS, strict=True):
            for key, line in own[own["choice"] == choice].groupby("algorithm", sort=False):
                colour = look(key)["color"]
                ax.fill_between(line["round"], line["low"], line["high"], fc=colour, alpha=0.15)
                ax.plot(line["round"], line["ratio"], ms=3, **look(key))
        column[0].set_title(dataset_name(name))
        column[-1].set_xlabel("Round")
    for ax in axes.flat:
        ratio_axis(ax, "y")
    for ax, style in zip(axes[:, 0], MODELS.values(), strict=True):
        ax.set_ylabel(f"{style['label']}\nEffective catalog (times)")
    shared_legend(figure)
    caption = (
        "The effective catalog of the lists in each round, as a multiple of that in the control, "
        "with 95% intervals over the seeds. Below the line, following the lists has narrowed them."
    )
    page.figure("feedback_loop_lists", figure, caption, tables=["feedback_loop_effects"])


def show_effect(page: Page, study: Study, metric: str, what: str) -> None:
    """One measure after the last round. ``what`` names it in the caption."""
    last = study.at_the_end(metric)
    if last["ratio"].isna().all():
        return
    shown = wide(last, ["choice", "algorithm"], "dataset", interval(last, "ratio", "{:.2f}"))
    shown["choice"] = shown["choice"].map({"taste": "By taste", "blind": "Blind"})
    shown = shown.sort_values("choice", ascending=False, kind="stable")
    caption = (
        f"{what} after the last round, as a multiple of that in the control, with its 95% interval "
        "over the seeds."
    )
    page.show(shown.rename(columns=dataset_name), caption, tables=["feedback_loop_effects"])


def show_widths(page: Page, study: Study) -> None:
    """The lists before they have acted, which is the same under every model of choice."""
    start = study.means.query("round == 0 and choice == 'control'")
    shown = start[["dataset", "algorithm", "ndcg", "catalog_coverage_pct", "effective_catalog"]]
    page.show(shown, "The lists at the start of the loop.", tables=["feedback_loop"])
