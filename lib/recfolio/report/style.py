"""One name, colour and marker for each algorithm and metric, everywhere."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from recfolio.algorithms.catalog import BUILT_IN
from recfolio.core.algorithm import Algorithm
from recfolio.core.metric import Metric
from recfolio.evaluation.catalog import METRICS
from recfolio.io.named import SOURCES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A colour and a marker for each algorithm: Okabe and Ito's palette, which colour-blind readers
# can tell apart, and then Paul Tol's.
LOOKS = {
    "popular": ("#000000", "s"),
    "uknn": ("#0072B2", "o"),
    "iknn": ("#E69F00", "^"),
    "wmf": ("#009E73", "D"),
    "random": ("#999999", "x"),
    "ease": ("#D55E00", "v"),
    "rp3beta": ("#CC79A7", "P"),
    "ensemble": ("#56B4E9", "*"),
    "recent": ("#B2182B", "X"),
    "iknn_decay": ("#8A6200", ">"),
    "ease_decay": ("#5E3C99", "d"),
    "slim": ("#8C510A", "h"),
    "bpr": ("#7B3294", "<"),
    "popularity": ("#CC3311", "1"),
    "mmr": ("#004488", "+"),
    "calibration": ("#228833", "2"),
}
# For users' own algorithms, in turn.
SPARE_COLOURS = (
    *("#882255", "#332288", "#999933", "#44AA99", "#AA4499"),
    *("#661100", "#6699CC", "#117733", "#DDCC77"),
)
SPARE_MARKERS = "Xp>d8H"
NEUTRAL = "#5B6B7A"
# The headings that do not follow from a column's name.
COLUMNS = {
    "rmse": "RMSE",
    "difference_pct": "Difference (%)",
    "best_f1": "F-1 at the best",
    "paper_f1": "F-1 at the paper's",
    "gap": "Difference (95% interval)",
    "holm_p": "Paired p",
    "settings": "Hyperparameters",
    "algorithm_a": "First",
    "algorithm_b": "Second",
    "accuracy_if_reranked": "Accuracy if re-ranked",
    "k": "k",
    "p": "p",
}
# Matplotlib falls back on these fonts for Chinese, Japanese and Korean.
_CJK_FONTS = re.compile(
    "Noto Sans (CJK|SC|JP|KR)|Source Han Sans|WenQuanYi|Droid Sans Fallback|Arial Unicode"
    "|Microsoft YaHei|Yu Gothic|Malgun Gothic|PingFang|Hiragino Sans|Apple SD Gothic"
)

_own_algorithms: dict[str, type[Algorithm]] = {}
_own_metrics: dict[str, Metric] = {}
_without_look: dict[Any, int] = {}
_labels: dict[Any, str] = {}


def forget() -> None:
    """What earlier notebooks in this kernel have drawn must not colour the next one."""
    for known in (_own_algorithms, _own_metrics, _without_look, _labels):
        known.clear()


def introduce(declared: Iterable[Algorithm | Metric]) -> None:
    """Let tables and figures know the labels of a user's own algorithms and metrics."""
    for item in declared:
        if isinstance(item, Metric):
            _own_metrics[item.name] = item
        else:
            _own_algorithms[item.key] = type(item)


def set_labels(labels: Mapping[Any, str]) -> None:
    """What to print for a row, by its key, or for a dataset, by ``("dataset", its name)``."""
    _labels.clear()
    _labels.update(labels)


def algorithm_of(key: Any) -> type[Algorithm] | None:
    return BUILT_IN.get(key) or _own_algorithms.get(key)


def is_algorithm(key: Any) -> bool:
    return bool(algorithm_of(key)) or key in _without_look


def metric_of(name: str) -> Metric | None:
    return METRICS.get(name) or _own_metrics.get(name)


def _declared_label(kind: type | None) -> str | None:
    label = vars(kind or object).get("label")  # a subclass does not inherit it
    return label if isinstance(label, str) else None


def name_of(key: Any) -> str:
    """The label of an algorithm. One that shares one has its key too."""
    label = _declared_label(algorithm_of(key))
    kinds = (_own_algorithms | BUILT_IN).values()
    if label and key not in BUILT_IN and list(map(_declared_label, kinds)).count(label) > 1:
        label = f"{label} ({key})"
    return _labels.get(key) or label or str(key)


def dataset_name(key: Any) -> str:
    """What is printed for a dataset, which may have the same key as an algorithm."""
    usual = SOURCES[key].label if key in SOURCES else ""
    return _labels.get(("dataset", key)) or usual or str(key)


def label_of(column: str) -> str:
    if metric := metric_of(column):
        return metric.label
    if column in COLUMNS:
        return COLUMNS[column]
    first, _, rest = column.partition("_")
    if algorithm_of(column):
        return name_of(column)
    if first in BUILT_IN and first != "popularity":
        return f"{name_of(first)} {label_of(rest).lower()}".strip()
    if not column.isidentifier() or not column.islower():
        return column
    return column.replace("_pct", " (%)").replace("_", " ").capitalize()


def look(key: Any) -> dict[str, Any]:
    """Matplotlib keywords for an algorithm. One without a look takes the next free one."""
    at = _without_look.setdefault(key, len(_without_look)) if key not in LOOKS else 0
    spare = SPARE_COLOURS[at % len(SPARE_COLOURS)], SPARE_MARKERS[at % len(SPARE_MARKERS)]
    colour, marker = LOOKS.get(key, spare)
    return {"label": name_of(key), "color": colour, "marker": marker}


def use_style() -> None:
    import matplotlib.pyplot as plt
    from matplotlib.font_manager import get_font_names

    plt.style.use(Path(__file__).with_name("recfolio.mplstyle"))
    plt.rcParams["font.family"] += sorted(filter(_CJK_FONTS.match, get_font_names()))
    logging.getLogger("matplotlib.font_manager").setLevel("ERROR")  # those fonts may lack a bold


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


def shared_legend(figure: Figure, columns: int | None = None) -> None:
    """One legend under the panels, with each label once."""
    pairs = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in figure.axes)
    entries = {label: handle for own in pairs for handle, label in own}
    if not entries:
        return
    columns = min(len(entries), columns or int(figure.get_figwidth() / 1.5))
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False
    )
