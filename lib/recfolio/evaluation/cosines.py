"""How far apart the items of each list are."""

from functools import partial

import numpy as np

from recfolio.algorithms._cosine import Fans, cosine, fans_of
from recfolio.algorithms.kernel import Array, compiled
from recfolio.compute.threads import in_parts
from recfolio.data.interactions import Interactions

REMEMBERED = 1500  # released, and no longer used


@compiled
def _mean_cosines(fans: Fans, ranked: Array, out: Array, start: int, end: int) -> None:
    for row in range(start, end):
        total, pairs = 0.0, 0
        for at in range(ranked.shape[1]):
            for before in range(at if ranked[row, at] >= 0 else 0):
                total, pairs = total + cosine(fans, ranked[row, at], ranked[row, before]), pairs + 1
        out[row] = total / pairs if pairs else np.nan


def mean_distance(ranked: np.ndarray, train: Interactions) -> np.ndarray:
    """For each list, the mean of 1 − cosine over its pairs, on binary training data."""
    ranked, out = np.array(ranked, np.int32, order="C"), np.empty(len(ranked))
    in_parts(partial(_mean_cosines, fans_of(train), ranked, out), len(ranked))
    return 1 - out
