"""The metrics, with the arguments that they had before each took the lists and the split."""

import numpy as np

from recfolio.comparison import Evaluation
from recfolio.data.interactions import Interactions
from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.evaluation import beyond_accuracy
from recfolio.evaluation.accuracy import normalised_gain
from recfolio.evaluation.cosines import mean_distance
from recfolio.evaluation.metric import METRICS, ratio
from recfolio.paper import printed

ndcg, diversity, gini = normalised_gain, mean_distance, beyond_accuracy.gini.function
catalog_coverage_pct = beyond_accuracy.catalog_coverage_pct.function
user_item_coverage_pct = beyond_accuracy.user_item_coverage_pct.function
PAPER_METRICS = printed.METRICS
LATER_METRICS = ("ndcg", "mrr", "hit_rate", "novelty", "serendipity", "gini", "long_tail_share")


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


def accuracy(lists: TopN, split: Split) -> dict[str, float]:
    return {name: METRICS[name].measure(lists, split)[0] for name in ("precision", "recall", "f1")}


def list_mean(lists: TopN, by_item: np.ndarray) -> np.ndarray:
    return lists.mean_of(by_item)


def catalog(split: Split) -> np.ndarray:
    return split.catalog


def serendipity(
    hits: np.ndarray, lists: TopN, train: Interactions, obvious: np.ndarray
) -> np.ndarray:
    return precision(hits & (train.item_counts[lists.ranked] < obvious[:, None]), lists)


def cosine_sums(ranked: np.ndarray, train: Interactions) -> np.ndarray:
    lengths = (ranked >= 0).sum(axis=1)
    return np.nan_to_num(1 - mean_distance(ranked, train)) * lengths * (lengths - 1) / 2


def overlap(lists: TopN, other: TopN, split: Split) -> dict[str, float]:
    return Evaluation(split, {"ours": lists, "other": other})._results[0].overlap("ours", "other")
