"""What a study measures and aims at, from what the user typed."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from recfolio.core.metric import Metric
from recfolio.errors import RecfolioError
from recfolio.evaluation.catalog import as_metrics
from recfolio.evaluation.requirement import Requirement
from recfolio.study.own_files import load_reference


def resolve_metrics(given: Iterable[Any]) -> tuple[Metric, ...]:
    """Metrics from their names, from ``file.py:function``, or as they are."""
    given = [given] if isinstance(given, str) or callable(given) else given
    return as_metrics(load_reference(m) if isinstance(m, str) and ":" in m else m for m in given)


def resolve_objective(objective: Any, cutoffs: Collection[int]) -> tuple[Metric, int]:
    """A metric and its cutoff, as in ``ndcg@5``. Without one it is 10, or else the largest."""
    named = re.fullmatch(r"(.+)@([1-9]\d{0,2})", objective) if isinstance(objective, str) else None
    (goal,) = resolve_metrics([named[1] if named else objective])
    return goal, int(named[2]) if named else 10 if 10 in cutoffs else max(cutoffs)


def resolve_requirements(given: Iterable[str], own: Iterable[Any] = ()) -> list[Requirement]:
    """From text such as ``catalog_coverage_pct>=20``. It may name one of the ``own`` metrics."""
    known = {metric.name: metric for metric in resolve_metrics(own)}
    found = []
    for text in given:
        plain = text.replace("≥", ">=").replace("≤", "<=").strip()
        parts = re.fullmatch(r"(.+?)\s*([<>]=?)\s*(-?\d*\.?\d+(?:e-?\d+)?)\s*(%?)", plain)
        if not parts:
            raise RecfolioError(
                f"require has {text!r}. Write a metric, >= or <=, and a number with a decimal "
                "point, as in catalog_coverage_pct>=20. In a shell, put it in quotes."
            )
        (metric,) = resolve_metrics([known.get(parts[1], parts[1])])
        if parts[4] and not metric.name.endswith("_pct"):
            raise RecfolioError(f"require has {text!r}, but {metric.name} is no percentage.")
        found.append(Requirement(metric, parts[2], float(parts[3])))
    return found
