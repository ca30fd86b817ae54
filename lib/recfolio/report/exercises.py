"""The self-check under an exercise."""

from typing import Any

import numpy as np


def _same(answer: Any, expected: Any) -> bool:
    try:
        given, wanted = np.asarray(answer), np.asarray(expected)
        if wanted.dtype.kind != "f":
            return bool(given.tolist() == wanted.tolist())
        return given.shape == wanted.shape and np.allclose(given, wanted, rtol=0.005, atol=1e-6)
    except (TypeError, ValueError):
        return False


def check(answer: Any, expected: Any, hint: str) -> None:
    """Say whether an answer is right, to half a percent. It never stops the notebook.

    >>> check(0.333, 1 / 3, "Count the hits.")
    Correct.
    >>> check([1, 2], [2, 1], "Mind the order.")
    Not yet. Mind the order.
    """
    if answer is None:
        print("Not answered yet.")
    else:
        print("Correct." if _same(answer, expected) else f"Not yet. {hint}")
