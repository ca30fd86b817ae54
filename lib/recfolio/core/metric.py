"""From each user's value of an equation to the one number that a table shows."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from recfolio.core.lists import TopN
from recfolio.core.splits import Split
from recfolio.engine.own_code import is_ours
from recfolio.errors import RecfolioError, blamed_on

Measure = Callable[[TopN, Split], ArrayLike]


@dataclass(frozen=True)
class Metric:
    """A function such as those of `equations`, with what tables need to know about it.

    A table shows the mean of the users' values. F-1 is the exception: its ``overall`` is
    `f1_of_means`, and ``shares`` divides that among the users, so that it can have an interval.
    """

    name: str
    function: Measure = field(repr=False)  # gives a value for each user, or one for all together
    label: str = field(repr=False)
    meaning: str = field(repr=False)
    higher_is_better: bool = field(default=True, repr=False)
    is_accuracy: bool = field(default=False, repr=False)
    bounds: tuple[float, float] | None = field(default=None, repr=False)  # its least and its most
    overall: Measure | None = field(default=None, repr=False)
    shares: Measure | None = field(default=None, repr=False)

    def __call__(self, lists: TopN, split: Split) -> ArrayLike:
        return self.function(lists, split)

    @property
    def direction(self) -> int:
        return 1 if self.higher_is_better else -1

    def measure(self, lists: TopN, split: Split) -> tuple[float, np.ndarray | None]:
        """The mean over the users with a test item, leaving out NaN, and those users' values."""
        if not is_ours(self):
            lists = deepcopy(lists)
            split = Split(split.train.lent_to(self), split.test.lent_to(self))
        with blamed_on(f"The metric {self.name}"):
            given = np.asarray(self(lists, split))
        if given.dtype.kind not in "biuf" or given.shape not in ((), (len(lists.users),)):
            raise RecfolioError(
                f"The metric {self.name} must return one number, or a number for each of the "
                f"{len(lists.users):,} users, not {given.dtype} of shape {given.shape}."
            )
        if not given.shape:
            return float(given), None
        values = given[split.tested].astype(float)
        defined = values[~np.isnan(values)]
        mean = defined.mean() if len(defined) else np.nan
        return float(np.asarray(self.overall(lists, split) if self.overall else mean)), values
