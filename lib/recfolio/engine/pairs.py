"""Many pairs of ids become a sparse matrix."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from recfolio.engine.threads import budget, take_in_turn
from recfolio.errors import RecfolioError

Held = TypeVar("Held")  # an array, a sparse matrix or None
PIECE = 2**16
REMEMBERED_SIZE = 1_500_000  # many jobs make the same split, and most of that is the shuffle


def positions(index: pd.Index, ids: Iterable[object], what: str) -> np.ndarray:
    """Where each id is in the index. An unknown id is an error."""
    wanted = [ids] if isinstance(ids, str) else [str(given) for given in ids]
    found = index.get_indexer(wanted)
    if (found < 0).any():
        raise RecfolioError(f"Unknown {what} {wanted[found.argmin()]!r}: it is not in the data.")
    return found


def distinct(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each whole number's place among the distinct ones, and those. Small ones need no hashing."""
    if not len(numbers) or numbers.min() < 0 or (largest := numbers.max()) > len(numbers):
        return pd.factorize(numbers)
    is_used = np.zeros(int(largest) + 1, bool)

    def mark(part: slice) -> None:
        is_used[numbers[part].astype(np.intp)] = True

    _in_pieces(mark, len(numbers))
    places = numbers if is_used.all() else taken(is_used.cumsum(dtype=np.int32) - 1, numbers)
    return places, np.flatnonzero(is_used)


def tally(codes: np.ndarray, size: int) -> np.ndarray:
    """``np.bincount``, in pieces, since it first makes a wide copy of what it counts."""
    pieces = np.array_split(codes, 1 + len(codes) // max(size, 2**18))
    return sum((np.bincount(piece, minlength=size) for piece in pieces), np.zeros(size, int))


def as_ids(values: ArrayLike) -> tuple[np.ndarray, pd.Index]:
    """Each value's position among the sorted, distinct ids, and those ids as text."""
    index = pd.Index(values, copy=False)
    if index.hasnans:  # pandas 2 would turn them into the text "nan"
        raise RecfolioError("Every interaction needs both a user id and an item id.")
    if isinstance(index, pd.CategoricalIndex):
        codes, used = distinct(index.codes)
        labels = index.categories[used]
    elif index.dtype.kind in "iu":  # so that only the distinct numbers become text
        codes, labels = distinct(index.to_numpy())
    else:
        return pd.factorize(index.astype(str), sort=True)
    places, ids = pd.factorize(pd.Index(labels).astype(str), sort=True)
    return taken(places.astype(np.int32), codes), ids


def as_seconds(times: ArrayLike) -> np.ndarray:
    """Whole numbers if they all are, and else to the microsecond."""
    times = np.asarray(times)
    whole = times.astype(np.int64, copy=False)
    return times.round(6) if times.dtype.kind == "f" and (times != whole).any() else whole


def in_matrix_order(
    rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A stable order by row and then by column, and the rows and the columns in that order."""
    sizes = int(rows.max(initial=0)), int(columns.max(initial=0)), len(rows)
    row_bits, column_bits, place_bits = (size.bit_length() for size in sizes)
    if row_bits + column_bits + place_bits > 64:
        slow = np.lexsort((columns, rows))
        return slow, rows[slow], columns[slow]
    # One number holds all three, since a plain sort is many times quicker than an argsort.
    packed = np.empty(len(rows), np.uint64)
    order, new_rows, new_columns = (np.empty(len(rows), np.int32) for _ in range(3))

    def pack(part: slice) -> None:
        pairs = rows[part].astype(np.uint64) << column_bits | columns[part].astype(np.uint64)
        packed[part] = pairs << place_bits | np.arange(part.start, part.stop, dtype=np.uint64)

    def unpack(part: slice) -> None:
        order[part] = packed[part] & (2**place_bits - 1)
        new_columns[part] = packed[part] >> place_bits & (2**column_bits - 1)
        new_rows[part] = packed[part] >> place_bits + column_bits

    _in_pieces(pack, len(rows))
    if half := len(packed) // 2:
        packed.partition(half)
    _on_all_cores(np.ndarray.sort, [packed[:half], packed[half:]])
    _in_pieces(unpack, len(rows))
    return order, new_rows, new_columns


def _on_all_cores(work: Callable[[Any], object], tasks: list[Any]) -> None:
    with ThreadPoolExecutor(max(1, budget() - 1)) as pool:
        take_in_turn(pool, work, tasks)


def _in_pieces(work: Callable[[slice], object], size: int) -> None:
    """Pieces that fit the processor's cache."""
    _on_all_cores(work, [slice(at, min(at + PIECE, size)) for at in range(0, size, PIECE)])


def in_whole_groups(work: Callable[[slice], object], groups: np.ndarray) -> None:
    """Pieces of about that size which part no run of equal numbers. ``groups`` is sorted."""
    starts = np.unique(np.searchsorted(groups, groups[::PIECE])).tolist()
    _on_all_cores(work, [slice(*ends) for ends in pairwise([*starts, len(groups)])])


def taken(array: np.ndarray, order: np.ndarray) -> np.ndarray:
    """``array[order]``, on every core."""
    result = np.empty(len(order), array.dtype)
    # Every place is in range. To check that, NumPy would write each piece twice.
    _in_pieces(lambda part: array.take(order[part], out=result[part], mode="clip"), len(order))
    return result


def is_again(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether each pair is the same as the one before it."""
    same = np.zeros(len(rows), bool)
    same[1:] = (rows[1:] == rows[:-1]) & (columns[1:] == columns[:-1])
    return same


def numbered(again: np.ndarray) -> np.ndarray:
    """The number of each element's run, from 0, in one array and not in three."""
    numbers = np.logical_not(again, out=np.empty(len(again), np.int64))
    numbers[:1] = 0
    return numbers.cumsum(out=numbers)


def to_matrix(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, users: pd.Index, items: pd.Index
) -> sparse.csr_array:
    """From entries that are in row-major order, without repeats. Stored zeros are kept."""
    starts = np.searchsorted(rows, np.arange(len(users) + 1, dtype=rows.dtype))
    parts = values.astype(np.float32), columns.astype(np.int32, copy=False), starts.astype(np.int32)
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
