"""How far a stored table is from the same table of a rerun."""

import io
import math
import re
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

import pandas as pd

from recfolio.core.significance import ALPHA
from recfolio.errors import RecfolioError
from recfolio.io.text import decode
from recfolio.report.words import counted, listed, paragraph

NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
P_VALUES = re.compile(r"(^|_)p$")
RATIOS = re.compile(r"^(change_|difference_pct|lead)")
# Measured, as docs/commands.md says. A p-value or a ratio magnifies the rounding.
IDENTICAL = 1e-12
ROUNDING = 0.002
MAGNIFIED = 0.05


class Comparison(NamedTuple):
    gap: float  # the largest, which is infinite if it cannot be rounding
    sentence: str


def _cells(path: Path) -> pd.DataFrame:
    """A table as text, less its measured times. Any other file is a column of lines."""
    text = decode(path.read_bytes(), "the file")[0]
    if path.suffix != ".csv" or not text.strip():
        return pd.DataFrame({"its text": text.splitlines()})
    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False).fillna("")
    return table[[name for name in table if not name.endswith("_seconds")]]


def _gap(then: str, now: str, column: str) -> float:
    """How far the numbers in two cells are apart."""
    if then == now:
        return 0
    old, new = NUMBER.split(then.lower()), NUMBER.split(now.lower())
    if old[::2] != new[::2]:  # the words between the numbers
        return math.inf
    pairs = list(zip(map(float, old[1::2]), map(float, new[1::2]), strict=True))
    gap = max((abs(a - b) / max(1, abs(a)) for a, b in pairs), default=0)
    is_p_value = P_VALUES.search(column)
    limit = MAGNIFIED if is_p_value or RATIOS.search(column) else ROUNDING
    recounted = any(a != b and a.is_integer() and b.is_integer() for a, b in pairs)
    crosses = is_p_value and any((a < ALPHA) != (b < ALPHA) for a, b in pairs)
    return math.inf if gap > limit or recounted or crosses else gap


def _other_shape(then: pd.DataFrame, now: pd.DataFrame) -> str:
    said = ["differs."]
    if lost := [name for name in now if name not in then]:
        said.append(f"It lacks these columns of the rerun: {listed(lost)}.")
    if added := [name for name in then if name not in now]:
        said.append(f"The rerun lacks these columns of it: {listed(added)}.")
    if len(then) != len(now):
        said.append(f"It has {counted(len(then), 'row')}, and the rerun has {len(now):,}.")
    return paragraph(*said)


def _changed_cells(then: pd.DataFrame, now: pd.DataFrame, gaps: dict[str, list[float]]) -> str:
    examples = []
    for name, column in gaps.items():
        if math.inf in column:
            row = column.index(math.inf)
            old, new = (shorten(table[name].iloc[row], 400) for table in (then, now))
            examples.append(f"{column.count(math.inf)} in {name}, as from “{old}” to “{new}”")
    return f"differs: this many cells have changed: {'; '.join(examples)}."


def compare(stored: Path, again: Path) -> Comparison:
    if not stored.exists():
        return Comparison(math.inf, "differs: the rerun makes it, and the folder lacks it.")
    if not again.exists():
        return Comparison(math.inf, "differs: the rerun does not make it.")
    try:
        then, now = _cells(stored), _cells(again)
    except (RecfolioError, ValueError):
        unread = "differs: it cannot be read as a table. Save it as CSV in UTF-8."
        return Comparison(math.inf, unread)
    if len(then) != len(now) or set(then) != set(now):
        return Comparison(math.inf, _other_shape(then, now))
    gaps = {k: [_gap(a, b, k) for a, b in zip(then[k], now[k], strict=True)] for k in now}
    gap = max((gap for column in gaps.values() for gap in column), default=0)
    if gap <= IDENTICAL:
        return Comparison(gap, "is identical.")
    if gap < math.inf:
        return Comparison(gap, f"is the same up to rounding. The largest gap is {gap:.2g}.")
    return Comparison(gap, _changed_cells(then, now, gaps))
