"""What goes with a table of hit coverage."""

from collections.abc import Mapping

import numpy as np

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
