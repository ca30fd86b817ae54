"""Figure 2, which two notebooks draw."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recfolio.paper.printed import published
from recfolio.report.style import NEUTRAL, dataset_name, label_of, look, panels, shared_legend

PAPER_CROSSES: dict[str, Any] = {"linestyle": "", "marker": "x", "markersize": 6, "zorder": 3}
# The two parts of UKNN's list, and what is measured of each.
PARTS = {
    "unique": {"label": "Unique to UKNN", "color": "#7B3294", "marker": "o", "mfc": "white"},
    "common": {"label": "In common with IKNN", "color": "#8C6D31", "marker": "s", "mfc": "white"},
}
PART_MEASURES = {
    "items": "Items of UKNN's list, by who offers them",
    "precision": "Unique and common precision",
    "hit_share": "Hit share: how many of them are hits",
}


def draw_figure2(table: pd.DataFrame, with_paper: bool = True) -> Figure:
    """One dataset and protocol. With several splits, lines are means and bands are their range."""
    first = table.iloc[0]
    paper = published("figure2") if with_paper and first["dataset"] == "ml-1m" else pd.DataFrame()
    keys = [name.removesuffix("_diversity") for name in table if name.endswith("_diversity")]
    figure, axes = panels(3, 2, height=2.2, sharex=True)
    left, right = axes.T
    banded = "split" in table

    def draw(ax: Axes, column: str, style: dict[str, Any], every: int = 1) -> None:
        values = table.groupby("k")[column]
        if column in paper:
            ax.plot(paper["k"], paper[column], color=style["color"], **PAPER_CROSSES)
        if banded:
            low, high = values.min(), values.max()
            ax.fill_between(low.index, low, high, color=style["color"], alpha=0.35, linewidth=0)
        plain: dict[str, Any] = {"marker": ""} if len(paper) else {}
        ax.plot(values.mean(), markevery=every, linewidth=1.2, **style | plain)

    for ax, metric in zip(left, ("precision", "popularity_pct", "diversity"), strict=True):
        for key in keys:
            draw(ax, f"{key}_{metric}", look(key), 1 if key == "uknn" else 4)
        ax.set_title(label_of(metric))
    for ax, (measure, title) in zip(right, PART_MEASURES.items(), strict=True):
        for part, marks in PARTS.items():
            draw(ax, f"{part}_{measure}", marks)
        ax.set(title=title, ylim=(0, None))
    for ax in axes[-1]:
        ax.set_xlabel("UKNN's neighbours, k")
    if len(paper):
        left[0].plot([], [], label="The paper's values", color=NEUTRAL, **PAPER_CROSSES)
    splits = f"; mean and range of {table['split'].nunique()} splits" if banded else ""
    figure.suptitle(f"{dataset_name(first['dataset'])}, {first['protocol']}{splits}")
    shared_legend(figure)
    return figure
