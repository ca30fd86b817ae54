"""The paper's test of whether algorithms differ (its Section 5.3), on their users' values."""

from collections.abc import Sequence

import numpy as np
import scipy

ALPHA = 0.05


def tukey_kramer(groups: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
    """The p-value that any groups differ, and one for each pair. A pair needs both under `ALPHA`.

    Each group holds one algorithm's value for every user. All values are ranked together. The
    first test is Kruskal and Wallis's. The second is Tukey and Kramer's, which for two groups of
    sizes m and n looks up this *studentised range*:

        |the difference of their mean ranks| / √(the variance of all ranks · (1/m + 1/n) / 2)

    Below, the first group's mean rank is 12, the third's is 19.5, and the variance is 41.6. So
    their range is 7.5 / √4.16 = 3.68, which among three groups has a p-value of 0.025.

    >>> overall, pairs = tukey_kramer([[0] * 10, [0] * 8 + [1] * 2, [0] * 5 + [1] * 5])
    >>> print(round(overall, 3), pairs[0, 2].round(3))
    0.033 0.025
    """
    values = np.concatenate(groups).astype(float)
    if np.ptp(values) == 0:
        return 1.0, np.ones((len(groups), len(groups)))
    sizes = np.array([len(group) for group in groups])
    ranks = scipy.stats.rankdata(values)
    means = np.add.reduceat(ranks, sizes.cumsum() - sizes) / sizes
    variance = ranks.var(ddof=1)  # this allows for ties, and the users' F-1 is mostly ties
    ranges = abs(means - means[:, None]) / np.sqrt(variance * (1 / sizes + 1 / sizes[:, None]) / 2)
    distinct, where = np.unique(ranges, return_inverse=True)  # each p-value is a slow integral
    pairs = scipy.stats.studentized_range.sf(distinct, len(groups), np.inf)[where]
    return scipy.stats.kruskal(*groups).pvalue, pairs
