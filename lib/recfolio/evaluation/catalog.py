"""The built-in metrics by name, and how a function of one's own becomes a metric."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from recfolio.core import equations
from recfolio.core.metric import Measure, Metric
from recfolio.errors import RecfolioError, unknown
from recfolio.evaluation import accuracy, beyond_accuracy
from recfolio.evaluation.bounds import PERCENT, POSITIVE, SHARE, Bounds

RESERVED = ("dataset", "split", "algorithm", "settings", "cutoff", "user", "users", "length")


def _declared(function: Measure, label: str | None, name: str = "", **details: Any) -> Metric:
    name = name or getattr(function, "__name__", None) or type(function).__name__
    details.setdefault("meaning", (function.__doc__ or "").strip().partition("\n")[0])
    return Metric(name, function, label or name, **details)


def _ours(function: Measure, label: str, bounds: Bounds = SHARE, **details: Any) -> Metric:
    return _declared(function, label, bounds=bounds, **details)


_BUILT_IN = (
    _ours(equations.precision, "Precision", is_accuracy=True),
    _ours(equations.recall, "Recall", is_accuracy=True),
    _ours(
        equations.f1,
        "F-1",
        is_accuracy=True,
        meaning=equations.f1_of_means.__doc__,
        overall=equations.f1_of_means,
        shares=accuracy.f1_shares,
    ),
    _ours(accuracy.f1_per_user, "Per-user F-1", is_accuracy=True),
    _ours(accuracy.ndcg, "nDCG", is_accuracy=True),
    _ours(accuracy.mrr, "MRR", is_accuracy=True),
    _ours(accuracy.hit_rate, "Hit rate", is_accuracy=True),
    _ours(accuracy.average_precision, "MAP", name="map", is_accuracy=True),
    _ours(equations.popularity_pct, "Popularity (%)", PERCENT, higher_is_better=False),
    _ours(equations.catalog_coverage_pct, "Catalog coverage (%)", PERCENT),
    _ours(equations.user_item_coverage_pct, "Per-user coverage (%)", PERCENT),
    _ours(equations.diversity, "Diversity"),
    _ours(beyond_accuracy.novelty, "Novelty (bits)", POSITIVE),
    _ours(beyond_accuracy.serendipity, "Serendipity"),
    _ours(beyond_accuracy.gini, "Gini", higher_is_better=False),
    _ours(beyond_accuracy.long_tail_share, "Long-tail share"),
    _ours(beyond_accuracy.effective_catalog, "Effective catalog", POSITIVE),
    _ours(beyond_accuracy.hit_coverage_pct, "Hit coverage (%)", PERCENT),
    _ours(beyond_accuracy.miscalibration, "Miscalibration", POSITIVE, higher_is_better=False),
)
METRICS = {one.name: one for one in _BUILT_IN}
USUAL_METRICS = tuple(name for name in METRICS if name not in ("map", "miscalibration"))
# Three views of how much of the catalog the lists reach, from the loosest to the strictest.
REACH_METRICS = ("catalog_coverage_pct", "effective_catalog", "hit_coverage_pct")

# A summary's first columns: those of the paper's Table 2, and then the later metrics.
FIRST_COLUMNS = (
    *("algorithm", "settings", "popularity_pct", "catalog_coverage_pct", "user_item_coverage_pct"),
    *("diversity", "precision", "recall", "f1", "f1_per_user", "users", "short_lists"),
    *("ndcg", "mrr", "hit_rate", "novelty", "serendipity", "gini", "long_tail_share"),
    *("effective_catalog", "hit_coverage_pct"),
)


def metric(label: str | None = None, **details: Any) -> Callable[[Measure], Metric]:
    """Declare a function as a `Metric`. The first line of its docstring is its meaning."""
    return lambda function: _declared(function, label, **details)


def as_metrics(given: Iterable[str | Metric | Measure] | None) -> tuple[Metric, ...]:
    """Metrics from their names or from plain functions. None means the usual ones."""
    given = USUAL_METRICS if given is None else given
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


def in_usual_order(summary: pd.DataFrame) -> pd.DataFrame:
    """A summary with the columns of Table 2 first."""
    first = [name for name in FIRST_COLUMNS if name in summary]
    return summary[[*first, *summary.columns.drop(first)]]
