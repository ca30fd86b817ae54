"""Which results are worth a second look, when there is more than one aim."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from recfolio.evaluation.metric import as_metrics


def on_pareto_front(table: pd.DataFrame, metrics: Sequence[Any]) -> pd.Series:
    """Whether no other row is at least as good on every metric, and better on one."""
    values = np.column_stack([table[aim.name] * aim.direction for aim in as_metrics(metrics)])
    return pd.Series(unbeaten(values), table.index)


def unbeaten(values: np.ndarray) -> np.ndarray:
    beaten: Any = (values[:, None] <= values).all(axis=2) & (values[:, None] < values).any(axis=2)
    return ~beaten.any(axis=1) & ~np.isnan(values).any(axis=1)
