"""The figures that go beyond the paper. Each has a row or a panel for each dataset."""

import matplotlib.dates
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from recfolio.released.beyond import on_pareto_front
from recfolio.released.figures import by_dataset
from recfolio.report.style import label_of, log_axis, look, name_of, panels, shared_legend

TRADED = ("diversity", "novelty", "catalog_coverage_pct")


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
