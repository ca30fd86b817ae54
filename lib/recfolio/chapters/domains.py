"""Notebook 10: the paper's claims, its curves over k, and the accuracies, on many datasets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from recfolio import paper
from recfolio.chapters import ranks
from recfolio.chapters.bias import plot_frequencies
from recfolio.core.results import Results
from recfolio.notebook.page import Page
from recfolio.paper.claims import SPARSE_BELOW
from recfolio.paper.protocols import StudyData
from recfolio.paper.repeated import Replication
from recfolio.report.style import (
    dataset_name,
    label_of,
    log_axis,
    look,
    name_of,
    panels,
    shared_legend,
)
from recfolio.report.tables import Bold, by_dataset, number

REACH = "catalog_coverage_pct"
BY_K = ["f1", "popularity_pct", REACH, "effective_catalog"]
ORIGINAL = ["lastfm", "ml-1m"]  # the paper made its claims on these, and we wrote their tests
NOT_SHOWN = [3, 6, 12]  # two claims name their datasets, and one follows from a definition
AS_RATIOS = [4, 5]  # the margins of the other claims are relative changes
LOWER_PASSES = [5, 13]
LOOKS = {
    "holds": ("#8FD1B9", "✓"),
    "holds narrowly": ("#D9F0E7", "(✓)"),
    "number missed": ("#FBE3A1", "~"),
    "unresolved": ("#DDDDDD", "?"),
    "contradicted": ("#F0A078", "✗"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The study on one dataset."""

    prepared: StudyData
    domain: str
    replication: Replication  # the paper's bias analysis on every split
    frequencies: pd.DataFrame  # its Figure 1
    by_k: Results  # both kinds of neighbours, each named by its key and its k
    settings: pd.DataFrame  # every setting that was drawn
    tuned: Results  # of each algorithm's best among those


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    runs: list[Run]  # from the sparsest to the densest
    algorithms: list[str]  # those whose settings were to be explored
    margin: float
    seed: int

    @property
    def names(self) -> list[str]:
        return [run.prepared.name for run in self.runs]

    @cached_property
    def facts(self) -> pd.DataFrame:
        return pd.DataFrame(map(_facts, self.runs))

    @cached_property
    def claims(self) -> pd.DataFrame:
        claims = paper.claims_table([run.replication for run in self.runs])
        about_table2 = [claim.number for claim in paper.CLAIMS if claim.study == "bias"]
        return claims[claims["claim"].isin(about_table2) & claims["dataset"].isin(self.names)]

    @property
    def new_names(self) -> list[str]:
        """The datasets on which the claims are counted."""
        return [name for name in self.names if name not in ORIGINAL] or self.names

    @cached_property
    def judged(self) -> pd.DataFrame:
        """``times`` is a claim's margin as a ratio, which is above 1 if it goes the paper's way."""
        judged = self.claims[(self.claims["splits"] > 0) & ~self.claims["claim"].isin(NOT_SHOWN)]
        times = judged["margin"] + ~judged["claim"].isin(AS_RATIOS)
        density = judged["dataset"].map(self.facts.set_index("dataset")["density_pct"]) / 100
        is_dense_reach = (judged["claim"] == 4) & (density >= SPARSE_BELOW)
        times = times.mask(judged["claim"].isin(LOWER_PASSES) | is_dense_reach, 1 / times)
        is_narrow = (judged["finding"] == "holds") & (times < 1 + self.margin)
        return judged.assign(times=times, shown=judged["finding"].mask(is_narrow, "holds narrowly"))

    @property
    def held(self) -> pd.DataFrame:
        """On how many new datasets each claim holds, and on how many it was tested."""
        new = self.judged[self.judged["dataset"].isin(self.new_names)]
        held = new["finding"].eq("holds").groupby(new["claim"]).agg(["sum", "size"])
        held = held.reindex(self.judged["claim"].unique(), fill_value=0)
        return held.sort_values("sum", ascending=False, kind="stable")

    @cached_property
    def table2(self) -> pd.DataFrame:
        """The means over the splits."""
        by_split = pd.concat(run.replication.table2 for run in self.runs).drop(columns="split")
        cells = by_split.groupby(["dataset", "algorithm"], sort=False)
        table = cells.mean(numeric_only=True).join(cells[["protocol", "source"]].first())
        table["settings"] = cells["settings"].agg(lambda texts: " | ".join(dict.fromkeys(texts)))
        return table.reset_index()[by_split.columns]

    @cached_property
    def explored(self) -> pd.DataFrame:
        return by_dataset({run.prepared.name: run.settings.reset_index() for run in self.runs})

    def iknn_over_rivals(self, metric: str) -> pd.Series:
        """On each dataset, IKNN's value as a multiple of the higher of UKNN's and WMF's."""
        values = self.table2.pivot(index="dataset", columns="algorithm", values=metric)
        return values["iknn"] / values[["uknn", "wmf"]].max(axis=1)

    def key_figures(self) -> dict[str, float]:
        new = self.judged[self.judged["dataset"].isin(self.new_names)]
        return {
            "Tests, each of one claim on one new dataset": len(new),
            "Tests in which the claim holds": new["finding"].eq("holds").sum(),
            "Tests in which it holds by the margin": new["shown"].eq("holds").sum(),
            "Datasets on which IKNN shows the most": (self.iknn_over_rivals(REACH) > 1).sum(),
        }


def _facts(run: Run) -> dict[str, object]:
    likes = run.prepared.interactions
    counts = np.sort(likes.item_counts)[::-1]
    return {
        "dataset": run.prepared.name,
        "domain": run.domain,
        **likes.size(),
        "density_pct": 100 * likes.density,
        "likes_per_item": counts.mean(),
        "head_pct": 100 * counts[: int(np.ceil(len(counts) / 5))].sum() / counts.sum(),
    }


def describe_datasets(page: Page, study: Study) -> None:
    caption = (
        "Each dataset with its domain, after the filters, from the sparsest to the densest. It "
        "gives the interactions, their density (%), the likes per item, and as head (%) the share "
        "of the likes that the most popular fifth of the items has."
    )
    page.table("domains", study.facts, caption)


def draw_claims(page: Page, study: Study) -> None:
    page.save("domains_claims", study.claims)
    page.save("domains_table2", study.table2)
    reasons = (run.replication.unlike_paper["bias"] for run in study.runs)
    page.findings(dict.fromkeys(filter(None, reasons)))
    if study.judged.empty:
        return

    order = list(study.held.index)
    names = [*study.new_names, *(name for name in study.names if name not in study.new_names)]
    places = {name: at + 1.7 * (name not in study.new_names) for at, name in enumerate(names)}
    figure, ((ax,),) = panels(1, 1, height=3.2)
    figure.set_figwidth(4.6 + 0.4 * len(names))
    for finding, (colour, sign) in LOOKS.items():
        for cell in study.judged[study.judged["shown"] == finding].itertuples():
            x, y = places[cell.dataset], order.index(cell.claim)
            ax.barh(y, 0.92, 0.86, x - 0.46, color=colour, label=f"{sign} {finding}")
            times = cell.times
            decimals = 2 if times < 2 else 1 if times < 10 else 0
            ax.text(x, y, f"{sign}\n{times:.{decimals}f}", ha="center", va="center", size=8.5)
    for y, (count, total) in enumerate(study.held.to_numpy()):
        ax.text(len(study.new_names) - 0.35, y, f"{count} of {total}", va="center", weight="bold")
    ax.set_yticks(range(len(order)), [paper.CLAIMS[claim - 1].brief for claim in order])
    ax.set_xticks(list(places.values()), map(dataset_name, names), rotation=45, ha="left")
    ax.set(ylim=(len(order) - 0.5, -0.5), xlim=(-0.5, len(names) + 1.4), frame_on=False)
    ax.tick_params(labeltop=True, labelbottom=False, length=0)
    ax.grid(False)
    shared_legend(figure)
    caption = (
        "The paper's claims on each dataset, from the sparsest to the densest. The counts leave "
        "out any dataset to their right, on which the claims were made. Each number is the ratio "
        "by which the result goes the paper's way, so that one under 1 goes against it. A claim "
        f"holds narrowly if that is under {1 + study.margin:g}, and a missed number means that the "
        "direction is right and the size is not."
    )
    page.figure("domains_claims", figure, caption, lead=True)


def note_counts(page: Page, study: Study) -> None:
    page.findings(
        f"{paper.CLAIMS[claim - 1].brief}: this holds on {count} of {total} new datasets."
        for claim, (count, total) in study.held.iterrows()
    )


def by_k(study: Study) -> pd.DataFrame:
    """The means over the splits of both kinds of neighbours at each k, and of WMF, without a k."""
    tables = {}
    for run in study.runs:
        means = run.by_k.summary.groupby("algorithm", sort=False)[BY_K].mean()
        means.index = pd.MultiIndex.from_tuples(means.index, names=["algorithm", "k"])
        wmf = study.table2.query("dataset == @run.prepared.name and algorithm == 'wmf'")
        tables[run.prepared.name] = pd.concat([means.reset_index(), wmf[["algorithm", *BY_K]]])
    return by_dataset(tables).astype({"k": "Int64"})


def draw_by_k(page: Page, study: Study) -> None:
    page.save("domains_k", table := by_k(study))
    figure, axes = panels(len(study.runs), len(BY_K), height=1.15, sharex=True)
    figure.set_size_inches(9, figure.get_figheight() + 0.6)
    for row, (name, points) in zip(axes, table.groupby("dataset", sort=False), strict=True):
        for ax, metric in zip(row, BY_K, strict=True):
            for key, line in points.groupby("algorithm", sort=False):
                if key == "wmf":
                    ax.axhline(line[metric].item(), ls="--", **look(key) | {"marker": ""})
                else:
                    ax.plot(line["k"], line[metric], ms=3, **look(key))
            log_axis(ax, "x")
            ax.set_ylim(0, 1.15 * points[metric].max() or 1)
        row[0].set_ylabel(dataset_name(name), size=8)
    for top, bottom, metric in zip(axes[0], axes[-1], BY_K, strict=True):
        top.set_title(label_of(metric))
        bottom.set_xlabel("Neighbours, k")
    shared_legend(figure)
    caption = (
        "Accuracy, popularity, catalog coverage and effective catalog as the number of neighbours "
        "grows, beside WMF, which has no k. Each value is a mean over the splits, and each panel "
        "has its own scale."
    )
    page.figure("domains_k", figure, caption)


def draw_sparsity(page: Page, study: Study) -> None:
    leads = study.facts[["dataset", "density_pct", "likes_per_item"]].assign(
        lead=study.facts["dataset"].map(study.iknn_over_rivals(REACH)),
        effective_lead=study.facts["dataset"].map(study.iknn_over_rivals("effective_catalog")),
        hit_lead=study.facts["dataset"].map(study.iknn_over_rivals("hit_coverage_pct")),
        relative_f1=study.facts["dataset"].map(study.iknn_over_rivals("f1")),
    )
    page.save("domains_leads", leads)

    figure, ((ax,),) = panels(1, 1, height=3.4)
    weak = {"mfc": "white", "label": "IKNN has under half the accuracy of the best"}
    for row in leads.itertuples():
        point, is_weak = (row.density_pct, row.lead), row.relative_f1 < 0.5
        ax.plot(*point, "o", ms=7, color=look("iknn")["color"], **(weak if is_weak else {}))
        shift = 6, -10 if is_weak else 2
        ax.annotate(dataset_name(row.dataset), point, shift, textcoords="offset points", size=9)
    ax.axhline(1, color="grey", ls=":")
    log_axis(ax, "x")
    log_axis(ax, "y")
    ax.set_xticks([0.1, 0.2, 0.5, 1, 2, 5])
    ax.set_yticks([0.5, 1, 2, 5, 10])
    ax.set(xlabel="Density (%)", ylabel="IKNN's lead in coverage (times)")
    shared_legend(figure)
    caption = "IKNN's lead against the density, on log axes. Above the line, it covers the most."
    page.figure("domains_sparsity", figure, caption, tables=["domains_leads"])
    if len(leads) >= 5:
        rho, p = stats.spearmanr(leads["density_pct"], leads["lead"])
        page.findings(
            f"Over {len(leads)} datasets, Spearman's ρ between the density and IKNN's lead is "
            f"{rho:.2f} (p = {p:.2f}).".replace("-", "−")
        )


def show_accuracies(page: Page, study: Study, ndcg: pd.DataFrame) -> None:
    """``ndcg`` has a row for each dataset, and a column for each algorithm."""
    ndcg = ndcg.loc[study.names, study.explored["algorithm"].unique()]  # in the usual order
    popular = study.table2.query("algorithm == 'popular'").set_index("dataset")["ndcg"]
    accuracies = ndcg.assign(popular=popular, best=ndcg.idxmax(axis=1).map(name_of))
    accuracies = accuracies.rename_axis(columns=None)
    shown = accuracies.drop(columns="best").map(number).astype(object)
    is_close = ndcg.ge((1 - study.margin) * ndcg.max(axis=1), axis=0).reindex(columns=shown.columns)
    shown = shown.mask(is_close.eq(True), shown.map(Bold))
    caption = (
        "The nDCG of each algorithm's best setting, as a mean over the splits. Those within "
        f"{study.margin:.0%} of the best are in bold."
    )
    page.table("domains_accuracy", accuracies.reset_index(), caption, shown)

    if ranks.can_be_ranked(everywhere := ndcg.dropna(axis=1)):
        table = ranks.mean_ranks(everywhere).sort_values("mean_rank")
        critical = ranks.critical_difference(len(table), len(everywhere))
        page.save("domains_ranks", table.assign(critical_difference=critical))
        name = "domains_critical_difference"
        ranks.draw_ranks(page, name, everywhere, table, "domains_ranks", "nDCG")
        ranks.show_wins(page, "domains_wins", everywhere, table["algorithm"].iloc[0], "nDCG")


def draw_facebook(page: Page, study: Study) -> None:
    for run in (run for run in study.runs if run.prepared.name == "facebook-music"):
        page.save("domains_figure1", run.frequencies)
        figure, ((ax,),) = panels(1, 1, height=3.2)
        plot_frequencies(ax, run.frequencies)
        ax.set(title="Facebook music", xlabel="Item rank by popularity")
        ax.set_ylabel("Share of users whose list has it")
        shared_legend(figure)
        caption = (
            "How often each of the most popular musicians is recommended. As in the paper, the "
            "personalised algorithms' lines are polynomials of degree 5, fitted to the faint "
            "points."
        )
        page.figure("domains_figure1", figure, caption)
