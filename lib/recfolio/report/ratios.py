"""A figure of ratios with their intervals, on a logarithmic scale around 1."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recfolio.report.style import dataset_name, log_axis, name_of, panels, shared_legend

TICKS = {  # by the most that an axis may span, as a factor
    2: (0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.4),
    8: (0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5),
    100: (0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32),
    float("inf"): (0.001, 0.01, 0.1, 1, 10, 100),
}


def ratio_axis(ax: Axes, which: str) -> None:
    """For an axis on which everything has been drawn."""
    (ax.axvline if which == "x" else ax.axhline)(1, color="black", lw=1)
    log_axis(ax, which)
    low, high = ax.get_xlim() if which == "x" else ax.get_ylim()
    ticks = next(ticks for span, ticks in TICKS.items() if high / low < span)
    ax.set(**{f"{which}ticks": [tick for tick in ticks if low < tick < high]})


def ratio_figure(
    table: pd.DataFrame,
    by: str,
    styles: Mapping[Any, Mapping[str, str]],
    label: str,
    height: float,
    sharex: bool = False,
) -> Figure:
    """A panel for each dataset, a row for each algorithm, and a point for each value of ``by``."""
    datasets, keys = table.groupby("dataset", sort=False), list(table["algorithm"].unique())
    figure, (axes,) = panels(1, len(datasets), height=height, sharex=sharex, sharey=True)
    figure.set_figwidth(max(6.4, 2.7 * len(datasets)))
    for ax, (name, rows) in zip(axes, datasets, strict=True):
        for at, (value, style) in enumerate(styles.items()):
            own = rows[rows[by] == value]
            y = own["algorithm"].map(keys.index) + 0.7 * ((at + 0.5) / len(styles) - 0.5)
            ax.hlines(y, own["low"], own["high"], style["color"], lw=1.2)
            ax.plot(own["ratio"], y, ls="", ms=5, **style)
        ax.set(title=dataset_name(name))
        ax.grid(False, axis="y")
    for ax in axes:
        ratio_axis(ax, "x")
    axes[0].set_yticks(range(len(keys)), map(name_of, keys))
    axes[0].set_ylim(len(keys) - 0.5, -0.5)
    axes[len(axes) // 2].set_xlabel(label)
    shared_legend(figure)
    return figure
