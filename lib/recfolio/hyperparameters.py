"""An algorithm's settings: checking one, and saying which values tuning may try for it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import getfullargspec
from numbers import Integral, Real
from typing import Any

import numpy as np

from recfolio.errors import RecfolioError, unknown

LONGEST = 1_000_000  # of any list
MOST_ITERATIONS = 10_000
MOST_DEPTH = 10_000  # of the lists that an algorithm takes from another


def require(name: str, value: Any, least: float, most: float = np.inf, whole: bool = True) -> None:
    """Refuse a hyperparameter that is not a number from ``least`` to ``most``."""
    is_number = isinstance(value, Integral if whole else Real)
    if not is_number or not least <= value < np.inf:
        kind = "a whole number" if whole else "a number"
        raise RecfolioError(f"{name} must be {kind} of at least {least:g}, not {value!r}.")
    if value > most:
        raise RecfolioError(f"{name} is {value!r}, and the limit is {most:,}.")


@dataclass(frozen=True)
class Range:
    """From ``low`` to ``high``, in whole numbers if both are.

    With ``log``, small values are tried as often as large ones. From 0, that is log(1 + x).

    >>> Range(1, 100, log=True).at(0.5), Range(0.0, 2.0).at(0.25), Range(0, 99, log=True).at(0.5)
    (10, 0.5, 9)
    """

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not -np.inf < self.low < self.high < np.inf or (self.log and self.low < 0):
            raise RecfolioError(f"{self!r} must run upwards, and on a log scale from 0 or more.")

    def __str__(self) -> str:
        scale = " (log scale)" if self.low else " (log scale of 1 + x)"
        return f"{self.low:g} to {self.high:g}{scale * self.log}"

    def at(self, share: float) -> float:
        """The value that lies this share of the way up."""
        shift = self.low == 0
        is_whole = type(self.low) is type(self.high) is int
        value = self.low + share * (self.high - self.low)
        if self.log:
            value = (self.low + shift) ** (1 - share) * (self.high + shift) ** share - shift
        # Three digits, so that the value in a table is the very one that ran.
        return min(max(round(value) if is_whole else float(f"{value:.3g}"), self.low), self.high)


Values = Range | Sequence[Any]
Space = Mapping[str, Values]
Grid = Mapping[str, Sequence[Any]]


def in_order(values: Any) -> Any:
    """A set has another order in every process, and would make the search differ too."""
    if not isinstance(values, set | frozenset):
        return values
    return tuple(sorted(values, key=lambda v: (0, v) if isinstance(v, Real) else (1, repr(v))))


def as_grid(values: Values) -> Sequence[Any]:
    """A range's two ends and its middle."""
    if isinstance(values, Range):
        return tuple(dict.fromkeys(map(values.at, (0, 0.5, 1))))
    return values


def require_accepted(kind: Any, names: Iterable[str]) -> None:
    """Refuse a keyword that the constructor of an algorithm's class does not take."""
    spec = getfullargspec(kind.__init__)
    accepted = [*spec.args[1:], *spec.kwonlyargs]
    for name in names:
        if name not in accepted and not spec.varkw:
            raise unknown(f"hyperparameter of {kind.__name__}:", name, accepted)
