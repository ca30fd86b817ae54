"""The cosine of any two items, on binary data and without an items × items matrix."""

from collections.abc import Hashable
from functools import lru_cache, partial
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit, uint64
from scipy import sparse

from recfolio.engine.compiling import Array, compiled
from recfolio.engine.threads import in_parts

REMEMBERED = 2000  # lists share most of their pairs, which are of the most popular items
MOST_BITS = 2**29


class HasItems(Hashable, Protocol):
    @property
    def by_item(self) -> sparse.csr_array:
        """Items × users."""


class Fans(NamedTuple):
    """Each item's users, as a sorted slice of ``users`` and, if it is popular, as a row of bits."""

    starts: Array
    users: Array
    place: Array  # by popularity
    bits: Array
    known: Array  # for two places, 1 + the users that they share, or 0 until it has been counted


@compiled
def _set_bits(fans: Fans) -> None:
    for item, place in enumerate(fans.place):
        if place < len(fans.bits):
            for user in fans.users[fans.starts[item] : fans.starts[item + 1]]:
                fans.bits[place, user >> 3] |= 1 << (user & 7)


@lru_cache(4)
def fans_of(train: HasItems) -> Fans:
    by_item = train.by_item
    items, users = by_item.shape
    fans = Fans(
        by_item.indptr.astype(np.int64),
        by_item.indices.astype(np.uint32),
        np.argsort(np.argsort(-np.diff(by_item.indptr).astype(np.int64))),
        np.zeros((min(items, MOST_BITS // users), users // 8 + 1), np.uint8),
        np.zeros((min(items, REMEMBERED),) * 2, np.uint32),
    )
    _set_bits(fans)
    return fans


# Without _nrt, counting the references to the arrays would take most of the time.
@njit(forceinline=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
def cosine(fans: Fans, a: int, b: int) -> float:
    starts, users, place, bits, known = fans
    common, rare = (a, b) if place[a] < place[b] else (b, a)
    high = place[common]
    low = place[rare]
    shared = 0
    if low < len(known) and known[high, low]:
        shared = known[high, low] - 1
    else:
        for at in range(uint64(starts[rare]), uint64(starts[rare + 1])):
            if high < len(bits):
                shared += (bits[high, users[at] >> 3] >> (users[at] & 7)) & 1
            else:
                shared += users[at] in users[starts[common] : starts[common + 1]]
        if low < len(known):
            known[high, low] = shared + 1
    sizes = (starts[a + 1] - starts[a]) * (starts[b + 1] - starts[b])
    return shared / np.sqrt(sizes) if shared else 0.0


@compiled
def _mean_cosines(fans: Fans, ranked: Array, out: Array, start: int, end: int) -> None:
    for row in range(start, end):
        total, pairs = 0.0, 0
        for at in range(ranked.shape[1]):
            for before in range(at if ranked[row, at] >= 0 else 0):
                total += cosine(fans, ranked[row, at], ranked[row, before])
                pairs += 1
        out[row] = total / pairs if pairs else np.nan


def mean_cosine_of_pairs(ranked: Array, train: HasItems) -> Array:
    """For each list, the mean cosine of its pairs of items, or NaN if it has no pair."""
    ranked = np.array(ranked, np.int32, order="C")
    means = np.empty(len(ranked))
    in_parts(partial(_mean_cosines, fans_of(train), ranked, means), len(ranked))
    return means
