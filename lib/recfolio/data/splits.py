"""Splits by time, and the splits inside a training set by which tuning validates."""

import re
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from recfolio.core.interactions import Interactions
from recfolio.core.splits import CutInTime, Fold, PerUserSplit, RandomSplit, Split, Splitter
from recfolio.engine.log import Log
from recfolio.engine.pairs import shuffled
from recfolio.errors import RecfolioError, unknown

REPEATS = ("exclude", "allow")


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
    log = None if data.log is None else train.log
    train = replace(train, log=log, repeatable=repeats == "allow", categories=data.categories)
    test = replace(test, log=None)
    returning = (train.user_counts > 0)[test.rows]
    again = test.among(train)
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
class TimeSplit(CutInTime):
    """Train on the rows before ``start``, and test on what follows, up to ``end``.

    Each is a share of the rows, or a date such as "2017-11-01". With ``repeats="allow"``, a pair
    that recurs is tested too, and lists may hold what their users have had.
    """

    start: Any
    end: Any = 1.0
    repeats: str = "exclude"

    def divide(self, data: Interactions) -> Split:
        _, times = _timed(data, self.repeats)
        cut, end = (_last_moment(times, until) for until in (self.start, self.end))
        if isinstance(self.start, str) and not times.min() <= cut < times.max():
            first, last = np.array([times.min(), times.max()], int).astype("datetime64[s]")
            raise RecfolioError(
                f"test_from is {self.start}, but the data runs from {first} to {last}."
            )
        split = _cut(data, times <= cut, (times > cut) & (times <= end), self.repeats)
        return replace(split, by_time=True)

    def past(self, data: Interactions) -> Interactions:
        log, times = _timed(data, self.repeats)
        return Interactions.from_log(log.select(times <= _last_moment(times, self.start)))

    def dated(self, data: Interactions) -> "TimeSplit":
        _, times = _timed(data, self.repeats)

        def as_date(until: Any) -> Any:
            later = (
                times[:0] if isinstance(until, str) else times[times > _last_moment(times, until)]
            )
            return str(pd.Timestamp(later.min(), unit="s").round("us")) if len(later) else until

        return replace(self, start=as_date(self.start), end=as_date(self.end))


@dataclass(frozen=True)
class LastSplit(CutInTime):
    """Each user's latest new item is the test set, or with ``repeats="allow"`` their latest of any.

    The seed decides between items of the same time. A user with only one is not tested.
    """

    seed: int = 0
    repeats: str = "exclude"
    # Chosen before the filters run. If they drop a user's, that user is not tested.
    held: Interactions | None = field(default=None, repr=False, kw_only=True)

    def _latest(self, data: Interactions) -> Interactions:
        log, times = _timed(data, self.repeats)
        pairs = log.pairs
        liked = np.flatnonzero(log.liked)
        is_final = np.diff(pairs[liked], append=-1) != 0
        chosen = liked[is_final if self.repeats == "allow" else np.roll(is_final, 1)]
        # The tie-break is among those events alone, so that it does not depend on the row order.
        chosen = chosen[shuffled(len(chosen), self.seed, 3)]
        chosen = chosen[np.lexsort((times[chosen], log.rows[chosen]))]
        is_latest = np.zeros(len(log), bool)
        is_latest[chosen[np.diff(log.rows[chosen], append=-1) != 0]] = True
        past, _ = _around(log, Interactions.from_log(log.select(is_latest)))
        has_more = np.bincount(log.rows, past & log.liked)[log.rows] > 0
        return replace(Interactions.from_log(log.select(is_latest & has_more)), log=None)

    def _sides(self, data: Interactions) -> tuple[np.ndarray, np.ndarray]:
        log, _ = _timed(data, self.repeats)
        return _around(log, self._latest(data) if self.held is None else self.held)

    def divide(self, data: Interactions) -> Split:
        return _cut(data, *self._sides(data), self.repeats)

    def past(self, data: Interactions) -> Interactions:
        return Interactions.from_log(data.events.select(self._sides(data)[0]))

    def dated(self, data: Interactions) -> "LastSplit":
        return replace(self, held=self._latest(data)) if self.held is None else self

    def instead(self, left: Interactions) -> "LastSplit | None":
        if self.held is None or self._sides(left)[1].any():
            return None
        earlier = self._latest(left)
        return replace(self, held=earlier) if len(earlier) else None


def _around(log: Log, held: Interactions) -> tuple[np.ndarray, np.ndarray]:
    """Which events come before their user's one entry in ``held``, and which are that entry."""
    assert log.times is not None and held.times is not None
    entries = held.users[held.rows].get_indexer(log.users)[log.rows]  # -1 for a user with none
    cuts = np.append(held.times, np.inf)[entries]
    columns = np.append(log.items.get_indexer(held.items)[held.matrix.indices], -1)[entries]
    future = (log.columns == columns) & (log.times == cuts)
    return (log.times <= cuts) & ~future, future


@dataclass(frozen=True)
class Nested:
    """The split ``inner``, made inside the training set of ``outer`` if there is one."""

    outer: Splitter | None
    inner: Splitter

    def __call__(self, data: Interactions) -> Split:
        train = self.outer(data).train if self.outer else data
        if train.counted_future and not train.refilter:  # a training set: it holds no test data
            train = replace(train, counted_future=False)
        try:
            return self.inner(train)
        except RecfolioError as error:
            raise RecfolioError(
                f"The training set cannot be split again for tuning. {error} Or set tune to false."
            ) from None


def splitter(
    kind: str | None,
    test_fraction: float = 0.2,
    test_items: int = 10,
    seed: int = 0,
    test_from: str | None = None,
    repeats: str | None = None,
) -> Splitter:
    """The splitter that the parameter ``split`` names. ``test_from`` makes it one by time."""
    kind = kind or "random"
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
        return [Nested(outer, LastSplit(outer.seed, outer.repeats))]
    return [Fold(outer, index, count, seed) for index in range(count)]


def _like(split: Split) -> Splitter | None:
    """The splitter by time that a ready split seems to come from, if any."""
    past, future = split.train.times, split.test.times
    repeats = REPEATS[split.train.repeatable]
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
