"""The steps of stochastic gradient descent on pairs of items, for BPR."""

import numpy as np

from recfolio.engine.compiling import Array, Sparse, compiled


@compiled
def descend(
    likes: Sparse, triples: Array, users: Array, items: Array, rate: float, penalty: float
) -> None:
    """One step for each row (u, i, j) of ``triples``, unless user u has j too."""
    starts, columns, _ = likes
    keep = np.float32(1 - rate * penalty)
    for u, i, j in triples:
        own = columns[starts[u] : starts[u + 1]]
        place = np.searchsorted(own, j)
        if place < len(own) and own[place] == j:
            continue
        user, liked, other = users[u], items[i], items[j]
        lead = np.float32(0)
        for f in range(len(user)):
            lead += user[f] * (liked[f] - other[f])
        step = np.float32(rate / (1 + np.exp(lead)))  # the slope of ln σ(lead), times the rate
        for f in range(len(user)):
            before = user[f]
            user[f] = keep * before + step * (liked[f] - other[f])
            liked[f] = keep * liked[f] + step * before
            other[f] = keep * other[f] - step * before
