"""Training and test sets. A splitter is a small description of how to make them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from recfolio.data.interactions import Interactions
from recfolio.errors import RecfolioError, unknown

REMEMBERED_SIZE = 1_500_000  # many jobs make the same split, and most of that is the shuffle


@dataclass(frozen=True)
class Split:
    """Training and test interactions over the same users and items."""

    train: Interactions
    test: Interactions

    def __post_init__(self) -> None:
        if not (
            self.train.users.equals(self.test.users) and self.train.items.equals(self.test.items)
        ):
            raise RecfolioError("Train and test have different ids. Use Split.of(train, test).")

    @classmethod
    def of(cls, train: Interactions, test: Interactions) -> "Split":
        """A split of two sets that were read separately."""
        users, items = train.users.union(test.users), train.items.union(test.items)
        return cls(train.over(users, items), test.over(users, items))

    def __call__(self, data: Any = None) -> "Split":
        """A ready split can stand wherever a splitter can."""
        return self

    def __repr__(self) -> str:
        return f"Split({len(self.train):,} training, {len(self.test):,} test interactions)"

    @property
    def fingerprint(self) -> str:
        return sha256((self.train.fingerprint + self.test.fingerprint).encode()).hexdigest()

    @cached_property
    def tested(self) -> np.ndarray:
        """Which users have a test item."""
        return self.test.user_counts > 0

    @cached_property
    def catalog(self) -> np.ndarray:
        """Which items count as "all items": those in the training or the test set."""
        return self.train.item_counts + self.test.item_counts > 0

    def widened(self, items: pd.Index) -> "Split":
        """Over the same items and then some more, which nobody has."""
        if len(items) == len(self.train.items):
            return self
        return Split(*(part.over(part.users, items) for part in (self.train, self.test)))


def _hold_out(data: Interactions, held: np.ndarray) -> Split:
    if held.all() or not held.any():
        raise RecfolioError(
            f"Splitting {len(data):,} interactions leaves the training or the test set empty. "
            "Change test_fraction, test_items or folds, or use more data."
        )
    return Split(data.select(~held), data.select(held))


@lru_cache(12)
def _permutation(size: int, seed: int, stream: int) -> np.ndarray:
    return np.random.default_rng([seed, stream]).permutation(size).astype(np.int32)


def _shuffled(data: Interactions, seed: int, stream: int) -> np.ndarray:
    draw = _permutation if len(data) <= REMEMBERED_SIZE else _permutation.__wrapped__
    return draw(len(data), seed, stream)


@dataclass(frozen=True)
class RandomSplit:
    """A random share of all interactions is the test set."""

    fraction: float = 0.2
    seed: int = 0

    def __call__(self, data: Interactions) -> Split:
        return _hold_out(data, _shuffled(data, self.seed, 0) < round(self.fraction * len(data)))


@dataclass(frozen=True)
class PerUserSplit:
    """Each user's test set is ``count`` random liked items. One liked item is always left."""

    count: int = 10
    seed: int = 0
    liked_from: float = 0

    def __call__(self, data: Interactions) -> Split:
        liked, rows = data.matrix.data >= self.liked_from, data.rows.astype(np.int64)
        order = np.argsort((2 * rows + ~liked) * len(data) + _shuffled(data, self.seed, 1))
        quota = np.minimum(self.count, np.bincount(rows[liked], minlength=len(data.users)) - 1)
        held = np.empty(len(data), bool)
        held[order] = np.arange(len(data)) - data.matrix.indptr[rows] < quota[rows]
        return _hold_out(data, held)


@dataclass(frozen=True)
class TimeSplit:
    """Train on the earliest ``start`` share, and test on what follows, up to the ``end`` share.

    Users who first appear after the cut are left out of the test set: nothing is known of them.
    """

    start: float
    end: float = 1.0

    def __call__(self, data: Interactions) -> Split:
        if data.times is None:
            raise RecfolioError("A split by time needs timestamps, and this data has none.")
        cut, end = np.quantile(data.times, [self.start, self.end], method="lower")
        train = data.select(data.times <= cut)
        held = (data.times > cut) & (data.times <= end) & (train.user_counts > 0)[data.rows]
        if not held.any():
            raise RecfolioError(
                "A split by time leaves no test user: nobody is active on both sides of the cut."
            )
        return Split(train, data.select(held))


@dataclass(frozen=True)
class Fold:
    """One fold of cross-validation, inside the training set of ``outer`` if there is one."""

    outer: "Splitter | None"
    index: int
    folds: int
    seed: int

    def __call__(self, data: Interactions) -> Split:
        train = self.outer(data).train if self.outer else data
        return _hold_out(train, _shuffled(train, self.seed, 2) % self.folds == self.index)


Splitter = Callable[[Interactions], Split]


def is_built_in_split(splitter: Splitter | None) -> bool:
    """Whether its ``repr`` says all about it, so that results on it may be cached."""
    if type(splitter) is Fold:
        return is_built_in_split(splitter.outer)
    return splitter is None or type(splitter) in (RandomSplit, PerUserSplit, TimeSplit)


def splitter(
    kind: str, test_fraction: float = 0.2, test_items: int = 10, seed: int = 0
) -> Splitter:
    """The splitter that the parameter ``split`` names."""
    kinds: dict[str, Splitter] = {
        "random": RandomSplit(test_fraction, seed),
        "per_user": PerUserSplit(test_items, seed),
        "time": TimeSplit(1 - test_fraction),
    }
    if kind not in kinds:
        raise unknown("split", kind, kinds)
    return kinds[kind]


def folds(outer: Splitter | None, count: int = 5, seed: int = 0) -> list[Splitter]:
    """Validation splits for tuning, inside the training set that ``outer`` makes."""
    return [Fold(outer, index, count, seed) for index in range(count)]
