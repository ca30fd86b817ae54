"""What goes with a table of hit coverage."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from recfolio.core.results import Results
from recfolio.evaluation.beyond_accuracy import hit_ceiling_pct
from recfolio.report.style import dataset_name
from recfolio.report.words import listed


def ceilings(runs: Mapping[str, Results]) -> str:
    """A sentence on the most that the hit coverage could be, from each dataset's results."""
    parts = []
    for name, results in runs.items():
        splits = map(results.split, range(len(results.splitters)))
        parts.append(f"{np.mean(list(map(hit_ceiling_pct, splits))):.0f}% on {dataset_name(name)}")
    return (
        "Hit coverage cannot exceed the share of the items that are in the test set, which is "
        f"{listed(parts)}."
    )


def found_bars(ax: Axes, shown: pd.Series, found: pd.Series, digits: int) -> None:
    """A bar for each row: the share that is found, within the share that is shown."""
    bars = ax.barh(shown.index, shown, 0.7, color="#BBDCF0", label="Shown to somebody")
    ax.barh(shown.index, found, 0.7, color="#004488", label="Found: a hit for somebody")
    texts = [f"{a:.{digits}f}%; {b:.{digits}f}%" for a, b in zip(found, shown, strict=True)]
    ax.bar_label(bars, texts, padding=3, size=9)
    ax.grid(False)
