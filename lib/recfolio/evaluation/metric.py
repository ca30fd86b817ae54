"""What a metric is. Tables, figures and glossaries read all they need from here."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError, unknown

Measure = Callable[[TopN, Split], Any]
RESERVED = ("dataset", "split", "algorithm", "settings", "cutoff", "user", "users", "length")


@dataclass(frozen=True)
class Metric:
    """``function(lists, split)`` gives a value for each user, or one for all the lists together.

    Users' values are averaged over those with a test item, leaving out NaN, unless ``overall``
    says otherwise. ``shares`` then gives each user's part in that, for intervals and tests.
    A metric that is not ``usual`` is measured only when it is asked for.
    """

    name: str
    function: Measure = field(repr=False)
    label: str = field(repr=False)
    meaning: str = field(repr=False)
    higher_is_better: bool = field(default=True, repr=False)
    is_accuracy: bool = field(default=False, repr=False)
    overall: Measure | None = field(default=None, repr=False)
    usual: bool = field(default=True, repr=False)
    shares: Measure | None = field(default=None, repr=False)

    def __call__(self, lists: TopN, split: Split) -> Any:
        return self.function(lists, split)

    @property
    def direction(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def is_built_in(self) -> bool:
        return METRICS.get(self.name) is self

    def measure(self, lists: TopN, split: Split) -> tuple[float, np.ndarray | None]:
        """The value for the summary, and those of the users with a test item, if it has any."""
        if not self.is_built_in:
            lists, split = deepcopy(lists), Split(split.train.copy(), split.test.copy())
        given = np.asarray(self(lists, split))
        if given.dtype.kind not in "biuf" or given.shape not in ((), (len(lists.users),)):
            raise RecfolioError(
                f"The metric {self.name} must return one number, or a number for each of the "
                f"{len(lists.users):,} users, not {given.dtype} of shape {given.shape}."
            )
        if not given.shape:
            return float(given), None
        values = given[split.tested].astype(float)
        return self.overall(lists, split) if self.overall else mean(values), values


METRICS: dict[str, Metric] = {}


def metric(label: str | None = None, **details: Any) -> Callable[[Measure], Metric]:
    """Declare a function as a `Metric`. The first line of its docstring is its meaning."""

    def declare(function: Measure) -> Metric:
        name = getattr(function, "__name__", type(function).__name__)
        meaning = (function.__doc__ or "").strip().partition("\n")[0]
        declared = Metric(name, function, label or name, meaning, **details)
        if str(function.__module__).startswith(f"{__package__}."):
            METRICS[name] = declared
        return declared

    return declare


def as_metrics(given: Iterable[str | Metric | Measure] | None) -> tuple[Metric, ...]:
    """Metrics from their names or from plain functions. None means the usual ones."""
    if given is None:
        return tuple(one for one in METRICS.values() if one.usual)
    found: dict[str, Metric] = {}
    for one in [given] if isinstance(given, str) or callable(given) else given:
        if not callable(one) and one not in METRICS:
            raise unknown("metric", str(one), METRICS)
        if not isinstance(one, Metric):
            one = METRICS[one] if isinstance(one, str) else metric()(one)
        taken = one.name in RESERVED or METRICS.get(one.name, one) is not one
        if taken or found.setdefault(one.name, one) != one:
            raise RecfolioError(f"The name {one.name!r} is taken. Call your metric something else.")
    return tuple(found.values())


def mean(values: np.ndarray) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


def ratio(above: np.ndarray, below: np.ndarray, empty: float = np.nan) -> np.ndarray:
    return np.divide(above, below, out=np.full(len(above), empty), where=below > 0)
