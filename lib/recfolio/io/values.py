"""Numbers, and what kind of feedback a column holds."""

import numpy as np
import pandas as pd

from recfolio import column_names as names
from recfolio.core.filters import Feedback
from recfolio.io.sheet import Sheet

WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
GROUPS = "-?[1-9][0-9]{0,2}(?:%s[0-9]{3})"
EITHER = GROUPS % "[,.]"  # 1,234 and 1.234 may each be a thousand, or a little over one
SPACED = GROUPS % "[' \u00a0\u202f]" + "+(?:[.,][0-9]+)?"
WITH_COMMAS = GROUPS % "," + r"+(?:,[0-9]{3}|\.[0-9]+)"
WITH_POINTS = GROUPS % r"\." + r"+(?:\.[0-9]{3}|,[0-9]+)"


def name_of(sheet: Sheet, column: int) -> str:
    return names.plain(sheet.header[column]) if sheet.header else ""


def is_count(name: str) -> bool:
    return name in (*names.COUNTS.split(), "qty")


def as_numbers(cells: pd.Series, thousands: bool = False) -> pd.Series:
    """NaN where there is none. ``thousands`` says how to read a lone mark before three digits."""
    codes, distinct = pd.factorize(cells)
    text = pd.Series(distinct, dtype=str).str.lower().replace(WORDS).str.replace("−", "-")
    marks = {SPACED: "[' \u00a0\u202f]", WITH_COMMAS: ",", WITH_POINTS: r"\."}
    for pattern, mark in (marks | {EITHER: "[,.]"} if thousands else marks).items():
        if (grouped := text.str.fullmatch(pattern)).any():
            text = text.mask(grouped, text.str.replace(mark, "", regex=True))
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan)[codes], cells.index)


def is_numeric(cells: pd.Series) -> bool:
    sample = cells.head(1000)
    return bool(as_numbers(sample[sample != ""]).notna().mean() > 0.5)


def numbers(sheet: Sheet, column: int, thousands: bool = False) -> pd.Series:
    values = as_numbers(sheet.cells[column], thousands)
    empty = sheet.cells[column] == ""
    sheet.refuse(
        empty, column, "which is not a number. Fill it in, or set skip_incomplete to true."
    )
    sheet.refuse(values.isna(), column, "which is not a number. Correct or remove the row.")
    return values


def amounts(sheet: Sheet, column: int) -> pd.Series:
    """Ratings or counts. 1,234 is a thousand among whole numbers that are counts."""
    distinct = pd.Series(sheet.cells[column].unique())
    name = name_of(sheet, column)
    either = distinct.str.fullmatch(EITHER)
    others = as_numbers(distinct[~either])
    has_point = distinct[either].str.contains(".", regex=False).any()
    counts = name in names.PLAYS.split() or (is_count(name) and not has_point)
    beyond_stars = (others > 10).any() and names.match(name, "rating") != (0, True)
    return numbers(sheet, column, (others % 1 == 0).all() and (counts or beyond_stars))


def feedback_of(sheet: Sheet, column: int, values: pd.Series, has_threshold: bool) -> Feedback:
    """Tell stars, counts and likes apart, and refuse to guess where they cannot be."""
    name = name_of(sheet, column)
    low = values.min()
    high = values.max()
    if names.match(name, "rating") == (0, True) and low >= 0 and 4 <= high <= 5:
        return "stars"
    middle = values.median()
    if is_count(name):
        return "likes" if low == high == 1 else "counts"
    if values.isin((-1, 0, 1)).all() and high == 1:
        return "likes"
    called_rating = names.match(name, "rating") == (0, True)
    whole = (values % 1 == 0).all() and low >= 0
    mostly_ones = whole and (values == 1).mean() > 0.5
    long_tailed = whole and high > 10 and high >= 4 * middle and values.mean() > middle
    if not called_rating and long_tailed and (mostly_ones or (values > 10).mean() > 0.05):
        return "counts"
    if not has_threshold:
        remedy = (
            f"(its values run from {low:g} to {high:g}). Set min_rating to the least value that "
            "means a like, or feedback to stars, counts or likes; or correct the row."
        )
        sheet.refuse((values > 5) | (values < 0), column, f"which is not 0 to 5 stars {remedy}")
        if high < 4 or (mostly_ones and not called_rating):
            sheet.refuse(values == high, column, f"and may hold ratings or counts {remedy}")
    return "stars"
