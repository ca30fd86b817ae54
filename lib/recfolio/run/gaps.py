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
from recfolio.io.text import as_utf8
from recfolio.report.words import counted, listed, paragraph

NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
P_VALUES = re.compile(r"(^|_)p$")
DIFFERENCES = re.compile(r"^(change_|difference|improvement|cohen|rank_biserial)|(^|_)(low|high)$")
# The columns that say what a row measures. Rows that agree in them can be ranked.
CASES = ("dataset", "protocol", "metric", "cutoff", "split", "grouping", "group", "category")
# Shares of the larger number, as docs/commands.md says. A p-value magnifies the rounding.
IDENTICAL = 1e-12
ROUNDING = 0.01
MAGNIFIED = 0.05


class Comparison(NamedTuple):
    gap: float  # the largest, which is infinite if it cannot be rounding
    sentence: str


def _cells(path: Path) -> pd.DataFrame:
    """A table as text, less its measured times. Any other file is a column of lines."""
    text = as_utf8(path.read_bytes(), "the file")[0].decode().replace("\r\n", "\n")
    if path.suffix != ".csv" or not text.strip():
        return pd.DataFrame({"its text": text.splitlines()})
    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False).fillna("")
    return table[[name for name in table if not name.endswith("_seconds")]]


def _share(a: float, b: float, scale: float = 0) -> float:
    return 0 if a == b else abs(a - b) / max(abs(a), abs(b), scale)


def _gap(then: str, now: str, column: str, width: float) -> float:
    """How far the numbers in two cells are apart. ``width`` is that of the row's interval."""
    if then == now:
        return 0
    old, new = (NUMBER.split(text.lower()) for text in (then, now))
    if old[::2] != new[::2]:  # the words between the numbers
        return math.inf
    pairs = list(zip(map(float, old[1::2]), map(float, new[1::2]), strict=True))
    if any(a != b and a.is_integer() and b.is_integer() or a * b < 0 for a, b in pairs):
        return math.inf
    if P_VALUES.search(column):  # a small one is judged by its number of zeros
        logs = [[math.log(max(p, 1e-300)) for p in pair] for pair in pairs]
        gap = max((_share(a, b, 1) for a, b in logs), default=0)
        crosses = any((a < ALPHA) != (b < ALPHA) for a, b in pairs)
        return math.inf if gap > MAGNIFIED or crosses else gap
    is_difference = bool(DIFFERENCES.search(column))  # which may be next to zero
    gap = max((_share(a, b, width * is_difference) for a, b in pairs), default=0)
    return math.inf if gap > (MAGNIFIED if is_difference else ROUNDING) else gap


def _numbers(table: pd.DataFrame) -> pd.DataFrame:
    numbers = table.apply(pd.to_numeric, errors="coerce").dropna(axis=1, how="all").astype(float)
    return numbers.map(lambda value: float(f"{value:.11g}"))  # so that a tie stays one


def _gaps(then: pd.DataFrame, now: pd.DataFrame) -> dict[str, list[float]]:
    ends = _numbers(now).reindex(columns=["low", "high"])
    widths = (ends["high"] - ends["low"]).fillna(0)
    return {
        name: [
            _gap(a, b, name, width)
            for a, b, width in zip(then[name], now[name], widths, strict=True)
        ]
        for name in now
    }


def _reordered(then: pd.DataFrame, now: pd.DataFrame) -> list[str]:
    """The columns in which a value has passed another: down a column, or along a row."""
    old, new = (
        _numbers(table[[k for k in now if not (P_VALUES.search(k) or DIFFERENCES.search(k))]])
        for table in (then, now)
    )
    cases = [now[name] for name in CASES if name in now] or [pd.Series(0, now.index)]
    down = old.groupby(cases).rank() != new.groupby(cases).rank()
    along = old.rank(axis=1) != new.rank(axis=1)
    return list(new.columns[((down | along) & new.notna()).any()])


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


def compare(stored: Path, again: Path, is_earlier: bool = False) -> Comparison:
    """A table that an earlier release has stored is judged by the columns that it has."""
    if not stored.exists():
        return Comparison(math.inf, "differs: the rerun makes it, and the folder lacks it.")
    if not again.exists():
        return Comparison(math.inf, "differs: the rerun does not make it.")
    try:
        then, now = _cells(stored), _cells(again)
    except (RecfolioError, ValueError):
        unread = "differs: it cannot be read as a table. Save it as CSV in UTF-8."
        return Comparison(math.inf, unread)
    if is_earlier:
        now = now[[name for name in now if name in then]]
    if len(then) != len(now) or set(then) != set(now):
        return Comparison(math.inf, _other_shape(then, now))
    gaps = _gaps(then, now)
    gap = max((gap for column in gaps.values() for gap in column), default=0)
    if gap <= IDENTICAL:
        return Comparison(gap, "is identical.")
    if gap == math.inf:
        return Comparison(gap, _changed_cells(then, now, gaps))
    if columns := _reordered(then, now):
        return Comparison(
            math.inf, f"differs: the order of the values in {listed(columns)} has changed."
        )
    return Comparison(gap, f"is the same up to rounding. The largest gap is {100 * gap:.2g}%.")
