"""The metrics, with the arguments that they had before each took the lists and the split."""

import numpy as np

from recfolio.data.interactions import Interactions
from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.evaluation import beyond_accuracy
from recfolio.evaluation.accuracy import find_hits, normalised_gain  # noqa: F401
from recfolio.evaluation.cosines import mean_distance
from recfolio.evaluation.metric import ratio

ndcg, diversity, gini = normalised_gain, mean_distance, beyond_accuracy.gini.function
catalog_coverage_pct = beyond_accuracy.catalog_coverage_pct.function
user_item_coverage_pct = beyond_accuracy.user_item_coverage_pct.function


def recall(hits: np.ndarray, test: Interactions) -> np.ndarray:
    return ratio(hits.sum(axis=1), test.user_counts)


def precision(hits: np.ndarray, lists: TopN) -> np.ndarray:
    return ratio(hits.sum(axis=1), lists.lengths, empty=0.0)


def f1(hits: np.ndarray, lists: TopN, test: Interactions) -> np.ndarray:
    return ratio(2 * hits.sum(axis=1), lists.lengths + test.user_counts)


def hit_rate(hits: np.ndarray) -> np.ndarray:
    return hits.any(axis=1).astype(float)


def reciprocal_rank(hits: np.ndarray) -> np.ndarray:
    return hit_rate(hits) / (1 + hits.argmax(axis=1))


def popularity_pct(lists: TopN, train: Interactions) -> np.ndarray:
    return beyond_accuracy.popularity_pct(lists, Split(train, train))


def novelty(lists: TopN, train: Interactions) -> np.ndarray:
    return beyond_accuracy.novelty(lists, Split(train, train))


def long_tail_share(lists: TopN, train: Interactions) -> np.ndarray:
    return beyond_accuracy.long_tail_share(lists, Split(train, train))


def unique_to(lists: TopN, other: TopN) -> np.ndarray:
    return lists.missing_from(other)
