"""The compiled loops that fill a list one place at a time, from a user's candidates.

``ranked`` has the candidates, best first, and ``worth`` the value of each rank. ``out`` gets
the ranks that are picked. Of equals, the earlier one wins.
"""

import numpy as np

from recfolio.engine.compiling import Array, compiled, inlined
from recfolio.engine.item_cosines import Fans, cosine


@inlined
def _most_distant(worth: Array, strength: float, nearest: Array) -> int:
    best, most = 0, -np.inf
    for at in range(len(nearest)):
        if nearest[at] < np.inf and worth[at] - strength * nearest[at] > most:
            best, most = at, worth[at] - strength * nearest[at]
    nearest[best] = np.inf  # it is picked
    return best


@compiled
def pick_distant(
    ranked: Array, worths: Array, strengths: Array, fans: Fans, out: Array, start: int, end: int
) -> None:
    """Only the cosines with a picked item are needed, and all the strengths share them."""
    cosines = np.empty((ranked.shape[1], ranked.shape[1]), np.float32)
    for user in range(start, end):
        items = ranked[user][ranked[user] >= 0]
        is_known = np.zeros(len(items), np.bool_)
        for step, strength in enumerate(strengths):
            nearest = np.zeros(len(items))
            for place in range(min(out.shape[2], len(items))):
                out[step, user, place] = best = _most_distant(worths[step], strength, nearest)
                for at in range(0 if is_known[best] else len(items)):
                    cosines[best, at] = cosine(fans, items[best], items[at])
                is_known[best] = True
                for at in range(len(items)):
                    nearest[at] = max(nearest[at], cosines[best, at])


@compiled
def pick_calibrated(
    ranked: Array,
    worth: Array,
    strength: float,
    kinds: tuple[Array, Array, Array],
    tastes: tuple[Array, Array, Array],
    width: int,
    smoothing: float,
    out: Array,
    start: int,
    end: int,
) -> None:
    """A candidate changes the divergence only in its own kinds, so only those are looked at."""
    starts, columns, shares = kinds
    for user in range(start, end):
        items = ranked[user][ranked[user] >= 0]
        wanted = np.zeros(width)
        listed = np.zeros(width)
        taken = np.zeros(len(items), np.bool_)
        for cell in range(tastes[0][user], tastes[0][user + 1]):
            wanted[tastes[1][cell]] = tastes[2][cell]
        for place in range(min(out.shape[1], len(items))):
            best = 0
            most = -np.inf
            weight = (1 - smoothing) / (place + 1)
            for at in range(len(items)):
                if taken[at]:
                    continue
                gain = 0.0
                for cell in range(starts[items[at]], starts[items[at] + 1]):
                    p = wanted[columns[cell]]
                    if p > 0:
                        without = weight * listed[columns[cell]] + smoothing * p
                        gain += p * np.log(1 + weight * shares[cell] / without)
                if worth[at] + strength * gain > most + 1e-12:  # rounding breaks no tie
                    best, most = at, worth[at] + strength * gain
            out[user, place], taken[best] = best, True
            for cell in range(starts[items[best]], starts[items[best] + 1]):
                listed[columns[cell]] += shares[cell]
