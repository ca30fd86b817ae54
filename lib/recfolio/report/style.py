"""One name, colour and marker for each algorithm and metric, everywhere."""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers differ too.
ALGORITHMS = {
    "popular": ("Most Popular", "#000000", "s"),
    "uknn": ("UKNN", "#0072B2", "o"),
    "iknn": ("IKNN", "#E69F00", "^"),
    "wmf": ("WMF", "#009E73", "D"),
    "random": ("Random", "#999999", "x"),
    "ease": ("EASE", "#D55E00", "v"),
    "rp3beta": ("RP3beta", "#CC79A7", "P"),
    "ensemble": ("Ensemble", "#56B4E9", "*"),
}
OTHER_COLOURS = ("#882255", "#332288", "#999933", "#44AA99", "#AA4499")
OTHER_MARKERS = ("X", "p", "<", ">", "h", "d", "8")
NEUTRAL = "#5B6B7A"
METRICS = {
    "popularity_pct": "Popularity (%)",
    "catalog_coverage_pct": "Catalog coverage (%)",
    "user_item_coverage_pct": "Per-user coverage (%)",
    "diversity": "Diversity",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F-1",
    "f1_per_user": "Per-user F-1",
    "ndcg": "nDCG",
    "mrr": "MRR",
    "hit_rate": "Hit rate",
    "novelty": "Novelty (bits)",
    "serendipity": "Serendipity",
    "gini": "Gini",
    "long_tail_share": "Long-tail share",
    "rmse": "RMSE",
    "difference_pct": "Difference (%)",
    "best_f1": "F-1 at the best",
    "paper_f1": "F-1 at the paper's",
    "k": "k",
    "p": "p",
}


def name_of(key: str) -> str:
    return ALGORITHMS[key][0] if key in ALGORITHMS else key


def label_of(column: str) -> str:
    if column in METRICS:
        return METRICS[column]
    first, _, rest = column.partition("_")
    if first in ALGORITHMS:
        return f"{name_of(first)} {label_of(rest).lower()}".strip()
    if not column.isidentifier() or not column.islower():
        return column
    return column.replace("_pct", " (%)").replace("_", " ").capitalize()


def look(key: str) -> dict[str, Any]:
    """Matplotlib keywords for an algorithm. A user's own gets a look that follows from its key."""
    lot = zlib.crc32(key.encode())
    other = key, OTHER_COLOURS[lot % len(OTHER_COLOURS)], OTHER_MARKERS[lot % len(OTHER_MARKERS)]
    return dict(zip(("label", "color", "marker"), ALGORITHMS.get(key, other), strict=True))


def use_style() -> None:
    import matplotlib.pyplot as plt

    plt.style.use(Path(__file__).with_name("recfolio.mplstyle"))


def panels(
    rows: int, columns: int, height: float = 3.3, **shared: Any
) -> tuple[Figure, np.ndarray]:
    """A grid of axes in the project's style. The figure is not left open in pyplot."""
    import matplotlib.pyplot as plt

    use_style()
    size = max(6.4, 3.9 * columns), height * rows + 0.5
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False, **shared)
    plt.close(figure)
    return figure, axes


def log_axis(ax: Axes, which: str) -> None:
    from matplotlib.ticker import FuncFormatter, NullFormatter

    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())


def shared_legend(figure: Figure) -> None:
    """One legend under the panels, with each label once."""
    entries = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    columns = min(len(entries), int(figure.get_figwidth() / 1.4))
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False
    )
