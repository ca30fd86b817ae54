"""Many pairs of ids become a sparse matrix."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from recfolio.errors import RecfolioError

Held = TypeVar("Held")  # an array, a sparse matrix or None
REMEMBERED_SIZE = 1_500_000  # many jobs make the same split, and most of that is the shuffle


def positions(index: pd.Index, ids: Iterable[object], what: str) -> np.ndarray:
    """Where each id is in the index. An unknown id is an error."""
    wanted = [ids] if isinstance(ids, str) else [str(given) for given in ids]
    found = index.get_indexer(wanted)
    if (found < 0).any():
        raise RecfolioError(f"Unknown {what} {wanted[found.argmin()]!r}: it is not in the data.")
    return found


def as_ids(values: ArrayLike) -> tuple[np.ndarray, pd.Index]:
    """Each value's position among the sorted, distinct ids, and those ids as text."""
    index = pd.Index(values)
    if index.hasnans:  # pandas 2 would turn them into the text "nan"
        raise RecfolioError("Every interaction needs both a user id and an item id.")
    if index.dtype.kind not in "iu":
        return pd.factorize(index.astype(str), sort=True)
    codes, distinct = pd.factorize(index)  # so that only the distinct numbers become text
    places, ids = pd.factorize(distinct.astype(str), sort=True)
    return places[codes], ids


def as_seconds(times: ArrayLike) -> np.ndarray:
    """Whole numbers if they all are, and else to the microsecond."""
    times = np.asarray(times)
    whole = times.astype(np.int64, copy=False)
    return times.round(6) if times.dtype.kind == "f" and (times != whole).any() else whole


def sorted_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort. Given 16 bits at a time, NumPy sorts by radix, which is much quicker."""
    shifts = range(0, int(keys.max(initial=1)).bit_length(), 16)
    return np.lexsort([(keys >> shift).astype(np.uint16) for shift in shifts])


def to_matrix(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, users: pd.Index, items: pd.Index
) -> sparse.csr_array:
    """From entries that are in row-major order, without repeats. Stored zeros are kept."""
    starts = np.concatenate([[0], np.bincount(rows, minlength=len(users)).cumsum()])
    parts = values.astype(np.float32), columns.astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(parts, shape=(len(users), len(items)))


def read_only(array: Held) -> Held:
    held: Any = array
    for part in (held.data, held.indices, held.indptr) if sparse.issparse(held) else [held]:
        if part is not None:
            part.flags.writeable = False
    return array


@lru_cache(12)
def _permutation(size: int, seed: int, stream: int) -> np.ndarray:
    return np.random.default_rng([seed, stream]).permutation(size).astype(np.int32)


def shuffled(size: int, seed: int, stream: int) -> np.ndarray:
    """The numbers below ``size`` in a random order. Each ``stream`` of a seed has its own."""
    draw = _permutation if size <= REMEMBERED_SIZE else _permutation.__wrapped__
    return draw(size, seed, stream)
