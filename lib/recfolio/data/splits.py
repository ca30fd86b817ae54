"""Training and test sets. A splitter is a small description of how to make them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from hashlib import sha256
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from recfolio.data.interactions import Interactions
from recfolio.data.log import Log
from recfolio.errors import RecfolioError, unknown

REPEATS = ("exclude", "allow")
REMEMBERED_SIZE = 1_500_000  # many jobs make the same split, and most of that is the shuffle


@dataclass(frozen=True)
class Split:
    """Training and test interactions over the same users and items. ``note`` is for readers."""

    train: Interactions
    test: Interactions
    note: str = field(default="", compare=False)
    by_time: bool = field(default=False, compare=False)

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
        return Split(
            self.train.over(self.train.users, items), self.test.over(self.test.users, items)
        )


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


def _timed(data: Interactions, repeats: str) -> tuple[Log, np.ndarray]:
    if repeats not in REPEATS:
        raise unknown("repeats", repeats, REPEATS)
    if (log := data.events).times is None:
        raise RecfolioError(
            "A split by time needs timestamps, and this data has none. If the file has them, "
            "name their time_column."
        )
    return log, log.times


def _cut(data: Interactions, past: np.ndarray, future: np.ndarray, repeats: str) -> Split:
    """Train on the matrix as the ``past`` events left it, and test on the ``future`` ones."""
    train, test = (Interactions.from_log(data.events.select(part)) for part in (past, future))
    train = replace(
        train, log=None if data.log is None else train.log, repeatable=repeats == "allow"
    )
    train, test = replace(train, categories=data.categories), replace(test, log=None)
    returning, again = (train.user_counts > 0)[test.rows], test.among(train)
    new_users = ((train.user_counts == 0) & (test.user_counts > 0)).sum()
    test = test.select(returning & (train.repeatable | ~again))
    if not len(test):
        cause = "A split by time leaves no test user: nobody is active on both sides of the cut"
        remedy = ", except with items that they have had. Set repeats to allow."
        raise RecfolioError(cause + (remedy if again.any() else "."))
    new_items = ((train.item_counts == 0) & (test.item_counts > 0)).sum()
    note = (
        f"{len(train):,} pairs are for training, and {len(test):,} pairs of "
        f"{np.count_nonzero(test.user_counts):,} users for the test. Users who are new after the "
        f"cut, and so left out of the test: {new_users:,}. Items that are new, and so stay in the "
        f"test as certain misses: {new_items:,}."
    )
    if again.any():
        fate = "tested too" if train.repeatable else "left out, unless repeats is set to allow"
        note += f" Pairs that recur after the cut: {again.sum():,}. They are {fate}."
    past_only = train.compact()  # a like that was later taken back may bring ids of its own
    users, items = data.users.union(past_only.users), data.items.union(past_only.items)
    return Split(train.over(users, items), test.over(users, items), note)


def _last_moment(times: np.ndarray, until: Any) -> float:
    try:
        if isinstance(until, Real):
            return np.quantile(times, float(until), method="lower")
        if re.search(r"^\d\d?[-/.]\d\d?[-/.]|(GMT|UTC)[+-]", str(until)):
            raise ValueError  # pandas would put the month first, and reverse that zone's sign
        return pd.Timestamp(until).timestamp() - 5e-7  # times are kept to the microsecond
    except ValueError:
        raise RecfolioError(
            "A cut in time is a share of the rows from 0 to 1, or a date such as '2017-11-01', "
            f"and not {until!r}. For seconds since 1970, give pandas.Timestamp(seconds, unit='s')."
        ) from None


@dataclass(frozen=True)
class TimeSplit:
    """Train on the rows before ``start``, and test on what follows, up to ``end``.

    Each is a share of the rows, or a date such as "2017-11-01". With ``repeats="allow"``, a pair
    that recurs is tested too, and lists may hold what their users have had.
    """

    start: Any
    end: Any = 1.0
    repeats: str = "exclude"

    def __call__(self, data: Interactions) -> Split:
        _, times = _timed(data, self.repeats)
        cut, end = (_last_moment(times, until) for until in (self.start, self.end))
        if isinstance(self.start, str) and not times.min() <= cut < times.max():
            first, last = np.array([times.min(), times.max()], int).astype("datetime64[s]")
            raise RecfolioError(
                f"test_from is {self.start}, but the data runs from {first} to {last}."
            )
        split = _cut(data, times <= cut, (times > cut) & (times <= end), self.repeats)
        return replace(split, by_time=True)

    def dated(self, data: Interactions) -> "TimeSplit":
        """The same cuts as dates, which stay in place when rows are then filtered out."""
        _, times = _timed(data, self.repeats)

        def as_date(until: Any) -> Any:
            later = (
                times[:0] if isinstance(until, str) else times[times > _last_moment(times, until)]
            )
            return str(pd.Timestamp(later.min(), unit="s").round("us")) if len(later) else until

        return replace(self, start=as_date(self.start), end=as_date(self.end))


@dataclass(frozen=True)
class LastSplit:
    """Each user's latest new item is the test set, or with ``repeats="allow"`` their latest of any.

    The seed decides between items of the same time. A user with only one is not tested.
    """

    seed: int = 0
    repeats: str = "exclude"

    def __call__(self, data: Interactions) -> Split:
        log, times = _timed(data, self.repeats)
        pairs, liked = log.pairs, np.flatnonzero(log.liked)
        is_final = np.diff(pairs[liked], append=-1) != 0
        chosen = liked[is_final if self.repeats == "allow" else np.roll(is_final, 1)]
        # The tie-break is among those events alone, so that it does not depend on the row order.
        chosen = chosen[_permutation(len(chosen), self.seed, 3)]
        chosen = chosen[np.lexsort((times[chosen], log.rows[chosen]))]
        held = chosen[np.diff(log.rows[chosen], append=-1) != 0]
        cut, pair = np.full(len(log.users), times.max()), np.full(len(log.users), -1)
        cut[log.rows[held]], pair[log.rows[held]] = times[held], pairs[held]
        future = (pairs == pair[log.rows]) & (times == cut[log.rows])
        past = (times <= cut[log.rows]) & ~future
        alone = np.bincount(log.rows, past & log.liked)[log.rows] == 0
        return _cut(data, past | alone, future & ~alone, self.repeats)


@dataclass(frozen=True)
class Nested:
    """The split ``inner``, made inside the training set of ``outer`` if there is one."""

    outer: "Splitter | None"
    inner: "Splitter"

    def __call__(self, data: Interactions) -> Split:
        train = self.outer(data).train if self.outer else data
        try:
            return self.inner(train)
        except RecfolioError as error:
            raise RecfolioError(
                f"The training set cannot be split again for tuning. {error} Or set tune to false."
            ) from None


@dataclass(frozen=True)
class Fold:
    """One fold of cross-validation, inside the training set of ``outer`` if there is one."""

    outer: "Splitter | None"
    index: int
    folds: int
    seed: int

    def __call__(self, data: Interactions) -> Split:
        train = self.outer(data).train if self.outer else data
        if train.repeatable:  # a random fold never tests on a seen item
            train = replace(train, repeatable=False)
        return _hold_out(train, _shuffled(train, self.seed, 2) % self.folds == self.index)


Splitter = Callable[[Interactions], Split]


def is_built_in_split(splitter: Splitter | None) -> bool:
    """Whether its ``repr`` says all about it, so that results on it may be cached."""
    if type(splitter) is Fold:
        return is_built_in_split(splitter.outer)
    if type(splitter) is Nested:
        return is_built_in_split(splitter.outer) and is_built_in_split(splitter.inner)
    return splitter is None or type(splitter) in (RandomSplit, PerUserSplit, TimeSplit, LastSplit)


def splitter(
    kind: str,
    test_fraction: float = 0.2,
    test_items: int = 10,
    seed: int = 0,
    test_from: str | None = None,
    repeats: str | None = None,
) -> Splitter:
    """The splitter that the parameter ``split`` names. ``test_from`` makes it one by time."""
    kinds: dict[str, Splitter] = {
        "random": RandomSplit(test_fraction, seed),
        "per_user": PerUserSplit(test_items, seed),
        "time": TimeSplit(test_from or 1 - test_fraction, repeats=repeats or "exclude"),
        "last": LastSplit(seed, repeats or "exclude"),
    }
    if kind not in kinds:
        raise unknown("split", kind, kinds)
    if test_from and kind not in ("random", "time"):
        raise RecfolioError(f"test_from cuts at a date, which split {kind} does not. Give one.")
    if repeats == "allow" and not test_from and kind not in ("time", "last"):
        raise RecfolioError("repeats allow needs a split by time. Set test_from, or split.")
    return kinds["time" if test_from else kind]


def folds(outer: Splitter | None, count: int = 5, seed: int = 0) -> list[Splitter]:
    """Validation splits for tuning, inside the training set that ``outer`` makes.

    Under a split by time there is only one, by time too: the last of ``count`` parts.
    """
    if isinstance(outer, TimeSplit):
        return [Nested(outer, TimeSplit(1 - 1 / count, repeats=outer.repeats))]
    if isinstance(outer, LastSplit):
        return [Nested(outer, outer)]
    return [Fold(outer, index, count, seed) for index in range(count)]


def _like(split: Split) -> Splitter | None:
    """The splitter by time that a ready split seems to come from, if any."""
    past, future, repeats = split.train.times, split.test.times, REPEATS[split.train.repeatable]
    if past is None or future is None:
        return TimeSplit(0.8, repeats=repeats) if past is not None and repeats == "allow" else None
    if future.min() >= past.max() > past.min():
        return TimeSplit(0.8, repeats=repeats)
    latest = np.full(len(split.train.users), past.min())
    np.maximum.at(latest, split.train.rows, past)
    is_later = future >= latest[split.test.rows]
    return LastSplit(repeats=repeats) if is_later.all() and past.max() > past.min() else None


def validation(outer: Splitter, count: int = 5, seed: int = 0) -> Splitter:
    """The first of `folds`, for use on the training set itself.

    A ready split whose test set comes after its training set is validated by time.
    """
    fold: Any = folds(_like(outer) if isinstance(outer, Split) else outer, count, seed)[0]
    return replace(fold, outer=None)
