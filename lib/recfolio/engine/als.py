"""Alternating least squares for WMF, by three conjugate-gradient steps (Takács et al., 2011).

With the other side's factors Y held still, a row x solves (YᵀY + λI + α Σ y yᵀ) x = (1 + α) Σ y,
where the sums are over its own interactions. Both sides are first rotated into the eigenvectors
of YᵀY. That changes no score and no step, and makes YᵀY + λI diagonal.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numba import float32, uint64
from scipy import sparse

from recfolio.engine.blas import eigh_in_singles, operations_per_second
from recfolio.engine.compiling import Array, Sparse, compiled, inlined, unpack
from recfolio.engine.simd import LANES, dot, four_dots, load, store
from recfolio.engine.threads import budget, serial_blas, team

STEPS = 3
CONVERGED = 1e-20
FADED = 1e-9  # the factors' sum of squares, once regularisation has all but wiped them out
NEGLIGIBLE = 1e-18
PART_WORK = 2_000_000  # factors × interactions: enough to outweigh handing a part to a thread
MOST_PARTS = 64


@inlined
def _four_rows(fixed: Array, own: Array, at: Any, width: Any) -> Any:
    return (
        load(fixed, own[at], width),
        load(fixed, own[at + uint64(1)], width),
        load(fixed, own[at + uint64(2)], width),
        load(fixed, own[at + uint64(3)], width),
    )


@inlined
def _own_part(
    fixed: Array, own: Array, x: Any, alpha: Any, target: Any, width: Any, weights: Array
) -> Any:
    """Σ (α y · x − target) y over the rows ``own`` of ``fixed``. ``weights`` is room to work in.

    A few rows are read twice, for the dot products and then for the sum. In one loop, the wide
    rows would not fit into the processor's registers, and it would take twice as long.
    """
    total = float32(0) * x
    fours = uint64(len(own) // 4 * 4)
    for first in range(uint64(0), fours, uint64(weights.size)):
        count = min(uint64(weights.size), fours - first) // uint64(4)
        for four in range(count):
            a, b, c, d = _four_rows(fixed, own, first + uint64(4) * four, width)
            store(weights, four, -target + alpha * four_dots(x, a, b, c, d))
        for four in range(count):
            a, b, c, d = _four_rows(fixed, own, first + uint64(4) * four, width)
            total = total + (
                weights[four, 0] * a
                + weights[four, 1] * b
                + weights[four, 2] * c
                + weights[four, 3] * d
            )
    for other in own[fours:]:
        y = load(fixed, other, width)
        total = total + (alpha * dot(y, x) - target) * y
    return total


@inlined
def _own_curvature(fixed: Array, own: Array, x: Any, width: Any, room: Array) -> Any:
    """Σ (y · x)² over the same rows. It is all that the last step needs of them."""
    total = float32(0)
    fours = uint64(len(own) // 4 * 4)
    for at in range(uint64(0), fours, uint64(4)):
        a, b, c, d = _four_rows(fixed, own, at, width)
        dots = four_dots(x, a, b, c, d)
        store(room, 0, dots * dots)
        total += room[0, 0] + room[0, 1] + room[0, 2] + room[0, 3]
    for other in own[fours:]:
        product = dot(load(fixed, other, width), x)
        total += product * product
    return total


@compiled
def _improve(
    likes: Sparse, moving: Array, fixed: Array, diagonal: Array, alpha: Any, width: Any, first: int
) -> None:
    """Take the steps for the rows of ``moving``, which start at row ``first`` of ``likes``."""
    starts, columns, _ = likes
    shared = load(diagonal, 0, width)
    weights = np.empty((4, 4), np.float32)
    for at in range(len(moving)):
        own = columns[starts[first + at] : starts[first + at + 1]]
        x = load(moving, at, width)
        if not len(own):
            store(moving, at, float32(0) * x)
            continue
        gradient = shared * x + _own_part(fixed, own, x, alpha, float32(1) + alpha, width, weights)
        direction = gradient
        size = dot(gradient, gradient)
        for _ in range(STEPS - 1):
            if size < CONVERGED:
                break
            own_change = _own_part(fixed, own, direction, alpha, float32(0), width, weights)
            change = shared * direction + own_change
            step = size / dot(direction, change)
            x, gradient = x - step * direction, gradient - step * change
            before = size
            size = dot(gradient, gradient)
            direction = gradient + size / before * direction
        if size >= CONVERGED:
            curvature = alpha * _own_curvature(fixed, own, direction, width, weights)
            x = x - size / (dot(direction, shared * direction) + curvature) * direction
        store(moving, at, x)


def _padded(factors: Array) -> Array:
    """A copy with zero columns up to one of a few widths, since each width is compiled.

    Zero columns stay zero. Rows start on a cache line, which makes loading them much quicker.
    """
    count, width = factors.shape
    stride = max(LANES, 2 ** (width - 1).bit_length() // 4)
    padded = -(-width // stride) * stride
    memory = np.zeros(count * padded + LANES, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % LANES
    rows = memory[skip : skip + count * padded].reshape(count, padded)
    rows[:, :width] = factors
    return rows


def _flush(numbers: Array) -> None:
    """Zero what is so small that its products are subnormal, which slows a processor 100-fold."""
    numbers[np.abs(numbers) < NEGLIGIBLE] = 0


class _Side:
    """The users' or the items' factors, in parts that do not depend on the number of threads."""

    def __init__(self, likes: sparse.csr_array, start: Array) -> None:
        self.likes = unpack(likes)
        self.factors, self.spare = _padded(start), _padded(start)
        width = self.factors.shape[1]
        work = width * (likes.indptr + width / 16 * np.arange(len(start) + 1))
        # A part with fewer rows than this would spend its time on its own width × width matrices.
        worthwhile = min(work[-1] / PART_WORK, len(start) / width / 3)
        count = 2 * int(np.clip(worthwhile / 2, 1, MOST_PARTS / 2))
        edges = np.searchsorted(work, np.linspace(0, work[-1], count + 1)).tolist()
        self.parts = list(map(slice, edges, edges[1:]))

    def rotate(self, part: slice, rotation: Array) -> Array:
        return np.matmul(self.factors[part], rotation, out=self.spare[part])

    def swap(self) -> None:
        self.factors, self.spare = self.spare, self.factors


def _half_step(
    moving: _Side, fixed: _Side, gram: Array, alpha: float, ridge: float, share: Any
) -> Array:
    """Improve one side, given the other's YᵀY. Returns its own, for the next half."""
    rotation = np.eye(moving.factors.shape[1], dtype=np.float32)
    diagonal = np.zeros_like(rotation[:1])
    width = (0,) * (len(rotation) // LANES)
    used = slice(len(gram))
    values, rotation[used, used] = eigh_in_singles(gram)
    diagonal[0, used] = np.maximum(values, 0) + ridge

    if has_faded := values.sum() < FADED:
        _flush(rotation)

    def improve(part: slice) -> Array:
        rows = moving.rotate(part, rotation)
        _improve(moving.likes, rows, fixed.factors, diagonal, np.float32(alpha), width, part.start)
        if has_faded:
            _flush(rows)
        return (rows.T @ rows)[used, used]

    share(lambda part: fixed.rotate(part, rotation), fixed.parts)
    fixed.swap()
    if has_faded:
        _flush(fixed.factors)
    grams = share(improve, moving.parts)
    moving.swap()
    total = np.zeros_like(gram)
    for part in grams:
        total += part
    return total


def seconds_for(shape: tuple[int, int], entries: int, factors: int, iterations: int) -> float:
    """About how long one core needs for `factorise`, and for all the scores."""
    # The weights are what each step was measured to cost, in operations of a dense product.
    iteration = 36 * entries * max(factors, 32) + 3.5 * sum(shape) * factors**2 + 20 * factors**3
    scores = shape[0] * shape[1] * (factors + 60)
    return (iterations * iteration + scores) / operations_per_second()


def factorise(
    likes: sparse.csr_array, start: list[Array], alpha: float, ridge: float, stops: Sequence[int]
) -> Iterator[list[Array]]:
    """The users' and the items' factors after each of the ascending iteration counts."""
    users, items = _Side(likes, start[0]), _Side(likes.T.tocsr(), start[1])
    with serial_blas():
        gram = (start[1].T @ start[1]).astype(float)
    for iterations in np.diff(stops, prepend=0):
        with team() as share:
            for moving, fixed in [(users, items), (items, users)] * iterations:
                gram = _half_step(moving, fixed, gram, alpha, ridge, share)
        yield [side.factors[:, : len(gram)].copy() for side in (users, items)]


def factorise_by_implicit(
    likes: sparse.csr_array, start: list[Array], alpha: float, ridge: float, stops: Sequence[int]
) -> Iterator[list[Array]]:
    """The same as `factorise`, by the library implicit."""
    from implicit.cpu.als import AlternatingLeastSquares

    # implicit's own `alpha` means alpha * r, and it cannot read a read-only matrix.
    confidence = sparse.csr_matrix(likes * np.float32(1 + alpha))
    for steps in np.diff(stops, prepend=0):
        with serial_blas():
            solver = AlternatingLeastSquares(
                start[0].shape[1], ridge, iterations=steps, num_threads=budget()
            )
            solver.user_factors, solver.item_factors = start  # it improves them in place
            solver.fit(confidence, show_progress=False)
        yield [factors.copy() for factors in start]
