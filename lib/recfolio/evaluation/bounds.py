"""Intervals that stay within what a metric can be."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

Bounds = tuple[float, float]
SHARE: Bounds = (0, 1)
PERCENT: Bounds = (0, 100)
POSITIVE: Bounds = (0, np.inf)
UNBOUNDED: Bounds = (-np.inf, np.inf)
ROUNDING = 1e-9  # a mean so near a bound is on it


def bounds_of(values: ArrayLike) -> Bounds:
    """For values of an unknown metric, the narrowest of the usual ranges that holds them all."""
    numbers = np.asarray(values, float)
    usual = (SHARE, PERCENT, POSITIVE, UNBOUNDED)
    return next(one for one in usual if not ((numbers < one[0]) | (numbers > one[1])).any())


def within(mean: float, half: float, bounds: Bounds) -> tuple[float, float]:
    """The interval ``mean ± half``, computed on a scale that has no ends.

    That is the logit between two bounds, and the logarithm beside one. The half is carried over
    by the scale's slope at the mean (the delta method), so a narrow interval hardly changes.

    >>> np.round(within(46.8, 57.4, PERCENT), 1).tolist()
    [8.1, 89.8]
    """
    least, most = bounds
    if not least + ROUNDING < mean < most - ROUNDING or bounds == UNBOUNDED:
        return np.maximum(mean - half, least), np.minimum(mean + half, most)
    sides = np.array([-half, half])
    if np.isfinite(most - least):
        share = (mean - least) / (most - least)
        slope = 1 / ((most - least) * share * (1 - share))
        low, high = least + (most - least) * expit(logit(share) + slope * sides)
    else:
        bound = least if np.isfinite(least) else most
        low, high = bound + (mean - bound) * np.exp(sides / (mean - bound))
    return low, high
