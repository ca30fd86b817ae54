"""The first release's figures. Each takes tidy tables and returns a figure."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from recfolio.paper.figures import draw_figure2 as figure2  # noqa: F401
from recfolio.released.analyses import Choices, Prepared
from recfolio.released.beyond import on_pareto_front
from recfolio.report.style import label_of, log_axis, look, name_of, panels, shared_legend

TRADED = ("diversity", "novelty", "catalog_coverage_pct")
_BIAS = ("ndcg", "popularity_pct", "popularity_lift")


def by_dataset(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each dataset's rows, with a title that says whether it is the paper's data."""
    for (name, source), rows in table.groupby(["dataset", "source"], sort=False):
        yield f"{name}\n{source}", rows


def _lines(table: pd.DataFrame, columns: Sequence[tuple[str, str]], **style: Any) -> Figure:
    """A row of panels for each dataset, a panel for each x and y, and a line for each algorithm."""
    figure, axes = panels(len(parts := list(by_dataset(table))), len(columns))
    for row, (title, rows) in zip(axes, parts, strict=True):
        for ax, (x, y) in zip(row, columns, strict=True):
            for key, line in rows.groupby("algorithm", sort=False):
                ax.plot(line[x], line[y], **look(key) | style)
            ax.set(title=title, xlabel=label_of(x), ylabel=label_of(y))
    shared_legend(figure)
    return figure


def long_tails(prepared: Sequence[Prepared]) -> Figure:
    figure, axes = panels(2, len(prepared), height=2.8)
    for (top, bottom), study in zip(axes.T, prepared, strict=True):
        counts = np.sort(study.interactions.item_counts)[::-1]
        ranks = np.arange(1, len(counts) + 1)
        top.plot(ranks, counts)
        top.set(title=study.name, xlabel="Item rank", ylabel="Users who have the item")
        log_axis(top, "x")
        log_axis(top, "y")
        bottom.plot(100 * ranks / len(ranks), 100 * counts.cumsum() / counts.sum())
        bottom.plot([0, 100], [0, 100], ":", color="grey")
        bottom.set(xlabel="Most popular items (%)", ylabel="Their share of interactions (%)")
    return figure


def tuning_curves(tuned: Sequence[tuple[Prepared, Choices]]) -> Figure:
    figure, axes = panels(len(tuned), max(len(choices.tunings) for _, choices in tuned))
    for row, (prepared, choices) in zip(axes, tuned, strict=True):
        for ax, (key, (*_, tuning)) in zip(row, choices.tunings.items(), strict=False):
            *others, x = tuning.grid
            lines = tuning.curve[others].astype(str).agg(", ".join, axis=1) if others else None
            sns.lineplot(tuning.curve, x=x, y="f1", style=lines, color=look(key)["color"], ax=ax)
            ax.set(title=f"{name_of(key)} on {prepared.name}", ylabel="F-1 on validation folds")
    return figure


def figure1(table: pd.DataFrame) -> Figure:
    """Most Popular is drawn as it is; the others as a degree-5 fit over their faint points."""
    figure = _lines(table, [("rank", "frequency")], linestyle="", alpha=0.4, markersize=3)
    for ax, (_, rows) in zip(figure.axes, by_dataset(table), strict=True):
        for key, points in rows.groupby("algorithm", sort=False):
            x, y = points["rank"], points["frequency"]
            fit = np.polynomial.Polynomial.fit(x, y, 5)(x) if key != "popular" and len(x) > 6 else y
            ax.plot(x, fit, color=look(key)["color"])
        ax.set_xlabel(f"Item rank in the training set\n(1 is “{rows['name'].iloc[0][:30]}”)")
    return figure


def spread_against_paper(table: pd.DataFrame) -> Figure:
    """For each cell of Table 2 that the paper has, our range in percent of the paper's value."""
    ends = table.dropna(subset="paper").melt(list(table.columns.drop(["min", "max"])))
    ends = ends.eval("difference_pct = 100 * (value / paper - 1)")
    ends = ends.assign(source=ends["protocol"], metric=ends["metric"].map(label_of))
    return _lines(ends, [("difference_pct", "metric")], linestyle="")


def trade_offs(table: pd.DataFrame) -> Figure:
    figure = _lines(table, [(metric, "ndcg") for metric in TRADED], markersize=8)
    cells = ((rows, metric) for _, rows in by_dataset(table) for metric in TRADED)
    for ax, (rows, metric) in zip(figure.axes, cells, strict=True):
        front = rows[on_pareto_front(rows, ["ndcg", metric])].sort_values(metric)
        ax.step(front[metric], front["ndcg"], "--", color="grey", lw=1)
    return figure


def uniqueness(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, table["dataset"].nunique(), height=4.6)
    for ax, (title, rows) in zip(axes, by_dataset(table), strict=True):
        grid = rows.pivot(index="algorithm_a", columns="algorithm_b", values="unique_items")
        grid = grid.rename(index=name_of, columns=name_of)
        sns.heatmap(grid, vmin=0, annot=True, fmt=".1f", cmap="Greys", cbar=False, ax=ax)
        ax.set(title=title, ylabel="Items in this list…", xlabel="…that are not in this one")
        ax.grid(False)
    return figure


def user_groups(table: pd.DataFrame) -> Figure:
    return _lines(table, [("group", metric) for metric in _BIAS])


def iknn_sweep(table: pd.DataFrame) -> Figure:
    metrics = "f1", "popularity_pct", "catalog_coverage_pct"
    figure = _lines(table.assign(algorithm="iknn"), [("k", metric) for metric in metrics])
    for ax in figure.axes:
        log_axis(ax, "x")
    return figure


def over_time(table: pd.DataFrame) -> Figure:
    figure = _lines(table, [("cut", metric) for metric in _BIAS])
    for ax in figure.axes:
        ax.tick_params("x", labelrotation=60)
    return figure
