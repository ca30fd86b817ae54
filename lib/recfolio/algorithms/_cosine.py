"""The cosine of any two items, on binary data and without an items × items matrix."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from recfolio.algorithms.kernel import Array, compiled
from recfolio.data.interactions import Interactions

REMEMBERED = 2000  # lists share most of their pairs, which are of the most popular items
MOST_BITS = 2**29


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
def fans_of(train: Interactions) -> Fans:
    by_item, (users, items) = train.by_item, train.matrix.shape
    fans = Fans(
        by_item.indptr.astype(np.int64),
        by_item.indices.astype(np.uint32),
        np.argsort(np.argsort(-train.item_counts)),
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
    high, low, shared = place[common], place[rare], 0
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
