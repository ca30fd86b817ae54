"""Named lists on one split, with all their tables."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from recfolio.core.lists import TopN
from recfolio.core.results import Results
from recfolio.core.splits import Split
from recfolio.evaluation.catalog import in_usual_order
from recfolio.evaluation.flaws import flaws_as_text
from recfolio.evaluation.significance import significance
from recfolio.evaluation.summaries import MARGIN, comparisons


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    results: Results
    margin: float = MARGIN
    checks: pd.DataFrame = field(default_factory=pd.DataFrame)  # the flaws in each set of lists
    reading: tuple[str, ...] = ()  # how the files were read

    @cached_property
    def split(self) -> Split:
        return self.results.split()

    @property
    def lists(self) -> dict[Any, TopN]:
        return {name: self.results.lists(name) for name in self.results.names}

    @property
    def notes(self) -> list[str]:
        return [*self.reading, *flaws_as_text(self.checks, self.split)]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each algorithm, and for each cutoff if there are several."""
        if len(self.results.cutoffs) == 1:
            return in_usual_order(self.results.table())
        return in_usual_order(self.results.summary.drop(columns="split"))

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """A row for each algorithm and each user with a test item."""
        return self.results.users()

    @cached_property
    def uniqueness(self) -> pd.DataFrame:
        """A row for each ordered pair: what ``algorithm_a`` has that ``algorithm_b`` has not."""
        return self.results.uniqueness()

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """For each metric and pair of algorithms, whether one is clearly better."""
        return comparisons(self.results, self.margin)

    @cached_property
    def significance(self) -> pd.DataFrame:
        """The paper's tests, a row for each metric and pair of algorithms."""
        return significance(self.per_user)
