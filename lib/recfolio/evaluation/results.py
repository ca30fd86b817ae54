"""From lists to a per-user table, and from that to means."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from recfolio.data.interactions import Interactions
from recfolio.data.splits import Split, Splitter
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError, unknown
from recfolio.evaluation.accuracy import find_hits
from recfolio.evaluation.metric import Metric


@dataclass(frozen=True, eq=False, repr=False)
class Measured:
    """One algorithm on one split. ``means`` and ``values`` are by cutoff, then by column."""

    means: dict[int, dict[str, float]]
    values: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)
    lists: Any = None
    hits: Any = None
    tested: Any = None
    doomed: float = 0  # the share of the listed items that are seen, where no such item is tested
    shares: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)  # whose mean is `means`
    seconds: tuple[float, float] | None = None  # to fit and to recommend, when it really ran
    fits: tuple["Measured", ...] = ()  # under several seeds, of which this is then the mean


def _mean_over(fits: Sequence[Measured]) -> Measured:
    """The mean values of several fits on one split, with the lists of the first."""

    def mean(part: str) -> Any:
        tables = [getattr(fit, part) for fit in fits]
        return {
            cutoff: {name: _mean([one[cutoff][name] for one in tables]) for name in columns}
            for cutoff, columns in tables[0].items()
        }

    means = {part: mean(part) for part in ("means", "values", "shares")}
    return replace(fits[0], **means, fits=tuple(fits)) if fits[1:] else fits[0]


def _mean(values: list[Any]) -> Any:
    """Counts that are the same in every fit stay whole numbers."""
    is_same = all(np.array_equal(values[0], other) for other in values)
    means = pd.DataFrame(np.array(values)).mean().to_numpy()  # which passes over NaN
    return values[0] if is_same else means if np.ndim(values[0]) else means[0]


def measure(
    lists: TopN, split: Split, cutoffs: Sequence[int], metrics: Sequence[Metric], details: bool
) -> Measured:
    split = split.widened(lists.items)
    means: dict[int, dict[str, float]] = {}
    values, shares = {}, {}
    for cutoff in cutoffs:
        top = lists.top(cutoff)
        top.ranked.flags.writeable = False
        found = {metric.name: metric.measure(top, split) for metric in metrics}
        lengths = top.lengths[split.tested]
        means[cutoff] = {name: overall for name, (overall, _) in found.items()}
        means[cutoff] |= {"users": len(lengths), "short_lists": int((lengths < cutoff).sum())}
        by_user = {name: each for name, (_, each) in found.items() if each is not None}
        values[cutoff] = {"length": lengths, **by_user}
        shares[cutoff] = {
            metric.name: metric.shares(top, split) if metric.shares else by_user[metric.name]
            for metric in metrics
            if details and metric.name in by_user and (metric.shares or not metric.overall)
        }
    if not details:
        return Measured(means)
    return Measured(means, values, lists, find_hits(lists, split.test), split.tested, shares=shares)


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What `experiment` found, with what made it. Splits go by number, from 0.

    ``algorithms`` has a mapping from names for each split. ``skipped`` says why one did not run.
    """

    data: Interactions | None
    splitters: Sequence[Splitter | Split]
    algorithms: Sequence[Mapping[Any, Any]]
    cutoffs: tuple[int, ...]
    metrics: tuple[Metric, ...]
    seeds: tuple[int, ...]
    measured: Mapping[tuple[int, Hashable], Measured]
    skipped: Mapping[Hashable, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Results({self.names}, splits={len(self.splitters)}, cutoffs={list(self.cutoffs)})"

    @property
    def n(self) -> int:
        """The length of the lists, which is the largest cutoff."""
        return self.cutoffs[-1]

    @property
    def names(self) -> list[Any]:
        return list(dict.fromkeys(name for _, name in self.measured))

    @property
    def data_hash(self) -> str:
        """The SHA-256 of the interactions, or of the first split if it came ready-made."""
        return (self.split() if self.data is None else self.data).fingerprint

    def split(self, number: int = 0) -> Split:
        splitter: Any = self.splitters[number]
        return splitter(self.data)

    def _rows(self) -> Iterator[tuple[dict[str, Any], Measured, int]]:
        for (number, name), measured in self.measured.items():
            settings = self.algorithms[number][name].describe()
            for cutoff in self.cutoffs:
                keys = {"split": number, "algorithm": name, "settings": settings, "cutoff": cutoff}
                yield keys, measured, cutoff

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each split, algorithm and cutoff. Means are over users with a test item."""
        return pd.DataFrame(keys | measured.means[at] for keys, measured, at in self._rows())

    def table(self, split: int = 0) -> pd.DataFrame:
        """The `summary` of one split at the full length, without those two columns."""
        rows = self.summary[(self.summary["split"] == split) & (self.summary["cutoff"] == self.n)]
        return rows.drop(columns=["split", "cutoff"]).reset_index(drop=True)

    def users(self, split: int = 0) -> pd.DataFrame:
        """The same part of `per_user`."""
        self._details(*next(iter(self.measured)))
        rows = (row for row in self._rows() if row[0]["split"] == split and row[2] == self.n)
        return self._by_user(rows).drop(columns=["split", "settings", "cutoff"])

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """The rows of `summary`, for each user with a test item."""
        self._details(*next(iter(self.measured)))
        return self._by_user(self._rows())

    def _by_user(self, rows: Iterator[tuple[dict[str, Any], Measured, int]]) -> pd.DataFrame:
        tables = (
            pd.DataFrame({**keys, "user": run.lists.users[run.tested], **run.values[cutoff]})
            for keys, run, cutoff in rows
        )
        return pd.concat(tables, ignore_index=True)

    def _details(self, split: int, name: Hashable) -> Measured:
        if (split, name) not in self.measured:
            raise unknown(f"algorithm in split {split}:", str(name), map(str, self.names))
        if self.measured[split, name].lists is None:
            raise RecfolioError("This experiment kept only its summary. Run it with details=True.")
        return self.measured[split, name]

    def lists(self, name: Hashable, split: int = 0) -> TopN:
        return self._details(split, name).lists

    def overlap(self, a: Hashable, b: Hashable, split: int = 0) -> dict[str, float]:
        """The mean size and precision of the part of a's lists that b lacks, and of the rest.

        ``*_precision`` is the part's hits / N. ``*_hit_share`` is its hits / its own size.
        """
        ours = self._details(split, a)
        unique, users = ours.lists.missing_from(self.lists(b, split)), ours.tested.sum()
        result = {}
        for name, part in (("unique", unique), ("common", ours.lists.filled & ~unique)):
            part = part & ours.tested[:, None]
            size, found = part.sum(), (part & ours.hits).sum()
            result[f"{name}_items"] = size / users
            result[f"{name}_precision"] = found / users / self.n
            result[f"{name}_hit_share"] = found / size if size else np.nan
        return result

    def uniqueness(self, split: int = 0) -> pd.DataFrame:
        """`overlap` for each ordered pair: what ``algorithm_a`` has and ``algorithm_b`` has not."""
        pairs = permutations([name for number, name in self.measured if number == split], 2)
        rows = [{"algorithm_a": a, "algorithm_b": b, **self.overlap(a, b, split)} for a, b in pairs]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["algorithm_a", "algorithm_b"])
