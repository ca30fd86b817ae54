"""Figure 2, which two notebooks draw."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recfolio.paper.printed import published
from recfolio.report.style import NEUTRAL, label_of, look, panels, shared_legend

PAPER_CROSSES: dict[str, Any] = {"linestyle": "", "marker": "x", "markersize": 6, "zorder": 3}
PAPER_LINE: dict[str, Any] = {"linewidth": 6, "alpha": 0.22, "solid_capstyle": "round", "zorder": 1}


def draw_figure2(table: pd.DataFrame) -> Figure:
    """One dataset and protocol. With several splits, lines are means and bands are their range."""
    first = table.iloc[0]
    paper = published("figure2") if first["dataset"] == "ml-1m" else pd.DataFrame()
    keys = [name.removesuffix("_diversity") for name in table if name.endswith("_diversity")]
    figure, ((a, b), (c, d)) = panels(2, 2)
    figure.set_figwidth(10)
    banded = "split" in table

    def draw(ax: Axes, column: str, key: str, second: bool = False) -> None:
        values, style = table.groupby("k")[column], look(key)
        if column in paper:
            behind = PAPER_LINE | {
                "color": style["color"],
                "ls": (0, (1.5, 0.5)) if second else "-",
            }
            # A thick line would pass for a band, so beside bands the paper's values are crosses.
            dots = PAPER_CROSSES | {"color": style["color"]}
            ax.plot(paper["k"], paper[column], **dots if banded else behind)
        if banded:
            low, high = values.min(), values.max()
            ax.fill_between(low.index, low, high, color=style["color"], alpha=0.35, linewidth=0)
        style |= {"linestyle": "--", "mfc": "white", "label": None} if second else {}
        style |= {"marker": ""} if banded and len(paper) else {}
        ax.plot(values.mean(), markevery=1 if key == "uknn" else 4, linewidth=1.2, **style)

    def second_axis(ax: Axes, label: str) -> Axes:
        twin = ax.twinx()
        twin.grid(False)
        twin.spines["right"].set_visible(True)
        twin.set_ylabel(f"{label}, dashed")
        return twin

    diversity = second_axis(b, "Diversity")
    for key in keys:
        draw(a, f"{key}_precision", key)
        draw(b, f"{key}_popularity_pct", key)
        draw(diversity, f"{key}_diversity", key, second=True)
    a.set(title="(a) Precision", ylabel="Precision")
    b.set(title="(b) Popularity and diversity", ylabel=f"{label_of('popularity_pct')}, solid")
    for ax, part, title in (
        (c, "unique", "(c) Offered by UKNN alone"),
        (d, "common", "(d) Offered by both UKNN and IKNN"),
    ):
        precision = second_axis(ax, "Precision from them")
        draw(ax, f"{part}_items", "uknn")
        draw(precision, f"{part}_precision", "uknn", second=True)
        length = (table["unique_items"] + table["common_items"]).max()
        ax.set(title=title, ylabel="Items in a list, solid", ylim=(0, length))
        top = max(table["uknn_precision"].max(), paper.get("uknn_precision", pd.Series(0)).max())
        precision.set_ylim(0, 1.75 * top or 1)
    for ax in (a, b, c, d):
        ax.set_xlabel("UKNN's neighbours, k")
    if len(paper):
        sample = (PAPER_CROSSES if banded else PAPER_LINE) | {"color": NEUTRAL}
        a.plot([], [], label="The paper's curves", **sample)
    splits = f"; mean and range of {table['split'].nunique()} splits" if banded else ""
    figure.suptitle(f"{first['dataset']}, {first['protocol']}{splits}")
    shared_legend(figure)
    return figure
