"""A sparse regression for each column of a matrix of ones, by descent on many columns at once."""

import numpy as np
from scipy import sparse

from recfolio.engine.compiling import Array, Sparse, compiled, unpack
from recfolio.engine.simd import LANES, load, store
from recfolio.engine.threads import team

SWEEPS = 100
_SETTLED = 1e-4  # the descent ends once no weight moves by more
_TOGETHER = 32  # regressions that share each pass over the data
_WIDTH = (0,) * (_TOGETHER // LANES)


@compiled
def _descend(fans: Sparse, errors: Array, allowed: Array, l1: float, l2: float, seed: int) -> Array:
    """Predictors × regressions. ``errors``, users × regressions, starts as their targets."""
    np.random.seed(seed)  # noqa: NPY002  (numba's own generator, one for each thread)
    weights = np.zeros(allowed.shape, np.float32)
    step = np.zeros((1, _TOGETHER), np.float32)
    nothing = load(step, 0, _WIDTH)
    for _ in range(SWEEPS):
        largest = 0.0
        for item in np.random.permutation(len(weights)):  # noqa: NPY002
            users = fans[1][fans[0][item] : fans[0][item + 1]]
            total = nothing
            moved = 0.0
            for user in users:
                total = total + load(errors, user, _WIDTH)
            store(step, 0, total)
            for at, old in enumerate(weights[item]):
                best = max(step[0, at] + len(users) * old - l1, 0) / (len(users) + l2)
                weights[item, at] = best * allowed[item, at]
                step[0, at] = weights[item, at] - old
                moved = max(moved, abs(step[0, at]))
            change = load(step, 0, _WIDTH)
            largest = max(largest, moved)
            for user in users[: len(users) if moved else 0]:
                store(errors, user, load(errors, user, _WIDTH) - change)
        if largest < _SETTLED:
            break
    return weights


def regress_each_column(
    by_item: sparse.csr_array, l1: float, l2: float, zero_diagonal: bool, seed: int
) -> sparse.csr_array:
    """Row i holds the positive weights with which the items best predict item i."""
    likes = by_item.T.tocsr()
    size = by_item.shape[0]

    def regress(first: int) -> sparse.csr_array:
        targets = sparse.eye_array(_TOGETHER, size, k=first, dtype=np.float32) @ by_item
        shared = (targets @ likes).T.tocsr() > l1  # with fewer users, a weight must stay at 0
        others = np.flatnonzero(np.diff(shared.indptr))
        allowed = shared[others].toarray()
        if zero_diagonal:
            allowed &= others[:, None] != first + np.arange(_TOGETHER)
        errors = targets.T.toarray("C")
        found = np.zeros((_TOGETHER, size), np.float32)
        found[:, others] = _descend(unpack(by_item[others]), errors, allowed, l1, l2, seed).T
        return sparse.csr_array(found)

    with team() as share:
        return sparse.vstack(share(regress, range(0, size, _TOGETHER)), "csr")[:size]
