"""The cosines between the items of each list, without an items × items matrix."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from numba import uint32, uint64

from recfolio.algorithms.kernel import Array, Sparse, compiled
from recfolio.algorithms.ranking import unpack
from recfolio.compute.threads import in_parts
from recfolio.data.interactions import Interactions
from recfolio.evaluation.metric import ratio

# Lists share most of their pairs, so the counts between the most popular items are remembered.
REMEMBERED = 1500
_memos: WeakKeyDictionary[Interactions, tuple[Array, Array]] = WeakKeyDictionary()


def _memo(train: Interactions) -> tuple[Array, Array]:
    """Each item's place by popularity, and 1 + the users that two places share, or 0."""
    if train not in _memos:
        size = min(REMEMBERED, len(train.items))
        _memos[train] = (
            np.argsort(np.argsort(-train.item_counts)),
            np.zeros((size, size), np.uint32),
        )
    return _memos[train]


@compiled
def _places(ranked: Array, items: int) -> tuple[Array, Array]:
    """For each item, the cells of `ranked` that hold it: a counting sort."""
    cells = ranked.ravel()
    starts = np.zeros(items + 2, np.int64)
    for item in cells:
        starts[item + 2] += item >= 0
    starts = starts.cumsum()
    places = np.empty(starts[-1], np.int64)
    for cell, item in enumerate(cells):
        if item >= 0:
            places[starts[item + 1]] = cell
            starts[item + 1] += 1
    return starts[:-1], places


@compiled
def _add_cosines(
    by_item: Sparse,
    users: int,
    ranked: Array,
    where: tuple[Array, Array],
    memo: tuple[Array, Array],
    out: Array,
    start: int,
    end: int,
) -> None:
    """For each cell, add its item's cosines with the less popular items of the same list.

    The item's users are marked once, and each distinct partner is counted against them once.
    """
    (starts, members, _), (firsts, places), (rank, counted) = by_item, where, memo
    marked, n = np.zeros(users, np.uint8), ranked.shape[1]
    known_for, cosine = np.full(len(starts), -1, np.int32), np.zeros(len(starts))
    for item in range(start, end):
        own = members[starts[item] : starts[item + 1]]
        if firsts[item] == firsts[item + 1]:
            continue
        for user in own:
            marked[user] = 1
        for cell in places[firsts[item] : firsts[item + 1]]:
            row, total = cell // n, 0.0
            for other in ranked[row]:
                if other < 0:
                    break
                if known_for[other] != item:
                    low, high = uint64(starts[other]), uint64(starts[other + 1])
                    size, shared = np.int64(high - low), uint32(0)
                    if size < len(own) or (size == len(own) and other < item):
                        in_memo = max(rank[item], rank[other]) < len(counted)
                        if in_memo and counted[rank[item], rank[other]]:
                            shared = counted[rank[item], rank[other]] - uint32(1)
                        else:
                            for at in range(low, high):
                                shared += marked[members[at]]
                            if in_memo:
                                counted[rank[item], rank[other]] = shared + 1
                    known_for[other] = item
                    cosine[other] = shared / np.sqrt(size * len(own)) if shared else 0.0
                total += cosine[other]
            out[cell] = total
        for user in own:
            marked[user] = 0


def mean_distance(ranked: np.ndarray, train: Interactions) -> np.ndarray:
    """For each list, the mean of 1 − cosine over its pairs, on binary training data."""
    ranked = np.array(ranked, np.int32, order="C")
    out = np.zeros(ranked.size)
    by_item, where = unpack(train.by_item), _places(ranked, len(train.items))
    work = partial(_add_cosines, by_item, len(train.users), ranked, where, _memo(train), out)
    in_parts(work, len(train.items))
    lengths = (ranked >= 0).sum(axis=1)
    return 1 - ratio(out.reshape(ranked.shape).sum(axis=1), lengths * (lengths - 1) / 2)
