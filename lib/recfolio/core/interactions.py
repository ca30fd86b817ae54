"""Who has which item: a sparse matrix with a row for each user and a column for each item."""

import hashlib
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from recfolio.column_names import columns_of
from recfolio.engine.log import Log
from recfolio.engine.own_code import is_ours
from recfolio.engine.pairs import (
    as_ids,
    as_seconds,
    in_matrix_order,
    is_again,
    read_only,
    taken,
    to_matrix,
)
from recfolio.errors import RecfolioError


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """An *entry* is a stored cell of the matrix, such as a rating. Nothing here can be changed.

    >>> Interactions.from_pairs(["ann", "ann", "bo"], ["007", "7", "7"]).matrix.toarray()
    array([[1., 1.],
           [0., 1.]], dtype=float32)
    """

    matrix: sparse.csr_array
    users: pd.Index  # ids are text and sorted, so the order of a file's rows never matters
    items: pd.Index
    # The paper needs none of the rest.
    times: np.ndarray | None = None  # of each entry, in seconds since 1970
    log: Log | None = None  # where a user has an item several times, each of those events
    repeatable: bool = False  # whether a list may hold what its user has had
    categories: pd.Series | None = None  # the items' genres, by id
    counted_future: bool = False  # whether a filter counted rows that a split by time would hide
    refilter: Any = field(default=None, init=False)  # a `filters.Refilter`. A changed copy has none

    def __post_init__(self) -> None:
        read_only(self.matrix)
        read_only(self.times)

    @classmethod
    def from_pairs(
        cls,
        users: ArrayLike,
        items: ArrayLike,
        values: ArrayLike | None = None,
        times: ArrayLike | None = None,
        add: bool = False,
    ) -> Self:
        """A repeated pair keeps its latest, then highest, value. With ``add``, values add up."""
        rows, user_ids = as_ids(users)
        columns, item_ids = as_ids(items)
        if len(rows) != len(columns):
            raise RecfolioError("Every interaction needs both a user id and an item id.")
        values = np.ones(len(rows), np.float32) if values is None else np.asarray(values)
        order, rows, columns = in_matrix_order(rows, columns)
        values = taken(values, order)
        times = None if times is None else taken(as_seconds(times), order)
        if add or is_again(rows, columns).any():
            return cls.from_log(Log.of((user_ids, item_ids), rows, columns, values, times, add))
        return cls(to_matrix(rows, columns, values, user_ids, item_ids), user_ids, item_ids, times)

    @classmethod
    def from_log(cls, log: Log) -> Self:
        matrix, times, log = log.settled()
        return cls(matrix, log.users, log.items, times, log)

    @classmethod
    def of(cls, source: object) -> "Interactions":
        """The entries above zero of a DataFrame, or of a matrix, whose ids are its numbers."""
        if isinstance(source, Interactions):
            return source
        data = cls.from_pairs(*columns_of(source))
        if isinstance(source, sparse.sparray | sparse.spmatrix):
            data = data.over(*(as_ids(np.arange(count))[1] for count in source.shape))
        return data.passing(lambda values: values > 0)

    def __len__(self) -> int:
        return int(self.matrix.nnz)

    def __repr__(self) -> str:
        sizes = (f"{count:,} {name}" for name, count in self.size().items())
        return f"Interactions({', '.join(sizes)})"

    def size(self) -> dict[str, int]:
        return {"users": len(self.users), "items": len(self.items), "interactions": len(self)}

    @property
    def density(self) -> float:
        return len(self) / (len(self.users) * len(self.items))

    @property
    def user_counts(self) -> np.ndarray:
        """How many items each user has."""
        return np.diff(self.matrix.indptr)

    @cached_property
    def item_counts(self) -> np.ndarray:
        """How many users each item has."""
        return read_only(np.bincount(self.matrix.indices, minlength=len(self.items)))

    @property
    def rows(self) -> np.ndarray:
        """The row of each entry. Its column is in ``matrix.indices``."""
        return np.repeat(np.arange(len(self.users), dtype=np.int32), self.user_counts)

    @cached_property
    def by_item(self) -> sparse.csr_array:
        """The matrix as items × users."""
        return read_only(self.matrix.T.tocsr())

    @property
    def seen(self) -> sparse.csr_array:
        """What is struck from each user's list: usually their own items."""
        return sparse.csr_array(self.matrix.shape) if self.repeatable else self.matrix

    def binary(self) -> Self:
        """The same entries, each with the value 1."""
        parts = np.ones(len(self), np.float32), self.matrix.indices, self.matrix.indptr
        log = None if self.log is None else replace(self.log, is_unary=True)
        return replace(self, matrix=sparse.csr_array(parts, shape=self.matrix.shape), log=log)

    def select(self, keep: np.ndarray) -> Self:
        """The entries for which ``keep`` is true, over the same users and items."""
        old = self.matrix
        kept = np.flatnonzero(keep)
        starts = np.searchsorted(kept, old.indptr).astype(np.int32)
        matrix = sparse.csr_array((old.data[kept], old.indices[kept], starts), shape=old.shape)
        times = None if self.times is None else self.times[kept]
        new = replace(self, matrix=matrix, times=times, log=None)
        if self.log is None:
            return new
        lost_users = self.users[(new.user_counts == 0) & (self.user_counts > 0)]
        lost_items = self.items[(new.item_counts == 0) & (self.item_counts > 0)]
        return replace(new, log=self.log.keeping(keep, lost_users, lost_items))

    def passing(self, rule: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The entries whose values pass a rule."""
        keep = rule(self.matrix.data)
        if self.log is None:
            return self if keep.all() else self.select(keep)
        return replace(replace(self, log=None).select(keep), log=self.log.passing(rule, keep))

    def among(self, other: "Interactions") -> np.ndarray:
        """Whether each entry is also in ``other``, which has the same ids."""
        width = np.int64(len(self.items))
        ours, theirs = (d.rows.astype(np.int64) * width + d.matrix.indices for d in (self, other))
        return np.isin(ours, theirs, assume_unique=True)

    def over(self, users: pd.Index, items: pd.Index) -> Self:
        """The same entries over other sorted ids, which must include all that are in use."""
        rows = users.get_indexer(self.users)[self.rows]
        columns = items.get_indexer(self.items)[self.matrix.indices]
        matrix = to_matrix(rows, columns, self.matrix.data, users, items)
        return replace(self, matrix=matrix, users=users, items=items)

    def compact(self) -> Self:
        """Without the users and items that have no entry."""
        return self.over(self.users[self.user_counts > 0], self.items[self.item_counts > 0])

    def to_frame(self) -> pd.DataFrame:
        """One row an entry: ``user``, ``item``, ``rating`` and, if known, ``timestamp``."""
        pairs = {"user": self.users[self.rows], "item": self.items[self.matrix.indices]}
        frame = pd.DataFrame(pairs).assign(rating=self.matrix.data.astype(float))
        return frame if self.times is None else frame.assign(timestamp=self.times)

    # The rest serves data with repeats, users' own code, and the cache.

    @property
    def events(self) -> Log:
        """The ``log``, or else one event for each entry."""
        if self.log is not None:
            return self.log
        cells = self.rows, self.matrix.indices, np.arange(len(self)), self.matrix.data
        return Log(self.users, self.items, *cells, np.ones(len(self), bool), self.times)

    @property
    def counts(self) -> np.ndarray:
        """How many events each entry has."""
        return np.bincount(self.events.entries + 1, minlength=len(self) + 1)[1:]

    @property
    def first_times(self) -> np.ndarray | None:
        return self.events.first_times

    def lent_to(self, code: object) -> Self:
        """A copy, if the code is a user's own. It can then change nothing that others read."""
        return self if is_ours(code) else replace(deepcopy(replace(self)))  # read-only again

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 hash of the content."""
        digest = hashlib.sha256(repr((self.users.tolist(), self.items.tolist())).encode())
        events = () if self.log is None else self.log.arrays.values()
        for array in self.matrix.indptr, self.matrix.indices, self.matrix.data, self.times, *events:
            digest.update(b"" if array is None else array.tobytes())
        digest.update(b"repeatable" * self.repeatable)
        return digest.hexdigest()

    @cached_property
    def cache_key(self) -> str:
        known = None if self.categories is None else self.categories.reindex(self.items).tolist()
        origin = self.counted_future, self.refilter and self.refilter.cache_key
        return self.fingerprint + hashlib.sha256(repr((known, origin)).encode()).hexdigest()
