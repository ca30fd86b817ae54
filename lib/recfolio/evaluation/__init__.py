"""Metrics, results and significance tests."""

from recfolio.evaluation import accuracy, beyond_accuracy  # noqa: F401  (they declare the metrics)
from recfolio.evaluation.metric import as_metrics

USUAL_METRICS = tuple(metric.name for metric in as_metrics(None))
