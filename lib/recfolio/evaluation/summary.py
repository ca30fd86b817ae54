"""From lists to a per-user table, and from that to means."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.evaluation import metrics
from recfolio.evaluation.significance import significance

PAPER_METRICS = (
    "popularity_pct",
    "catalog_coverage_pct",
    "user_item_coverage_pct",
    "diversity",
    "precision",
    "recall",
    "f1",
)
LATER_METRICS = ("ndcg", "mrr", "hit_rate", "novelty", "serendipity", "gini", "long_tail_share")


def harmonic(precision: float, recall: float) -> float:
    """Table 2's F-1: the harmonic mean of mean precision and mean recall."""
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def accuracy(lists: TopN, split: Split) -> dict[str, float]:
    """Mean precision, recall and F-1 alone, which is all that tuning needs."""
    hits, tested = metrics.find_hits(lists, split.test), split.test.user_counts > 0
    precision = metrics.precision(hits, lists)[tested].mean()
    recall = metrics.recall(hits, split.test)[tested].mean()
    return {"precision": precision, "recall": recall, "f1": harmonic(precision, recall)}


def overlap(lists: TopN, other: TopN, split: Split) -> dict[str, float]:
    """The mean size and precision of the part of ``lists`` unique to it, and of the common part.

    ``*_precision`` is the part's hits / N. ``*_hit_share`` is its hits / its own size.
    """
    tested = split.test.user_counts > 0
    hits, unique = metrics.find_hits(lists, split.test), metrics.unique_to(lists, other)
    result = {}
    for name, part in (("unique", unique), ("common", lists.filled & ~unique)):
        size, found = part[tested].sum(), (part & hits)[tested].sum()
        result[f"{name}_items"] = size / tested.sum()
        result[f"{name}_precision"] = found / tested.sum() / lists.n
        result[f"{name}_hit_share"] = found / size if size else np.nan
    return result


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Named lists on one split. Each table is computed when it is first asked for.

    Means are over the users with a test item. ``settings`` describes each algorithm.
    """

    split: Split
    lists: Mapping[Any, TopN]
    settings: Mapping[Any, str] = field(default_factory=dict)
    measured: Mapping[Any, dict[str, np.ndarray]] | None = field(default=None, kw_only=True)

    @cached_property
    def _per_user(self) -> dict[Any, dict[str, np.ndarray]]:
        if self.measured:
            return dict(self.measured)
        train, test = self.split.train, self.split.test
        tested = test.user_counts > 0
        # All lists at once: they share most of their item pairs.
        stacked = np.concatenate([lists.ranked[tested] for lists in self.lists.values()])
        diversities = metrics.diversity(stacked, train).reshape(len(self.lists), -1)
        obvious = metrics.obvious_from(train, stacked.shape[1])
        tables = {}
        for (name, lists), diversity in zip(self.lists.items(), diversities, strict=True):
            hits = metrics.find_hits(lists, test)
            columns = {
                "length": lists.lengths,
                "popularity_pct": metrics.popularity_pct(lists, train),
                "user_item_coverage_pct": metrics.user_item_coverage_pct(lists, self.split),
                "precision": metrics.precision(hits, lists),
                "recall": metrics.recall(hits, test),
                "f1": metrics.f1(hits, lists, test),
                "ndcg": metrics.ndcg(hits, test),
                "mrr": metrics.reciprocal_rank(hits),
                "hit_rate": metrics.hit_rate(hits),
                "novelty": metrics.novelty(lists, train),
                "serendipity": metrics.serendipity(hits, lists, train, obvious),
                "long_tail_share": metrics.long_tail_share(lists, train),
            }
            tables[name] = {key: values[tested] for key, values in columns.items()}
            tables[name]["diversity"] = diversity
        return tables

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """A row for each algorithm and each user with a test item."""
        users = self.split.test.users[self.split.test.user_counts > 0]
        tables = (
            pd.DataFrame({"algorithm": name, "user": users, **columns})
            for name, columns in self._per_user.items()
        )
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each algorithm: the columns of Table 2, then the later metrics."""
        rows = []
        for name, lists in self.lists.items():
            columns = self._per_user[name]
            defined = {key: values[~np.isnan(values)] for key, values in columns.items()}
            means = {key: v.mean() if len(v) else np.nan for key, v in defined.items()}
            rows.append(
                means
                | {
                    "algorithm": name,
                    "settings": self.settings.get(name, ""),
                    "f1": harmonic(means["precision"], means["recall"]),
                    "f1_per_user": means["f1"],
                    "catalog_coverage_pct": metrics.catalog_coverage_pct(lists, self.split),
                    "gini": metrics.gini(lists, self.split),
                    "users": len(columns["length"]),
                    "short_lists": (columns["length"] < lists.n).sum(),
                }
            )
        order = ["algorithm", "settings", *PAPER_METRICS, "f1_per_user", "users", "short_lists"]
        return pd.DataFrame(rows)[[*order, *LATER_METRICS]]

    @cached_property
    def uniqueness(self) -> pd.DataFrame:
        """A row for each ordered pair: what ``algorithm_a`` has that ``algorithm_b`` has not."""
        rows = [
            {
                "algorithm_a": a,
                "algorithm_b": b,
                **overlap(self.lists[a], self.lists[b], self.split),
            }
            for a, b in permutations(self.lists, 2)
        ]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["algorithm_a", "algorithm_b"])

    @cached_property
    def significance(self) -> pd.DataFrame:
        """The paper's tests, a row for each metric and pair of algorithms."""
        return significance(self.per_user)
