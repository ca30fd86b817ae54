"""One name, colour and marker for each algorithm and metric, everywhere."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml

from recfolio.algorithms.base import Algorithm
from recfolio.algorithms.catalog import built_in
from recfolio.evaluation.metric import METRICS, Metric
from recfolio.locations import shipped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DECLARED = yaml.safe_load((shipped("data") / "looks.yml").read_bytes())
LOOKS = {key: tuple(pair) for key, pair in _DECLARED["algorithms"].items()}
SPARE_COLOURS, COLUMNS = _DECLARED["spare_colours"], _DECLARED["columns"]
SPARE_MARKERS = "Xp>d8H"
_CJK_FONTS = re.compile("|".join(_DECLARED["cjk_fonts"]))
NEUTRAL = "#5B6B7A"
# Released, and no longer used:
ALGORITHMS = {key: (built_in()[key].label, *LOOKS[key]) for key in list(LOOKS)[:8]}
OTHER_COLOURS, OTHER_MARKERS = tuple(SPARE_COLOURS[:5]), tuple("Xp<>hd8")

_own_algorithms: dict[str, type[Algorithm]] = {}
_own_metrics: dict[str, Metric] = {}
_without_look: dict[Any, int] = {}
_labels: dict[Any, str] = {}


def _forget() -> None:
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


def algorithm_of(key: Any) -> type[Algorithm] | None:
    return built_in().get(key) or _own_algorithms.get(key)


def _is_algorithm(key: Any) -> bool:
    return bool(algorithm_of(key)) or key in _without_look


def metric_of(name: str) -> Metric | None:
    return METRICS.get(name) or _own_metrics.get(name)


def _declared_label(kind: type | None) -> str | None:
    label = vars(kind or object).get("label")  # a subclass does not inherit it
    return label if isinstance(label, str) else None


def name_of(key: Any) -> str:
    """The label of an algorithm. One that shares one has its key too."""
    label, kinds = _declared_label(algorithm_of(key)), (_own_algorithms | built_in()).values()
    if label and key not in built_in() and list(map(_declared_label, kinds)).count(label) > 1:
        label = f"{label} ({key})"
    return _labels.get(key) or label or str(key)


def dataset_name(key: Any) -> str:
    """What is printed for a dataset, which may have the same key as an algorithm."""
    return _labels.get(("dataset", key)) or _DECLARED["datasets"].get(key) or str(key)


def label_of(column: str) -> str:
    if metric := metric_of(column):
        return metric.label
    if column in COLUMNS:
        return COLUMNS[column]
    first, _, rest = column.partition("_")
    if algorithm_of(column):
        return name_of(column)
    if first in built_in() and first != "popularity":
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


def shared_legend(figure: Figure) -> None:
    """One legend under the panels, with each label once."""
    pairs = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in figure.axes)
    entries = {label: handle for own in pairs for handle, label in own}
    if not entries:
        return
    columns = min(len(entries), int(figure.get_figwidth() / 1.5))
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False
    )
