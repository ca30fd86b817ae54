"""The compiled ranking kernel. Neighbours and recommendations alike come from here.

A row's scores are added up in one dense accumulator (`rank_product`) or arrive ready
(`rank_scores`). Either way the seen columns are struck out and `_keep_best` takes the top.
"""

from typing import Any

import numpy as np
from numba import uint32, uint64

from recfolio.engine.compiling import Array, Sparse, compiled, inlined

Score = Any  # a NumPy float of the same width as the scores


SMALLEST = np.finfo(np.float32).tiny


@inlined
def _scramble(bits: Any) -> Any:
    """SplitMix64's finaliser: distinct inputs give distinct, random-looking outputs."""
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@inlined
def _row_seed(seed: int, row: int) -> Any:
    return _scramble(_scramble(uint64(seed) + uint64(0x9E3779B97F4A7C15)) + uint64(row))


@inlined
def _beats(score: Score, column: int, rival_score: Score, rival: int, tie_break: Any) -> bool:
    """The tie-break depends on the seed, the row and the column, and on nothing else."""
    if score != rival_score:
        return score > rival_score
    return _scramble(tie_break + uint64(column)) > _scramble(tie_break + uint64(rival))


@compiled
def _count_from(scores: Array, floor: Score) -> Any:
    count = uint32(0)
    for at in range(uint64(len(scores))):
        count = uint32(count + uint32(scores[at] >= floor))
    return count


@compiled
def _find_floor(scores: Array, n: int, guess: Score) -> Score:
    """A positive score that few more than n entries reach, or `SMALLEST` if there is none.

    Counting runs on vector instructions, so a few passes cost less than the sorting they save.
    """
    low = SMALLEST
    high = np.float32(np.inf)
    trial = np.float32(guess)
    for _ in range(12):
        count = _count_from(scores, trial)
        if count < n:
            high = trial
        else:
            low = trial
            if count <= n + n // 16 + 4:
                break
        if high == np.inf:
            trial = np.float32(2 * low)
        else:
            trial = np.float32(high / 2 if low == SMALLEST else (low + high) / 2)
    return low


@inlined
def _sink(
    best: Array, top: Array, size: int, at: int, column: int, score: Score, tie_break: Any
) -> None:
    """Put an entry into a heap whose root is its worst, from `at` downwards."""
    while 2 * at + 1 < size:
        child = 2 * at + 1
        right = min(child + 1, size - 1)
        child += _beats(top[child], best[child], top[right], best[right], tie_break)
        if not _beats(score, column, top[child], best[child], tie_break):
            break
        best[at], top[at], at = best[child], top[child], child
    best[at], top[at] = column, score


@compiled
def _heapify(best: Array, top: Array, size: int, tie_break: Any) -> None:
    for at in range(size // 2 - 1, -1, -1):
        _sink(best, top, size, at, best[at], top[at], tie_break)


@compiled
def _keep_best(
    columns: Array,
    scores: Array,
    floor: Score,
    guess: Score,
    tie_break: Any,
    out: tuple[Array, Array, Array],
    ordered: bool,
) -> Score:
    """Fill ``out`` with the highest columns and scores from `floor` up. Returns the next `guess`.

    The scores are dealt into piles. A floor that n piles' peaks reach rules out the other piles.
    """
    best, top, peaks = out
    piles = max(1, min(len(scores), 32 * (1 + int(np.sqrt(len(scores) * len(best)) / 16))))
    peaks[:piles] = -np.inf
    for first in range(0, len(scores), piles):
        dealt = scores[first : first + piles]
        for top_of in range(uint64(len(dealt))):
            peaks[top_of] = dealt[top_of] if dealt[top_of] > peaks[top_of] else peaks[top_of]
    if piles > 2 * len(best):
        found = _find_floor(peaks[:piles], len(best), guess)
        floor = found if found > SMALLEST else floor
        guess = found if found > SMALLEST else np.float32(guess / 4096 + 1e-20)

    size, is_heap = 0, False
    for pile in range(piles):
        if peaks[pile] < floor:
            continue
        for at in range(pile, len(scores), piles):
            score = scores[at]
            if not score >= floor:
                continue
            if size < len(best):
                best[size], top[size] = columns[at], score
                size += 1
                continue
            if not is_heap:
                _heapify(best, top, size, tie_break)
                is_heap = True
            if _beats(score, columns[at], top[0], best[0], tie_break):
                _sink(best, top, size, 0, columns[at], score, tie_break)
            floor = top[0]
    if ordered:
        if not is_heap:
            _heapify(best, top, size, tie_break)
        for end in range(size - 1, 0, -1):
            column, score = best[end], top[end]
            best[end], top[end] = best[0], top[0]
            _sink(best, top, end, 0, column, score, tie_break)
    return guess


@compiled
def rank_product(
    left: Sparse,
    right: Sparse,
    seen: Sparse,
    squared_norms: Array,
    shrink: float,
    stops: Array,
    rows: Array,
    seed: int,
    out: tuple[Array, ...],
    width: int,
    ordered: bool,
    start: int,
    end: int,
) -> None:
    """Rank `rows[start:end]` of left @ right. All values must be positive.

    A row is ranked once for each of `stops`, from that many of its entries in `left`: a sweep
    over k costs one product. If `right` has no values, they are all 1. With `squared_norms`
    the score is product² / norm², which orders columns as the cosine does but keeps equal
    cosines exactly equal. With `shrink` as well, it is product / (norm · norm + shrink).
    Unless `ordered`, the same top is returned but left unsorted.
    """
    (left_starts, left_columns, weights), (starts, columns, values) = left, right
    best, top, candidates = out
    totals, scores = np.zeros(width, np.float32), np.empty(width, np.float32)
    peaks = np.empty(width + 1, np.float32)
    every_column = np.arange(width).astype(np.uint32)
    touched = np.empty(width + 1, np.uint32)
    place = np.zeros(width, np.uint32)  # 1 + the column's position in `touched`, or 0
    guess = np.float32(1)
    norms = np.sqrt(squared_norms)

    for at in range(start, end):
        row = rows[at]
        tie_break = _row_seed(seed, row)
        first, last = np.int64(left_starts[row]), np.int64(left_starts[row + 1])
        work = 0
        for source in left_columns[first:last]:
            work += starts[source + 1] - starts[source]
        # A row with little work lists the columns it touches and never looks at the others.
        narrow = work * 8 < width * len(stops)
        size = 0 if narrow else width
        done = first

        for step, stop in enumerate(stops):
            for entry in range(done, min(first + stop, last)):
                source, weight = left_columns[entry], weights[entry]
                low, high = uint64(starts[source]), uint64(starts[source + 1])
                if len(values):
                    for cell in range(low, high):
                        totals[columns[cell]] += weight * values[cell]
                else:
                    for cell in range(low, high):
                        totals[columns[cell]] += weight
                if narrow:
                    for cell in range(low, high):  # without a branch, which could not be foreseen
                        touched[uint64(size)], known = columns[cell], place[columns[cell]]
                        size += known == 0
                        place[columns[cell]] = known + uint32(known == 0) * uint32(size)
            done = min(first + stop, last)

            if narrow:
                for slot in range(uint64(size)):
                    scores[slot] = total = totals[touched[slot]]
                    if shrink:
                        scores[slot] = total / (norms[row] * norms[touched[slot]] + shrink)
                    elif len(squared_norms):
                        scores[slot] = total * total / squared_norms[touched[slot]]
            elif shrink:
                for slot in range(uint64(width)):
                    scores[slot] = totals[slot] / (norms[row] * norms[slot] + shrink)
            elif len(squared_norms):
                for slot in range(uint64(width)):
                    scores[slot] = totals[slot] * totals[slot] / squared_norms[slot]
            else:
                for slot in range(uint64(width)):
                    scores[slot] = totals[slot]
            live = scores[:size]
            candidates[step, at] = _count_from(live, SMALLEST)
            for column in seen[1][seen[0][row] : seen[0][row + 1]]:
                if not narrow:
                    scores[column] = 0
                elif place[column]:
                    scores[place[column] - 1] = 0

            named = touched if narrow else every_column
            into = best[step, at], top[step, at], peaks
            guess = _keep_best(named, live, SMALLEST, guess, tie_break, into, ordered)

        if narrow:
            for column in touched[:size]:
                totals[column] = place[column] = 0
        else:
            totals[:] = 0


@compiled
def rank_scores(
    block: Sparse,
    seen: Sparse,
    rows: Array,
    seed: int,
    out: tuple[Array, ...],
    start: int,
    end: int,
) -> None:
    """Rank ready scores, of any sign. NaN and -inf are no candidates.

    Row `at` of the block belongs to `rows[at]`. A dense block passes one row's `columns`.
    """
    starts, all_columns, values = block
    best, top, candidates = out
    floor = np.finfo(values.dtype).min
    guess = np.float32(1)
    for at in range(start, end):
        row = rows[at]
        scores = values[starts[at] : starts[at + 1]].copy()
        dense = len(all_columns) < len(values)
        columns = all_columns if dense else all_columns[starts[at] : starts[at + 1]]
        candidates[at] = _count_from(scores, floor)
        for column in seen[1][seen[0][row] : seen[0][row + 1]]:
            slot = np.int64(column) if dense else np.searchsorted(columns, column)
            if slot < len(columns) and columns[slot] == column:
                scores[slot] = -np.inf
        into = best[at], top[at], np.empty(len(scores) + 1, values.dtype)
        guess = _keep_best(columns, scores, floor, guess, _row_seed(seed, row), into, True)


@compiled
def look_up(ranked: Array, matrix: Sparse, marked: Array, found: Array) -> None:
    starts, columns, _ = matrix
    for row in range(len(ranked)):
        for at in range(starts[row], starts[row + 1]):
            marked[columns[at]] = row
        for place in range(ranked.shape[1]):
            found[row, place] = marked[ranked[row, place]] == row
