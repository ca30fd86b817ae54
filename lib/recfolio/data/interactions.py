"""An immutable sparse matrix with its user and item ids."""

import hashlib
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from recfolio.data import names
from recfolio.data.categories import Mix, item_mix
from recfolio.data.log import Log
from recfolio.errors import RecfolioError


def positions(index: pd.Index, ids: Iterable[object], what: str) -> np.ndarray:
    """Where each id is in the index. An unknown id is an error."""
    wanted = [ids] if isinstance(ids, str) else [str(given) for given in ids]
    found = index.get_indexer(wanted)
    if (found < 0).any():
        raise RecfolioError(f"Unknown {what} {wanted[found.argmin()]!r}: it is not in the data.")
    return found


def _as_ids(values: Any) -> tuple[np.ndarray, pd.Index]:
    """Each value's position among the sorted, distinct ids, and those ids as text."""
    values = pd.Index(values)
    if values.hasnans:  # pandas 2 would turn them into the text "nan"
        raise RecfolioError("Every interaction needs both a user id and an item id.")
    if values.dtype.kind not in "iu":
        return pd.factorize(values.astype(str), sort=True)
    codes, distinct = pd.factorize(values)  # so that only the distinct numbers become text
    places, ids = pd.factorize(distinct.astype(str), sort=True)
    return places[codes], ids


def _as_seconds(times: Any) -> np.ndarray:
    """Whole numbers if they all are, and else to the microsecond."""
    whole = (times := np.asarray(times)).astype(np.int64, copy=False)
    return times.round(6) if times.dtype.kind == "f" and (times != whole).any() else whole


def _sorted_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort. Given 16 bits at a time, NumPy sorts by radix, which is much quicker."""
    shifts = range(0, int(keys.max(initial=1)).bit_length(), 16)
    return np.lexsort([(keys >> shift).astype(np.uint16) for shift in shifts])


def _matrix(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """Entries already in row-major order, without repeats. Stored zeros are kept."""
    starts = np.concatenate([[0], np.bincount(rows, minlength=shape[0]).cumsum()])
    parts = values.astype(np.float32), columns.astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(parts, shape=shape)


def _running_totals(pairs: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    return pd.Series(np.maximum(amounts, 0), dtype=float).groupby(pairs).cumsum().to_numpy()


def _column(frame: pd.DataFrame, role: str) -> pd.Series | None:
    fits = {name: fit for name in frame if (fit := names.match(str(name), role))}
    best = [name for name in fits if fits[name] == min(fits.values())]
    if len(best) > 1 or not (best or role == "rating"):
        raise RecfolioError(
            f"Cannot tell which of {', '.join(map(str, frame))} is the {role}. Call it {role}, "
            f"or read the table with rf.load(table, {role}_column=...)."
        )
    column = frame[best[0]] if best else None
    is_float_id = column is not None and role != "rating" and column.dtype.kind == "f"
    return column.convert_dtypes() if column is not None and is_float_id else column


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Users × items. Ids are text and sorted, so the order of the input rows never matters.

    ``times`` holds each stored entry's latest time in seconds since 1970, or is None. Where pairs
    repeat, ``log`` has their events. If ``repeatable``, a list may hold what its user has had.
    ``categories`` has the items' genres, by id.

    >>> Interactions.from_pairs(["ann", "ann", "ann", "bo"], ["007", "7", "7", "NA"])
    Interactions(2 users, 3 items, 3 interactions)
    """

    matrix: sparse.csr_array
    users: pd.Index
    items: pd.Index
    times: np.ndarray | None = None
    log: Log | None = None
    repeatable: bool = False
    categories: pd.Series | None = None

    def __post_init__(self) -> None:
        for array in (self.matrix.data, self.matrix.indices, self.matrix.indptr, self.times):
            if array is not None:
                array.flags.writeable = False

    @classmethod
    def from_pairs(
        cls, users: Any, items: Any, values: Any = None, times: Any = None, add: bool = False
    ) -> Self:
        """Build from parallel sequences. A repeated pair keeps its latest, then highest, value.

        With ``add`` the values are amounts: those above zero add up, and the others do nothing.
        """
        rows, user_ids = _as_ids(users)
        columns, item_ids = _as_ids(items)
        if len(rows) != len(columns):
            raise RecfolioError("Every interaction needs both a user id and an item id.")
        values = np.ones(len(rows), np.float32) if values is None else np.asarray(values)
        times = None if times is None else _as_seconds(times)

        pairs, shape = rows * len(item_ids) + columns, (len(user_ids), len(item_ids))
        order = _sorted_order(pairs)
        if not add and np.diff(pairs[order]).all():
            matrix = _matrix(rows[order], columns[order], values[order], shape)
            return cls(matrix, user_ids, item_ids, None if times is None else times[order])

        order = np.lexsort((values, pairs) if times is None else (values, times, pairs))
        if add:
            order = order[(values[order] > 0) | ~np.isin(pairs[order], pairs[values > 0])]
        worth = _running_totals(pairs[order], values[order]) if add else values[order]
        places = [part[order].astype(np.int32) for part in (rows, columns)]
        liked, when = np.ones(len(order), bool), None if times is None else times[order]
        log = Log(user_ids, item_ids, places[0], places[1], order, worth, liked, when, False, add)
        return cls.from_log(log)

    @classmethod
    def from_log(cls, log: Log) -> Self:
        """The matrix as these events leave it."""
        log, last = log.settled()
        values = np.ones(len(last)) if log.is_unary else log.values[last]
        shape = len(log.users), len(log.items)
        matrix = _matrix(log.rows[last], log.columns[last], values, shape)
        times = None if log.times is None else log.times[last]
        return cls(matrix, log.users, log.items, times, log)

    @classmethod
    def of(cls, source: Any) -> "Interactions":
        """The entries above zero of a DataFrame, or of a matrix, whose ids are its numbers."""
        if isinstance(source, Interactions):
            return source
        if isinstance(source, pd.DataFrame):
            user, item, rating = (_column(source, role) for role in ("user", "item", "rating"))
            data = cls.from_pairs(user, item, rating)
        elif sparse.issparse(source):
            cells = sparse.csr_array(source).tocoo()  # adds up repeats, as SciPy means them
            users, items = (_as_ids(np.arange(count))[1] for count in cells.shape)
            data = cls.from_pairs(cells.row, cells.col, cells.data).over(users, items)
        else:
            raise RecfolioError(
                f"Expected Interactions, a DataFrame or a sparse matrix, not a "
                f"{type(source).__name__}. Of a dataset, take its .interactions."
            )
        if np.isnan(data.matrix.data).any():
            raise RecfolioError("Some of the values are missing. Fill them in, or drop those rows.")
        return data.passing(lambda values: values > 0)

    def __len__(self) -> int:
        return int(self.matrix.nnz)

    def __repr__(self) -> str:
        return "Interactions({:,} users, {:,} items, {:,} interactions)".format(
            *self.size().values()
        )

    def size(self) -> dict[str, int]:
        return {"users": len(self.users), "items": len(self.items), "interactions": len(self)}

    @property
    def density(self) -> float:
        return len(self) / (len(self.users) * len(self.items))

    @property
    def rows(self) -> np.ndarray:
        """The user position of each stored entry."""
        return np.repeat(np.arange(len(self.users), dtype=np.int32), self.user_counts)

    @property
    def user_counts(self) -> np.ndarray:
        return np.diff(self.matrix.indptr)

    @cached_property
    def item_counts(self) -> np.ndarray:
        counts = np.bincount(self.matrix.indices, minlength=len(self.items))
        counts.flags.writeable = False
        return counts

    @property
    def seen(self) -> sparse.csr_array:
        """What is struck from each user's list."""
        return sparse.csr_array(self.matrix.shape) if self.repeatable else self.matrix

    @property
    def events(self) -> Log:
        """The ``log``, or else one event for each entry."""
        if self.log is not None:
            return self.log
        cells = self.rows, self.matrix.indices, np.arange(len(self)), self.matrix.data
        return Log(self.users, self.items, *cells, np.ones(len(self), bool), self.times)

    @property
    def counts(self) -> np.ndarray:
        """How many rows each entry has."""
        return np.bincount(self.events.entries + 1, minlength=len(self) + 1)[1:]

    @property
    def first_times(self) -> np.ndarray | None:
        log = self.events
        first = (np.diff(log.entries, prepend=-1) != 0) & (log.entries >= 0)
        return None if log.times is None else log.times[first]

    @cached_property
    def by_item(self) -> sparse.csr_array:
        """The matrix as items × users."""
        transposed = self.matrix.T.tocsr()
        for array in (transposed.data, transposed.indices, transposed.indptr):
            array.flags.writeable = False
        return transposed

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 hash of the content."""
        digest = hashlib.sha256(repr((self.users.tolist(), self.items.tolist())).encode())
        for array in (self.matrix.indptr, self.matrix.indices, self.matrix.data, self.times):
            digest.update(b"" if array is None else array.tobytes())
        for array in () if self.log is None else self.log.arrays.values():
            digest.update(array.tobytes())
        digest.update(b"repeatable" * self.repeatable)
        return digest.hexdigest()

    @cached_property
    def cache_key(self) -> str:
        """The `fingerprint`, and one of the categories."""
        known = None if self.categories is None else self.categories.reindex(self.items).tolist()
        return self.fingerprint + hashlib.sha256(repr(known).encode()).hexdigest()

    @cached_property
    def mix(self) -> Mix:
        return item_mix(self.items, self.item_counts, self.categories)

    def copy(self) -> Self:
        """For users' own code, which can then change nothing that other code reads."""
        return replace(deepcopy(replace(self)))  # without what is cached, and read-only again

    def binary(self) -> Self:
        """The same entries, each with the value 1."""
        parts = np.ones(len(self), np.float32), self.matrix.indices, self.matrix.indptr
        log = None if self.log is None else replace(self.log, is_unary=True)
        return replace(self, matrix=sparse.csr_array(parts, shape=self.matrix.shape), log=log)

    def select(self, keep: np.ndarray) -> Self:
        """The entries where ``keep`` is true, over the same users and items."""
        old, kept = self.matrix, np.flatnonzero(keep)
        starts = np.searchsorted(kept, old.indptr).astype(np.int32)
        matrix = sparse.csr_array((old.data[kept], old.indices[kept], starts), shape=old.shape)
        times = None if self.times is None else self.times[kept]
        new = replace(self, matrix=matrix, times=times, log=None)
        if (log := self.log) is None:
            return new
        # The events of a pair that has left the matrix go when its user or its item does.
        users = log.users.isin(self.users[(new.user_counts == 0) & (self.user_counts > 0)])
        items = log.items.isin(self.items[(new.item_counts == 0) & (self.item_counts > 0)])
        stay = np.append(keep, True)[log.entries] & ~users[log.rows] & ~items[log.columns]
        return replace(new, log=log.select(stay).renumbered(np.asarray(keep)))

    def passing(self, rule: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The entries whose values pass. The log remembers those that passed at an earlier time."""
        keep, log = rule(self.matrix.data), self.log
        if log is None:
            return self if keep.all() else self.select(keep)
        liked = log.liked & rule(np.ones(1) if log.is_unary else log.values.astype(np.float32))
        once = np.bincount(log.pairs, liked)[log.pairs] > 0
        log = replace(log, liked=liked).select(once).renumbered(keep)
        return replace(replace(self, log=None).select(keep), log=log)

    def among(self, other: "Interactions") -> np.ndarray:
        """Whether each entry is also in ``other``, which has the same ids."""
        ours, theirs = (
            data.rows.astype(np.int64) * len(self.items) + data.matrix.indices
            for data in (self, other)
        )
        return np.isin(ours, theirs, assume_unique=True)

    def over(self, users: pd.Index, items: pd.Index) -> Self:
        """The same entries over other sorted ids, which must include all that are in use."""
        rows = users.get_indexer(self.users)[self.rows]
        columns = items.get_indexer(self.items)[self.matrix.indices]
        matrix = _matrix(rows, columns, self.matrix.data, (len(users), len(items)))
        return replace(self, matrix=matrix, users=users, items=items)

    def compact(self) -> Self:
        """Without the users and items that have no entry."""
        return self.over(self.users[self.user_counts > 0], self.items[self.item_counts > 0])

    def to_frame(self) -> pd.DataFrame:
        """One row an entry: ``user``, ``item``, ``rating`` and, if known, ``timestamp``."""
        pairs = {"user": self.users[self.rows], "item": self.items[self.matrix.indices]}
        frame = pd.DataFrame(pairs).assign(rating=self.matrix.data.astype(float))
        return frame if self.times is None else frame.assign(timestamp=self.times)
