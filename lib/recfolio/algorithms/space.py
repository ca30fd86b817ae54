"""What can be said of a search space: its words, and whether a choice lies at its edge."""

from numbers import Real
from typing import Any

from recfolio.hyperparameters import Range, Values

EDGE = 0.05


def is_ordered(values: Values) -> bool:
    return isinstance(values, Range) or (
        len(values) > 2 and all(isinstance(value, Real) for value in values)
    )


def at_edge(values: Values, chosen: Any) -> bool:
    """Whether the best value may lie outside. Nothing lies below 0."""
    if not is_ordered(values):
        return False
    if isinstance(values, Range):
        least, low, high = values.low, values.at(EDGE), values.at(1 - EDGE)
    else:
        least, low, high = min(values), min(values), max(values)
    return bool(chosen >= high or (chosen <= low and least != 0))


def as_text(values: Values) -> str:
    return str(values) if isinstance(values, Range) else f"in {{{', '.join(map(str, values))}}}"
