"""Hiding a test set. A *splitter* is a function that divides interactions into a `Split`.

``shuffled(size, seed, stream)`` is the numbers below ``size`` in a random order. Each splitter
has a stream of its own, so that one seed gives them unrelated orders.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
import pandas as pd

from recfolio.core.interactions import Interactions
from recfolio.engine.pairs import shuffled
from recfolio.errors import RecfolioError


@dataclass(frozen=True)
class Split:
    """Training and test interactions over the same users and items. ``note`` is for readers."""

    train: Interactions
    test: Interactions
    note: str = field(default="", compare=False)
    by_time: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        train, test = self.train, self.test
        if not (train.users.equals(test.users) and train.items.equals(test.items)):
            raise RecfolioError("Train and test have different ids. Use Split.of(train, test).")

    @classmethod
    def of(cls, train: Interactions, test: Interactions) -> "Split":
        """A split of two sets that were read separately."""
        users, items = train.users.union(test.users), train.items.union(test.items)
        return cls(train.over(users, items), test.over(users, items))

    def __call__(self, data: object = None) -> "Split":
        """A ready split can stand wherever a splitter can."""
        return self

    def __iter__(self) -> Iterator[Interactions]:
        return iter((self.train, self.test))

    def __repr__(self) -> str:
        return f"Split({len(self.train):,} training, {len(self.test):,} test interactions)"

    @property
    def fingerprint(self) -> str:
        return sha256((self.train.fingerprint + self.test.fingerprint).encode()).hexdigest()

    @property
    def cache_key(self) -> str:
        return f"{self.train.cache_key} {self.test.fingerprint} {self.by_time}"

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
        users = self.train.users
        return Split(self.train.over(users, items), self.test.over(users, items))


Splitter = Callable[[Interactions], Split]


def _hold_out(data: Interactions, held: np.ndarray) -> Split:
    if held.all() or not held.any():
        raise RecfolioError(
            f"Splitting {len(data):,} interactions leaves the training or the test set empty. "
            "Change test_fraction, test_items or folds, or use more data."
        )
    return Split(data.select(~held), data.select(held))


@dataclass(frozen=True)
class RandomSplit:
    """A random share of all interactions is the test set, as in the paper's Section 5.2."""

    fraction: float = 0.2
    seed: int = 0

    def __call__(self, data: Interactions) -> Split:
        test_size = round(self.fraction * len(data))
        return _hold_out(data, shuffled(len(data), self.seed, 0) < test_size)


@dataclass(frozen=True)
class PerUserSplit:
    """Each user's test set is ``count`` random liked items, as in Section 6.2.

    One liked item is always left for training.
    """

    count: int = 10
    seed: int = 0
    liked_from: float = 0

    def __call__(self, data: Interactions) -> Split:
        liked = data.matrix.data >= self.liked_from
        rows = data.rows.astype(np.int64)
        # Sort by user, then with the likes first, then at random. Hold out each user's first few.
        group = 2 * rows + ~liked
        order = np.argsort(group * len(data) + shuffled(len(data), self.seed, 1))
        quota = np.minimum(self.count, np.bincount(rows[liked], minlength=len(data.users)) - 1)
        held = np.empty(len(data), bool)
        held[order] = np.arange(len(data)) - data.matrix.indptr[rows] < quota[rows]
        return _hold_out(data, held)


@dataclass(frozen=True)
class Fold:
    """One fold of cross-validation, inside the training set of ``outer`` if there is one."""

    outer: Splitter | None
    index: int
    folds: int
    seed: int

    def __call__(self, data: Interactions) -> Split:
        train = self.outer(data).train if self.outer else data
        if train.repeatable:  # a random fold never tests on a seen item
            train = replace(train, repeatable=False)
        return _hold_out(train, shuffled(len(train), self.seed, 2) % self.folds == self.index)


class CutInTime(ABC):
    """A splitter that hides the future, which the paper does not do. Filters have to know of it."""

    def __call__(self, data: Interactions) -> Split:
        if data.refilter:
            return data.refilter(self)
        if data.counted_future:
            raise RecfolioError(
                "These interactions were filtered by their activity at all times, and changed "
                "afterwards, so the future would choose the training data. Split them as "
                "apply_filters returned them, or give it this splitter as split_by."
            )
        return self.divide(data)

    @abstractmethod
    def divide(self, data: Interactions) -> Split:
        """The split of the interactions just as they are."""

    @abstractmethod
    def past(self, data: Interactions) -> Interactions:
        """The interactions before the cut."""

    @abstractmethod
    def dated(self, data: Interactions) -> "CutInTime":
        """The same cut in a form that stays in place when rows are then filtered out."""

    def instead(self, left: Interactions) -> "CutInTime | None":
        """Another cut, if the filters have ``left`` nothing to test on after this one."""
        return None
