"""Text that a spreadsheet would run as a formula, and how our files keep it from doing so."""

import re
from collections.abc import Callable

import pandas as pd

_START = re.compile(r"\s*[=+@-]")
# Without an operator or a bracket, these compute nothing: -2, +4917, -x_1, @home, @a@b.org.
_ORDINARY = re.compile(r"[+-](\d*\.?\d+e[+-]\d+|[\w. ]*)|@[\w.@ -]*")
_REFERENCE = re.compile(r"[+-]\s*[A-Za-z]{1,3}\d+")  # as in -A1


def is_formula(text: str) -> bool:
    is_ordinary = _ORDINARY.fullmatch(text) and not _REFERENCE.fullmatch(text)
    return bool(_START.match(text) and not is_ordinary)


def _is_quoted_formula(text: str) -> bool:
    depth = min(len(text) - len(text.lstrip("'")), len(text) - len(text.rstrip("'")))
    return depth > 0 and is_formula(text[depth:-depth])


def quoted(text: str) -> str:
    """An id between apostrophes if it is a formula, or could be taken for a quoted one.

    >>> print(quoted("=1+1"), quoted("-2"), unquoted(quoted("'=1+1'")))
    '=1+1' -2 '=1+1'
    """
    return f"'{text}'" if is_formula(text) or _is_quoted_formula(text) else text


def unquoted(text: str) -> str:
    return text[1:-1] if _is_quoted_formula(text) else text


def _as_text(text: str) -> str:
    return f"'{text}" if is_formula(text) else text


def _mapped(table: pd.DataFrame, guard: Callable[[str], str]) -> pd.DataFrame:
    def cell(value: object) -> object:
        return guard(value) if isinstance(value, str) else value

    def column(cells: pd.Series) -> pd.Series:
        if cells.dtype.kind in "biufM":
            return cells
        is_text = isinstance(cells.dtype, pd.StringDtype)
        if is_text and not pd.Series(cells.unique()).str.match(r"\s*[=+@'-]").any():
            return cells  # the usual case, which is quick
        return cells.map(cell)

    return table.apply(column).rename(columns=cell)


def inert(table: pd.DataFrame) -> pd.DataFrame:
    """For people: with an apostrophe before each formula."""
    return _mapped(table, _as_text)


def with_quoted_ids(table: pd.DataFrame) -> pd.DataFrame:
    """For programs too: our readers take off a pair of apostrophes, but never a single one."""
    return _mapped(table, quoted)


def without_quotes(ids: pd.Series) -> pd.Series:
    is_marked = ids.str.startswith("'")
    return ids.mask(is_marked, ids[is_marked].map(unquoted)) if is_marked.any() else ids
