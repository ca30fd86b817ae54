"""An immutable sparse matrix with its user and item ids."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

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
    if values.dtype.kind not in "iu" or values.hasnans:
        return pd.factorize(values.astype(str), sort=True)
    codes, distinct = pd.factorize(values)  # so that only the distinct numbers become text
    places, ids = pd.factorize(distinct.astype(str), sort=True)
    return places[codes], ids


def _sorted_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort. Sorting keys with their positions packed in is several times quicker."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    return np.sort(keys << bits | np.arange(len(keys))) & (2**bits - 1)


def _matrix(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """Entries already in row-major order, without repeats. Stored zeros are kept."""
    starts = np.concatenate([[0], np.bincount(rows, minlength=shape[0]).cumsum()])
    parts = values.astype(np.float32), columns.astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(parts, shape=shape)


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Users × items. Ids are text and sorted, so the order of the input rows never matters.

    ``times`` holds seconds since 1970 for each stored entry, or is None.

    >>> Interactions.from_pairs(["ann", "ann", "ann", "bo"], ["007", "7", "7", "NA"])
    Interactions(2 users, 3 items, 3 interactions)
    """

    matrix: sparse.csr_array
    users: pd.Index
    items: pd.Index
    times: np.ndarray | None = None

    def __post_init__(self) -> None:
        for array in (self.matrix.data, self.matrix.indices, self.matrix.indptr, self.times):
            if array is not None:
                array.flags.writeable = False

    @classmethod
    def from_pairs(cls, users: Any, items: Any, values: Any = None, times: Any = None) -> Self:
        """Build from parallel sequences. A repeated pair keeps its latest, then highest, value."""
        rows, user_ids = _as_ids(users)
        columns, item_ids = _as_ids(items)
        if len(rows) != len(columns) or (rows < 0).any() or (columns < 0).any():
            raise RecfolioError("Every interaction needs both a user id and an item id.")
        values = np.ones(len(rows), np.float32) if values is None else np.asarray(values)
        times = None if times is None else np.asarray(times, np.int64)

        pairs = rows * len(item_ids) + columns
        order = _sorted_order(pairs)
        last = np.diff(pairs[order], append=-1) != 0
        if not last.all():
            order = np.lexsort((values, pairs) if times is None else (values, times, pairs))
        kept = order[last]
        matrix = _matrix(rows[kept], columns[kept], values[kept], (len(user_ids), len(item_ids)))
        return cls(matrix, user_ids, item_ids, None if times is None else times[kept])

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
        return digest.hexdigest()

    def binary(self) -> Self:
        """The same entries, each with the value 1."""
        parts = np.ones(len(self), np.float32), self.matrix.indices, self.matrix.indptr
        return replace(self, matrix=sparse.csr_array(parts, shape=self.matrix.shape))

    def select(self, keep: np.ndarray) -> Self:
        """The entries where ``keep`` is true, over the same users and items."""
        old, kept = self.matrix, np.flatnonzero(keep)
        starts = np.searchsorted(kept, old.indptr).astype(np.int32)
        matrix = sparse.csr_array((old.data[kept], old.indices[kept], starts), shape=old.shape)
        return replace(self, matrix=matrix, times=None if self.times is None else self.times[kept])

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
        frame = pd.DataFrame(
            {
                "user": self.users[self.rows],
                "item": self.items[self.matrix.indices],
                "rating": self.matrix.data.astype(float),
            }
        )
        return frame if self.times is None else frame.assign(timestamp=self.times)
