"""What an experiment found: a table of means, and a table of each user's values."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from recfolio.core.algorithm import Algorithm
from recfolio.core.equations import uniqueness
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.core.metric import Metric
from recfolio.core.splits import Split, Splitter
from recfolio.errors import RecfolioError, unknown


@dataclass(frozen=True, eq=False, repr=False)
class Measured:
    """One algorithm on one split. The dictionaries go by cutoff, and then by metric."""

    means: dict[int, dict[str, float]]
    values: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)  # of the tested users
    shares: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)  # whose mean is `means`
    lists: Any = None  # a `TopN`. It is left out with all the details, if only means are wanted
    hits: Any = None
    tested: Any = None
    seconds: tuple[float, float] | None = None  # to fit and to recommend
    fits: tuple["Measured", ...] = ()  # under several seeds, of which this is then the mean


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Splits go by number, from 0. A *cutoff* is a length at which the lists were measured."""

    data: Interactions | None
    splitters: Sequence[Splitter | Split]
    algorithms: Sequence[Mapping[Any, Algorithm]]  # by name, for each split
    cutoffs: tuple[int, ...]
    metrics: tuple[Metric, ...]
    seeds: tuple[int, ...]
    measured: Mapping[tuple[int, Hashable], Measured]
    skipped: Mapping[Hashable, str] = field(default_factory=dict)  # why one did not run
    failed: Mapping[Hashable, str] = field(default_factory=dict)  # its error, where one may fail
    refit: Callable[[], "Results"] | None = None  # the same, with more seeds

    def __repr__(self) -> str:
        return f"Results({self.names}, splits={len(self.splitters)}, cutoffs={list(self.cutoffs)})"

    def _repr_html_(self) -> str:
        """What a notebook shows: each algorithm's means over the splits."""
        rows = self.summary.groupby(["algorithm", "cutoff"], sort=False)
        means = rows[[metric.name for metric in self.metrics]].mean()
        return str(means.to_html(float_format="{:.4g}".format, na_rep=""))

    def plot(self, metric: str | None = None, accuracy: str | None = None) -> Any:
        """A figure of accuracy against another metric, with 95% intervals."""
        from recfolio.report.plot import accuracy_against

        return accuracy_against(self, metric, accuracy)

    @cached_property
    def for_verdicts(self) -> "Results":
        """One fit on one split cannot tell an algorithm from its seed, so a verdict takes more."""
        return self.refit() if self.refit else self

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
        """The mean of Equation 8, and how many hits lie in the unique and in the common items.

        ``*_precision`` is a part's hits / N, and ``*_hit_share`` is its hits / its own size.
        """
        ours, theirs = self._details(split, a), self.lists(b, split)
        users = ours.tested.sum()
        unique = uniqueness(ours.lists, theirs)[ours.tested].sum()
        unique_hits = (ours.lists.missing_from(theirs) & ours.hits).sum()
        common = ours.lists.lengths[ours.tested].sum() - unique
        parts = ("unique", unique, unique_hits), ("common", common, ours.hits.sum() - unique_hits)
        result = {}
        for name, size, hits in parts:
            result[f"{name}_items"] = size / users
            result[f"{name}_precision"] = hits / users / self.n
            result[f"{name}_hit_share"] = hits / size if size else np.nan
        return result

    def uniqueness(self, split: int = 0) -> pd.DataFrame:
        """`overlap` for each ordered pair: what ``algorithm_a`` has and ``algorithm_b`` has not."""
        pairs = permutations([name for number, name in self.measured if number == split], 2)
        rows = [{"algorithm_a": a, "algorithm_b": b, **self.overlap(a, b, split)} for a, b in pairs]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["algorithm_a", "algorithm_b"])
