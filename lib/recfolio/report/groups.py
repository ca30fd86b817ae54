"""Figures of results by kind of user, and of exposure by kind of item."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recfolio.evaluation.groups import FEWEST_USERS
from recfolio.report.style import dataset_name, label_of, look, panels, shared_legend

SIZES = f"A line is a 95% interval. A hollow point rests on under {FEWEST_USERS} users."
ACROSS = 3
MOST_CATEGORIES = 12


def legend_of(table: pd.DataFrame) -> str:
    """The end of a figure's caption, which explains hollow points only if it has any."""
    return SIZES if table["too_small"].any() else "A line is a 95% interval."


def _points(ax: Axes, rows: pd.DataFrame, by: str, labels: pd.Series) -> None:
    """A row of the panel for each of the ``labels``, and in it a point for each algorithm."""
    keys = list(rows["algorithm"].unique())
    shifts = np.linspace(-0.4, 0.4, len(keys) + 2)[1:-1]
    for key, shift in zip(keys, shifts, strict=True):
        part = rows[rows["algorithm"] == key]
        style = look(key)
        hollow: dict[str, Any] = style | {"mfc": "white", "label": None}
        y = labels.index.get_indexer(part[by]) + shift
        small = part["too_small"].to_numpy(bool)
        ax.hlines(y, part["low"], part["high"], style["color"], lw=1)
        ax.plot(part["mean"][small], y[small], ls="", **hollow)
        ax.plot(part["mean"][~small], y[~small], ls="", **style)
    ax.set_yticks(range(len(labels)), labels)
    ax.set_yticks(np.arange(len(labels)) + 0.5, minor=True)
    ax.tick_params("y", which="minor", left=False)
    ax.grid(False, "major", "y")
    ax.grid(True, "minor", "y")
    ax.set_ylim(len(labels) - 0.5, -0.5)


def _height(rows: int, table: pd.DataFrame) -> float:
    return 1 + rows * (0.28 + 0.05 * table["algorithm"].nunique())


def draw_groups(table: pd.DataFrame, label: str, zero: bool = False) -> Figure:
    """A panel for each dataset and way of grouping the users. ``zero`` draws that line."""
    if table.empty:
        figure, ((ax,),) = panels(1, 1, 0.1)
        ax.set_axis_off()
        figure.text(0.5, 0.5, "There are too few users to divide into groups.", ha="center")
        return figure
    parts = table.groupby(["dataset", "grouping"], sort=False)
    height = _height(parts["group"].nunique().max(), table)
    across = min(ACROSS, len(parts))
    figure, axes = panels(-(-len(parts) // across), across, height)
    for ax, ((dataset, grouping), rows) in zip(axes.flat, parts, strict=False):
        sizes = rows.groupby("group", sort=False)["users"].max()
        names = [f"{group[:24]}\n({users:,} users)" for group, users in sizes.items()]
        _points(ax, rows, "group", pd.Series(names, sizes.index))
        ax.set(title=f"{label_of(grouping)}, {dataset_name(dataset)}", xlabel=label)
        ax.locator_params("x", nbins=5)
        if zero:
            ax.axvline(0, color="grey", linestyle=":")
    for ax in axes.flat[len(parts) :]:
        ax.set_visible(False)
    shared_legend(figure)
    return figure


def draw_exposure(table: pd.DataFrame) -> Figure:
    """The largest categories' share of the lists, beside their share of the users' own items."""
    parts = table.groupby("dataset", sort=False)
    most = min(MOST_CATEGORIES, table["category"].nunique())
    figure, (axes,) = panels(1, len(parts), 0.85 * _height(most, table))
    figure.set_figwidth(7 * len(parts))
    for ax, (dataset, rows) in zip(axes, parts, strict=True):
        largest = rows.groupby("category", sort=False)[["own_pct", "items"]].first()
        largest = largest[largest.index.isin(largest.nlargest(most, "own_pct").index)]
        names = [f"{name[:28]} ({items:,} items)" for name, items in largest["items"].items()]
        ax.barh(range(len(largest)), largest["own_pct"], color="#E3E8EC", label="Users' own items")
        shown = rows[rows["category"].isin(largest.index)]
        _points(ax, shown, "category", pd.Series(names, largest.index))
        ax.set_xlim(left=-0.02 * ax.get_xlim()[1])
        some = f": the {len(largest)} largest of {rows['category'].nunique()} kinds"
        title = dataset_name(dataset) + some * (len(shown) < len(rows))
        ax.set(title=title, xlabel="Share of a list (%)")
    shared_legend(figure)
    return figure
