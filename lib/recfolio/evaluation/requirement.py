"""What a setting must reach to be chosen, when there is more than one aim."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recfolio.core.metric import Metric

RELATIONS = {">=": np.greater_equal, "<=": np.less_equal, ">": np.greater, "<": np.less}


@dataclass(frozen=True)
class Requirement:
    """A bound on a metric. Its methods take a table, or a row, with that metric's column."""

    metric: Metric
    relation: str
    bound: float

    def __str__(self) -> str:
        return f"{self.metric.name} {self.relation} {self.bound:g}"

    def is_met(self, table: Any) -> Any:
        return RELATIONS[self.relation](table[self.metric.name], self.bound)

    def shortfall(self, table: pd.DataFrame) -> pd.Series:
        """How far each row is from meeting it, as a share of the bound."""
        gap = (table[self.metric.name] - self.bound).abs() / (abs(self.bound) or 1)
        return gap.mask(self.is_met(table), 0).fillna(np.inf)
