"""The first release's figures. Each takes tidy tables and returns a figure."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib.dates
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recfolio.paper.figures import draw_figure2
from recfolio.released.analyses import Choices, Prepared
from recfolio.released.beyond import on_pareto_front
from recfolio.released.views import paper_settings
from recfolio.report.style import (
    NEUTRAL,
    label_of,
    log_axis,
    look,
    name_of,
    panels,
    shared_legend,
)

figure2 = draw_figure2
TRADED = ("diversity", "novelty", "catalog_coverage_pct")


def by_dataset(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each dataset's rows, with a title that says whether it is the paper's data."""
    for (name, source), rows in table.groupby(["dataset", "source"], sort=False):
        yield f"{name}\n{source}", rows


def _title(prepared: Prepared) -> str:
    return f"{prepared.name}\n{prepared.source}"


def long_tails(prepared: Sequence[Prepared]) -> Figure:
    figure, axes = panels(2, len(prepared), height=2.8)
    for (top, bottom), one in zip(axes.T, prepared, strict=True):
        data = one.interactions
        counts = np.sort(data.item_counts)[::-1]
        ranks = np.arange(1, len(counts) + 1)
        top.plot(ranks, counts, color=NEUTRAL)
        (leader,) = one.dataset.item_names([data.items[data.item_counts.argmax()]])
        top.annotate(f" {leader[:32]}", (1, counts[0]), va="bottom", fontsize=8)
        top.set(title=_title(one), xlabel="Item rank", ylabel="Users who have the item")
        log_axis(top, "x")
        log_axis(top, "y")
        top.set_ylim(0.8, counts[0] * 2.5)
        bottom.plot(100 * ranks / len(ranks), 100 * counts.cumsum() / len(data), color=NEUTRAL)
        bottom.plot(
            [0, 100], [0, 100], ":", color="grey", label="If all items were equally popular"
        )
        bottom.set(xlabel="Most popular items (%)", ylabel="Their share of interactions (%)")
    shared_legend(figure)
    return figure


def _tuning_panel(ax: Axes, key: str, choices: Choices, printed: dict[str, int]) -> None:
    tuning = choices.tunings[key][-1]
    *others, swept = tuning.grid
    lines = list(tuning.curve.groupby(others)) if others else [((), tuning.curve)]
    for at, (point, curve) in enumerate(lines):
        style: dict[str, Any] = look(key) | {
            "label": " ".join(f"{n}={v}" for n, v in zip(others, point, strict=True))
        }
        dashes = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))[at % 5]
        x = curve[swept] if curve[swept].dtype.kind in "iuf" else curve[swept].astype(str)
        ax.plot(x, curve["f1"], linestyle=dashes, markersize=3, **style)
    if isinstance(ours := getattr(tuning.best, swept), int | float):
        ax.plot(ours, tuning.curve["f1"].max(), "o", ms=11, mfc="none", mec="black", label="best")
    if swept in printed:
        ax.axvline(printed[swept], color="grey", linestyle=":", label="the paper's")
    ax.set(xlabel=f"{name_of(key)}: {swept}", ylabel="F-1 on validation folds")
    under: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "frameon": False}
    ax.legend(fontsize=8, ncols=3, handlelength=2.6, columnspacing=1, markerscale=0.8, **under)


def tuning_curves(tuned: Sequence[tuple[Prepared, Choices]]) -> Figure:
    keys = list(dict.fromkeys(key for _, choices in tuned for key in choices.tunings))
    figure, axes = panels(len(tuned), len(keys), height=3.8)
    for row, (prepared, choices) in zip(axes, tuned, strict=True):
        for ax, key in zip(row, keys, strict=True):
            ax.set_title(_title(prepared))
            if key in choices.tunings:
                _tuning_panel(ax, key, choices, paper_settings(prepared.name, key))
            else:
                ax.set_visible(False)
    return figure


def figure1(table: pd.DataFrame) -> Figure:
    """Most Popular is drawn as it is; the others as a degree-5 fit over their faint points."""
    figure, (axes,) = panels(1, table["dataset"].nunique(), height=3.8, sharey=True)
    for ax, (title, rows) in zip(axes, by_dataset(table), strict=True):
        for key, points in rows.groupby("algorithm", sort=False):
            x, y, style = points["rank"], points["frequency"], look(key)
            if key != "popular" and len(x) > 6:
                ax.plot(x, y, linestyle="", alpha=0.25, markersize=3, **style | {"label": None})
                y = np.polynomial.Polynomial.fit(x, y, 5)(x)
            ax.plot(x, y, markevery=1 if key == "popular" else 6, markersize=4, **style)
        leader = textwrap.shorten(rows["name"].iloc[0], 30, placeholder="…")
        ax.set(
            title=title,
            xlabel=f"Item rank in the training set\n(1 is “{leader}”)",
            ylim=(-0.02, 1.02),
        )
    axes[0].set_ylabel("Share of users whose list has the item")
    shared_legend(figure)
    return figure


def spread_against_paper(table: pd.DataFrame) -> Figure:
    """For each cell of Table 2 that the paper has, our range in percent of the paper's value."""
    groups = list(table.dropna(subset="paper").groupby(["dataset", "protocol"], sort=False))
    figure, axes = panels(len(groups), 1, height=2.6, sharex=True)
    figure.set_figwidth(11)
    for (ax,), ((dataset, protocol), rows) in zip(axes, groups, strict=True):
        for at, (key, cells) in enumerate(rows.groupby("algorithm", sort=False)):
            mean, low, high = (
                100 * (cells[c] / cells["paper"] - 1) for c in ("mean", "min", "max")
            )
            x = np.arange(len(cells)) + 0.16 * (at - 1.5)
            ax.errorbar(x, mean, np.abs([mean - low, high - mean]), linestyle="", **look(key))
        ax.axhline(0, color="grey", linewidth=1)
        ax.set_xticks(
            range(len(cells)), [label_of(m).removesuffix(" (%)") for m in cells["metric"]]
        )
        ax.set(title=f"{dataset}, {protocol}", ylabel="Ours against the paper (%)")
    shared_legend(figure)
    return figure


def trade_offs(table: pd.DataFrame) -> Figure:
    figure, axes = panels(table["dataset"].nunique(), len(TRADED), sharey="row")
    for row, (title, rows) in zip(axes, by_dataset(table), strict=True):
        for ax, metric in zip(row, TRADED, strict=True):
            front = rows[on_pareto_front(rows, ["ndcg", metric])].sort_values(metric)
            ax.step(front[metric], front["ndcg"], "--", color="grey", lw=1, label="Pareto front")
            for point in rows.to_dict("records"):
                ax.plot(point[metric], point["ndcg"], ls="", ms=8, **look(point["algorithm"]))
            ax.set(title=title, xlabel=label_of(metric))
        row[0].set_ylabel("nDCG")
    shared_legend(figure)
    return figure


def uniqueness(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, table["dataset"].nunique(), height=4.6)
    figure.set_figwidth(5.6 * len(axes))
    for ax, (title, rows) in zip(axes, by_dataset(table), strict=True):
        keys = rows["algorithm_a"].unique()
        grid = rows.pivot(index="algorithm_a", columns="algorithm_b", values="unique_items")
        grid = grid.loc[keys, keys].rename(index=name_of, columns=name_of)
        sns.heatmap(grid, vmin=0, annot=True, fmt=".1f", cmap="Greys", cbar=False, ax=ax)
        ax.grid(False)
        ax.set(
            title=title,
            ylabel="Items in this algorithm's list…",
            xlabel="…that are not in this one's",
        )
    return figure


def _lines(table: pd.DataFrame, x: str, x_label: str, metrics: tuple[str, ...]) -> Figure:
    figure, axes = panels(table["dataset"].nunique(), len(metrics))
    for row, (title, rows) in zip(axes, by_dataset(table), strict=True):
        for ax, metric in zip(row, metrics, strict=True):
            for key, line in rows.groupby("algorithm", sort=False):
                ax.plot(line[x], line[metric], **look(key))
            if metric == "popularity_lift":
                ax.axhline(1, color="grey", linestyle=":", label="No bias")
            ax.set(title=title, xlabel=x_label, ylabel=label_of(metric))
    shared_legend(figure)
    return figure


def user_groups(table: pd.DataFrame) -> Figure:
    metrics = "ndcg", "popularity_pct", "popularity_lift"
    return _lines(table, "group", "Users, by their items' popularity", metrics)


def iknn_sweep(table: pd.DataFrame) -> Figure:
    metrics = "f1", "popularity_pct", "catalog_coverage_pct"
    figure = _lines(table.assign(algorithm="iknn"), "k", "IKNN's neighbours, k", metrics)
    for ax in figure.axes:
        log_axis(ax, "x")
    return figure


def over_time(table: pd.DataFrame) -> Figure:
    metrics = "ndcg", "popularity_pct", "popularity_lift"
    figure = _lines(table, "cut", "End of the training data", metrics)
    for ax in figure.axes:
        locator = matplotlib.dates.AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(matplotlib.dates.ConciseDateFormatter(locator))
    return figure
